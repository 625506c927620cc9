//! Writes the operations that a target lacks in terms of others.

use base::machine::{NumberModel, Scalar};
use base::trace::{Context, Pass, PassResult};

use super::lower_bits::lower_bits;
use crate::{AluOp, Builder, Rewrite, RuleSet, Shader, Src, rewrite};

pub const LOWER_ALU: Pass<Shader> = Pass::required(
    "lower_alu",
    "Writes the operations that the chip lacks in terms of others.",
    run,
);

/// No rule produces a boolean, so the rules can also be applied after `bool_to_float`.
static RULES: RuleSet = RuleSet::new(&[
    "(fsub a b) => (fadd a (fneg b))",
    "(fdiv a b) => (fmul a (frcp b))",
    "(fmod a b) => (fadd a (fneg (fmul b (ffloor (fdiv a b)))))",
    "(fpow a b) => (fexp2 (fmul (flog2 a) b))",
    "(flrp a b c) => (fadd (fmul a (fadd 1.0 (fneg c))) (fmul b c))",
    "(ffma a b c) => (fadd (fmul a b) c)",
    "(fabs a) => (fmax a (fneg a))",
    "(fsign a) => (fadd (slt 0.0 a) (fneg (slt a 0.0)))",
    "(ffract a) => (fadd a (fneg (ffloor a)))",
    "(ftrunc a:nonneg) => (ffloor a)",
    "(ftrunc a) => (fmul (fsign a) (ffloor (fabs a)))",
    "(fceil a) => (fneg (ffloor (fneg a)))",
    "(fround_even a) => (fadd (ffloor a) (fmax (slt 0.5 (ffract a)) \
        (fmul (sge (ffract a) 0.5) (slt 0.0 (ffract (fmul (ffloor a) 0.5))))))",
    "(fsat a) => (fmin (fmax a 0.0) 1.0)",
    "(fsin a) => (fsin_normalized_2_pi (fmul a 0.15915494))",
    "(fcos a) => (fcos_normalized_2_pi (fmul a 0.15915494))",
    "(ineg a) => (isub 0 a)",
    "(iabs a) => (imax a (isub 0 a))",
    "(isign a) => (imin (imax a -1) 1)",
    "(bitcast a) => a",
]);

pub(super) fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let lowered = shader.options.lowered;
    let mut sweep = || {
        rewrite(shader, context, |builder, value| {
            let inst = &builder.shader[value];
            let Some(op) = inst.alu_op().filter(|&op| lowered.contains(op)) else {
                return Rewrite::Keep;
            };
            let srcs = inst.srcs.clone();
            let replacement = match op {
                AluOp::Fdot2 | AluOp::Fdot3 | AluOp::Fdot4 => Some(dot(builder, srcs[0], srcs[1])),
                AluOp::Fsum3 | AluOp::Fsum4 => Some(builder.sum(srcs[0])),
                AluOp::Udiv | AluOp::Umod | AluOp::Idiv | AluOp::Irem => {
                    Some(divide(builder, op, srcs[0], srcs[1]))
                }
                AluOp::Fdiv if has_extreme_lane(builder.shader, srcs[1]) => {
                    Some(divide_in_two_steps(builder, srcs[0], srcs[1]))
                }
                _ => lower_bits(builder, op, &srcs).or_else(|| RULES.lowering(builder, value)),
            };
            replacement.map_or(Rewrite::Keep, Rewrite::Replace)
        })
    };
    let changed = sweep()?;
    // A replacement may itself use something that the chip lacks.
    while changed && sweep()? {}
    Ok(changed)
}

/// Whether a divisor is a constant whose reciprocal the processor would flush or overflow.
fn has_extreme_lane(shader: &Shader, divisor: Src) -> bool {
    let model = if shader.options.scalar_fp32 { NumberModel::F32 } else { NumberModel::F16 };
    let is_extreme = |lane| {
        let value = shader.constant_lane(divisor, lane).map(f32::from_bits);
        value.is_some_and(|value| value.is_normal() && !model.round(1.0 / value).is_normal())
    };
    shader.is_constant(divisor) && (0..divisor.width()).any(is_extreme)
}

/// Multiplies by two factors of about the same size, the first of which is a power of two. The
/// intermediate result lies between the dividend and the quotient, so it is in range if they are.
fn divide_in_two_steps(builder: &mut Builder, dividend: Src, divisor: Src) -> Src {
    let (mut powers, mut rests) = (Vec::new(), Vec::new());
    for bits in (0..divisor.width()).filter_map(|lane| builder.shader.constant_lane(divisor, lane))
    {
        let value = f32::from_bits(bits);
        let root = libm::ldexpf(1.0, libm::frexpf(value).1 / 2);
        powers.push((1.0 / root).to_bits());
        rests.push((root / value).to_bits());
    }
    [powers, rests].iter().fold(dividend, |product, factor| {
        let factor = builder.constant(Scalar::Float, factor);
        builder.alu(AluOp::Fmul, &[product, factor])
    })
}

/// Lowers a dot product to a multiply and a sum if the chip can add up a vector, and otherwise to a
/// chain of multiply-adds.
fn dot(builder: &mut Builder, a: Src, b: Src) -> Src {
    if builder.shader.options.lowered.contains(AluOp::Fsum3) {
        return multiply_add_chain(builder, a, b);
    }
    let products = builder.alu(AluOp::Fmul, &[a, b]);
    match a.width() {
        2 => builder.sum(products),
        3 => builder.alu(AluOp::Fsum3, &[products]),
        _ => builder.alu(AluOp::Fsum4, &[products]),
    }
}

fn multiply_add_chain(builder: &mut Builder, a: Src, b: Src) -> Src {
    let first = builder.alu(AluOp::Fmul, &[a.lane(0), b.lane(0)]);
    (1..a.width()).fold(first, |total, lane| {
        if builder.shader.options.lowered.contains(AluOp::Ffma) {
            let product = builder.alu(AluOp::Fmul, &[a.lane(lane), b.lane(lane)]);
            builder.alu(AluOp::Fadd, &[total, product])
        } else {
            builder.alu(AluOp::Ffma, &[a.lane(lane), b.lane(lane), total])
        }
    })
}

fn divide(builder: &mut Builder, op: AluOp, dividend: Src, divisor: Src) -> Src {
    use AluOp::*;
    let signed = matches!(op, Idiv | Irem);
    let mut magnitude = |src| if signed { builder.alu(Iabs, &[src]) } else { src };
    let (top, bottom) = (magnitude(dividend), magnitude(divisor));
    let constant = builder.shader.constant(divisor).filter(|&bits| bits != 0);
    let mut quotient = match constant {
        Some(bits) if signed => by_constant(builder, top, (bits as i32).unsigned_abs(), 31),
        Some(bits) => by_constant(builder, top, bits, 32),
        None => by_reciprocal(builder, top, bottom),
    };
    if signed {
        let (signs, zero) = (builder.alu(Ixor, &[dividend, divisor]), builder.int(0));
        let (negative, negated) =
            (builder.alu(Ilt, &[signs, zero]), builder.alu(Ineg, &[quotient]));
        quotient = builder.alu(Bcsel, &[negative, negated, quotient]);
    }
    match (op, constant) {
        (Udiv | Idiv, _) => quotient,
        (Umod, Some(bits)) if bits.is_power_of_two() => {
            let mask = builder.constant(Scalar::Uint, &[bits - 1]);
            builder.alu(Iand, &[dividend, mask])
        }
        _ => remainder(builder, dividend, divisor, quotient),
    }
}

fn remainder(builder: &mut Builder, dividend: Src, divisor: Src, quotient: Src) -> Src {
    let product = builder.alu(AluOp::Imul, &[quotient, divisor]);
    builder.alu(AluOp::Isub, &[dividend, product])
}

/// Divides by a constant, by multiplying with its reciprocal rounded up (Granlund and Montgomery's
/// method). The dividend is at most 2 to the power `bits`.
fn by_constant(builder: &mut Builder, dividend: Src, divisor: u32, bits: u32) -> Src {
    let shift = |builder: &mut Builder, src, places: u32| {
        let places = builder.int(places as i32);
        builder.alu(AluOp::Ushr, &[src, places])
    };
    if divisor.is_power_of_two() {
        return shift(builder, dividend, divisor.ilog2());
    }
    let places = divisor.ilog2() + 1;
    let reciprocal = (1u128 << (bits + places)).div_ceil(divisor.into());
    let low_word = builder.constant(Scalar::Uint, &[reciprocal as u32]);
    let mut high = builder.alu(AluOp::UmulHigh, &[dividend, low_word]);
    if reciprocal >> 32 != 0 {
        // The reciprocal's 33rd bit adds the dividend once more. Taking the mean of the two terms
        // keeps that sum from overflowing.
        let gap = builder.alu(AluOp::Isub, &[dividend, high]);
        let half_gap = shift(builder, gap, 1);
        high = builder.alu(AluOp::Iadd, &[high, half_gap]);
    }
    shift(builder, high, places - 1)
}

/// Divides by a run-time value. It estimates 2^32 / divisor from below in floats, and refines that
/// with one Newton step in integers. The quotient is then at most two too small, and is corrected.
fn by_reciprocal(builder: &mut Builder, dividend: Src, divisor: Src) -> Src {
    use AluOp::*;
    const JUST_UNDER_2_TO_32: f32 = 4_294_966_784.0;
    let as_float = builder.alu(U2f, &[divisor]);
    let (inverse, scale) = (builder.alu(Frcp, &[as_float]), builder.float(JUST_UNDER_2_TO_32));
    let scaled = builder.alu(Fmul, &[inverse, scale]);
    let (estimate, negated) = (builder.alu(F2u, &[scaled]), builder.alu(Ineg, &[divisor]));
    let error = builder.alu(Imul, &[estimate, negated]);
    let correction = builder.alu(UmulHigh, &[estimate, error]);
    let reciprocal = builder.alu(Iadd, &[estimate, correction]);
    let mut quotient = builder.alu(UmulHigh, &[dividend, reciprocal]);
    let mut rest = remainder(builder, dividend, divisor, quotient);
    for _ in 0..2 {
        let (short, one) = (builder.alu(Uge, &[rest, divisor]), builder.int(1));
        let (raised, reduced) =
            (builder.alu(Iadd, &[quotient, one]), builder.alu(Isub, &[rest, divisor]));
        quotient = builder.alu(Bcsel, &[short, raised, quotient]);
        rest = builder.alu(Bcsel, &[short, reduced, rest]);
    }
    quotient
}
