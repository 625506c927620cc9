//! Represents integers as floats without a fraction, for chips that have only floats.

use base::machine::Scalar;
use base::source::{Diagnostic, Stage};
use base::trace::{Context, Pass, PassResult};

use crate::{AluOp, AluOpSet, Builder, Op, Rewrite, RuleSet, Shader, Src, Value, try_rewrite};

pub const INT_TO_FLOAT: Pass<Shader> = Pass::required(
    "int_to_float",
    "Represents integers as whole floats, since the chip has no others.",
    run,
);

static RULES: RuleSet = RuleSet::new(&[
    "(iadd a b) => (fadd a b)",
    "(isub a b) => (fadd a (fneg b))",
    "(imul a b) => (fmul a b)",
    "(ineg a) => (fneg a)",
    "(iabs a) => (fabs a)",
    "(isign a) => (fsign a)",
    "(inot a) => (fadd (fneg a) -1.0)",
    "(imin a b) => (fmin a b)",
    "(umin a b) => (fmin a b)",
    "(imax a b) => (fmax a b)",
    "(umax a b) => (fmax a b)",
    "(ishl a b:const) => (fmul a (fexp2 b))",
    "(ishr a b:const) => (ffloor (fmul a (fexp2 (fneg b))))",
    "(ushr a b:const) => (ffloor (fmul a (fexp2 (fneg b))))",
    "(ilt a b) => (flt a b)",
    "(ult a b) => (flt a b)",
    "(ige a b) => (fge a b)",
    "(uge a b) => (fge a b)",
    "(ieq a b) => (feq a b)",
    "(ine a b) => (fneu a b)",
    "(b2i32 a) => (b2f32 a)",
    "(i2f32 a) => a",
    "(u2f32 a) => a",
    "(f2i32 a) => (ftrunc a)",
    "(f2u32 a) => (ffloor a)",
]);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let is_integer = |scalar| matches!(scalar, Scalar::Int | Scalar::Uint);
    let changed = try_rewrite(shader, context, |builder, value| {
        use AluOp::*;
        let shader = &*builder.shader;
        let inst = &shader[value];
        let on_booleans = || shader.scalar(inst.srcs[0]) == Scalar::Bool;
        match inst.alu_op() {
            Some(Iand | Ior | Ixor | Inot | Ieq | Ine) if on_booleans() => {
                return Ok(Rewrite::Keep);
            }
            Some(op @ (Idiv | Udiv | Irem | Umod)) => {
                let (dividend, divisor) = (inst.srcs[0], inst.srcs[1]);
                return Ok(Rewrite::Replace(divide(builder, op, dividend, divisor)));
            }
            Some(Iand | Ior | Ixor | Bitcast | PackHalf | UnpackHalfLow | UnpackHalfHigh) => {
                return Err(needs_bits(builder.origins.span(inst.origin)).into());
            }
            Some(op)
                if AluOpSet::BIT_FUNCTIONS.with(UmulHigh).with(BitfieldSelect).contains(op) =>
            {
                return Err(needs_bits(builder.origins.span(inst.origin)).into());
            }
            _ => {}
        }
        let shifts = matches!(inst.alu_op(), Some(Ishl | Ishr | Ushr));
        match RULES.lowering(builder, value) {
            Some(replacement) => Ok(Rewrite::Replace(replacement)),
            None if shifts => Err(needs_bits(builder.origins.span(builder.origin)).into()),
            None => Ok(retype(builder.shader, value, is_integer)),
        }
    })?;
    retype_varyings(shader, is_integer);
    if changed {
        super::lower_alu::run(shader, context)?;
    }
    Ok(changed)
}

/// Divides two whole floats, or gives the remainder. The result is exact up to the limit below which
/// the format holds every integer.
fn divide(builder: &mut Builder, op: AluOp, dividend: Src, divisor: Src) -> Src {
    use AluOp::*;
    builder.exact = true;
    let (estimate, zero) = (builder.alu(Fdiv, &[dividend, divisor]), builder.float(0.0));
    let is_power_of_two = |lane| {
        let bits = builder.shader.constant_lane(divisor, lane);
        bits.is_some_and(|bits| libm::frexpf(f32::from_bits(bits)).0.abs() == 0.5)
    };
    let quotient = if (0..divisor.width()).all(is_power_of_two) {
        builder.alu(Ftrunc, &[estimate])
    } else {
        // The reciprocal and the product are both rounded, so the estimate can be one off either
        // way. The remainder that it leaves says which.
        let [top, bottom, size] = [dividend, divisor, estimate].map(|it| builder.alu(Fabs, &[it]));
        let whole = builder.alu(Ffloor, &[size]);
        let rest = remainder(builder, top, bottom, whole);
        let (is_short, is_over) =
            (builder.alu(Sge, &[rest, bottom]), builder.alu(Slt, &[rest, zero]));
        let correction = builder.alu(Fsub, &[is_short, is_over]);
        let magnitude = builder.alu(Fadd, &[whole, correction]);
        if matches!(op, Udiv | Umod) {
            magnitude
        } else {
            let (is_negative, two) = (builder.alu(Slt, &[estimate, zero]), builder.float(2.0));
            let twice = builder.alu(Fmul, &[is_negative, two]);
            remainder(builder, magnitude, magnitude, twice)
        }
    };
    if matches!(op, Idiv | Udiv) {
        quotient
    } else {
        remainder(builder, dividend, divisor, quotient)
    }
}

/// Emits `dividend - divisor * quotient`.
fn remainder(builder: &mut Builder, dividend: Src, divisor: Src, quotient: Src) -> Src {
    let product = builder.alu(AluOp::Fmul, &[divisor, quotient]);
    builder.alu(AluOp::Fsub, &[dividend, product])
}

fn needs_bits(span: Option<base::source::Span>) -> Diagnostic {
    Diagnostic::error(span, "this chip holds integers as floats, so it cannot work on their bits")
        .with_help("use arithmetic instead: `x % 8` for `x & 7`, and `+` to combine separate bits")
}

/// Changes the type of a constant, a copy or a load to float, if `lowered` accepts its present
/// type.
pub(super) fn retype(
    shader: &mut Shader,
    value: Value,
    lowered: impl Fn(Scalar) -> bool,
) -> Rewrite {
    let inst = &mut shader[value];
    if inst.width == 0 || !lowered(inst.scalar) {
        return Rewrite::Keep;
    }
    if let Op::Const(bits) = &mut inst.op {
        *bits = bits.map(|lane| inst.scalar.to_float(lane).to_bits());
    }
    inst.scalar = Scalar::Float;
    Rewrite::Changed
}

/// Changes the type of varyings to float. Attributes keep their type, since they are converted as
/// they are fetched.
fn retype_varyings(shader: &mut Shader, lowered: impl Fn(Scalar) -> bool) {
    let interface = &mut shader.interface;
    let inputs = if interface.stage == Stage::Vertex { &mut [] } else { &mut interface.inputs[..] };
    for port in inputs.iter_mut().chain(&mut interface.outputs).filter(|port| lowered(port.scalar))
    {
        port.scalar = Scalar::Float;
    }
}
