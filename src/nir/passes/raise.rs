//! Takes NIR that was read from text, lowered for any chip, back to the form that the pipeline expects.

use base::machine::Scalar;
use base::source::Stage;
use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;

use crate::{
    AluOp, Builder, Mode, Op, Rewrite, RuleSet, Shader, Src, Type, Value, Var, Variable, rewrite,
};

pub const RESTORE_TYPES: Pass<Shader> = Pass::required(
    "restore_types",
    "Gives NIR text true booleans and integer indices again, where it was lowered to floats.",
    restore_types,
);

pub const EXPAND_R600_OPERATIONS: Pass<Shader> = Pass::required(
    "expand_r600_operations",
    "Writes the operations of NIR text that only Evergreen and Cayman have in terms of others.",
    |shader, context| R600_OPERATIONS.apply(shader, context),
);

pub const REGISTERS_TO_VARIABLES: Pass<Shader> = Pass::required(
    "registers_to_variables",
    "Turns the registers of NIR text into variables, so that they can become SSA values again.",
    registers_to_variables,
);

static LOWERED_FORMS: RuleSet = RuleSet::new(&[
    "(slt a b) => (b2f32 (flt a b))",
    "(sge a b) => (b2f32 (fge a b))",
    "(seq a b) => (b2f32 (feq a b))",
    "(sne a b) => (b2f32 (fneu a b))",
    "(fcsel a b c) => (bcsel (fneu a 0.0) b c)",
    "(fcsel_gt a b c) => (bcsel (flt 0.0 a) b c)",
    "(fcsel_ge a b c) => (bcsel (fge a 0.0) b c)",
    "(i32csel_gt a b c) => (bcsel (ilt 0 a) b c)",
    "(i32csel_ge a b c) => (bcsel (ige a 0) b c)",
    "(ffma a b c) => (fadd (fmul a b) c)",
]);

static R600_OPERATIONS: RuleSet = RuleSet::new(&[
    "(fmulz a b) => (bcsel (ior (feq a 0.0) (feq b 0.0)) 0.0 (fmul a b))",
    "(umul24 a b) => (imul (iand a 0xffffff) (iand b 0xffffff))",
    "(umad24 a b c) => (iadd (imul (iand a 0xffffff) (iand b 0xffffff)) c)",
    "(bitfield_select a b c) => (ior (iand a b) (iand (inot a) c))",
]);

fn restore_types(shader: &mut Shader, context: &mut Context) -> PassResult {
    let was_wide = std::mem::take(&mut shader.wide_booleans);
    let expanded = LOWERED_FORMS.apply(shader, context)?;
    let converted = rewrite(shader, context, |builder, value| {
        let changed = restore_sources(builder, value);
        match restored_result(builder, value) {
            Some(result) => Rewrite::Replace(result),
            None if changed => Rewrite::Changed,
            None => Rewrite::Keep,
        }
    })?;
    Ok(was_wide || expanded || converted)
}

fn restore_sources(builder: &mut Builder, value: Value) -> bool {
    let inst = builder.shader[value].clone();
    let is_float = |builder: &Builder, src| builder.shader.scalar(src) == Scalar::Float;
    if matches!(inst.op, Op::If | Op::TerminateIf) && is_float(builder, inst.srcs[0]) {
        let zero = builder.float(0.0);
        builder.shader[value].srcs[0] = builder.alu(AluOp::Fneu, &[inst.srcs[0], zero]);
    }
    for position in inst.index_sources() {
        let src = inst.srcs[position];
        if is_float(builder, src) {
            builder.shader[value].srcs[position] = match builder.shader.constant_index(src) {
                Some(index) if src.width() == 1 => builder.int(index),
                _ => builder.alu(AluOp::F2i, &[src]),
            };
        }
    }
    builder.shader[value].srcs != inst.srcs
}

/// Rewrites a load that converts integers to floats as a load and a conversion, and a sum of lanes
/// as additions.
fn restored_result(builder: &mut Builder, value: Value) -> Option<Src> {
    let (inst, interface) = (builder.shader[value].clone(), &builder.shader.interface);
    let stored = match inst.op {
        Op::Alu(AluOp::Fsum3 | AluOp::Fsum4) => return Some(builder.sum(inst.srcs[0])),
        Op::LoadUniform { stored, .. } | Op::LoadUbo { stored, .. } => stored,
        Op::LoadSystemValue(value) => value.shape().0,
        Op::LoadInput(io) if interface.stage == Stage::Vertex => {
            interface.inputs.iter().find(|port| port.location == io.location)?.scalar
        }
        _ => return None,
    };
    let conversion = match stored {
        _ if inst.scalar != Scalar::Float => return None,
        Scalar::Float => return None,
        Scalar::Int => AluOp::I2f,
        Scalar::Uint => AluOp::U2f,
        Scalar::Bool => AluOp::B2f,
    };
    let loaded = builder.emit(inst.op, &inst.srcs, stored, inst.width);
    Some(builder.alu(conversion, &[loaded]))
}

fn registers_to_variables(shader: &mut Shader, context: &mut Context) -> PassResult {
    let mut variables = SecondaryMap::<Value, Option<(Var, bool)>>::new();
    rewrite(shader, context, |builder, value| {
        let inst = builder.shader[value].clone();
        let deref = |builder: &mut Builder, base: u32, address: &[Src]| {
            let (var, is_array) = variables[address[0].value]?;
            let whole = builder.deref_var(var);
            if !is_array {
                return Some(whole);
            }
            let base = builder.int(base as i32);
            let index =
                address.get(1).map_or(base, |&index| builder.alu(AluOp::Iadd, &[index, base]));
            Some(builder.deref_array(whole, index))
        };
        match inst.op {
            Op::DeclReg { lanes, elements } => {
                let types = &mut builder.shader.types;
                let element = types.vector(inst.scalar, lanes);
                let ty = if elements == 0 {
                    element
                } else {
                    types.intern(Type::Array { element, length: elements })
                };
                let variable = Variable::new(format!("r{}", value.as_u32()), ty, Mode::Temporary);
                variables[value] = Some((builder.shader.variables.push(variable), elements > 0));
                Rewrite::Remove
            }
            Op::LoadReg { base } => {
                deref(builder, base, &inst.srcs).map_or(Rewrite::Keep, |deref| {
                    Rewrite::Replace(builder.emit(Op::LoadDeref, &[deref], inst.scalar, inst.width))
                })
            }
            Op::StoreReg { base, mask } => {
                deref(builder, base, &inst.srcs[1..]).map_or(Rewrite::Keep, |deref| {
                    builder.store_masked(deref, inst.srcs[0], mask);
                    Rewrite::Remove
                })
            }
            _ => Rewrite::Keep,
        }
    })
}
