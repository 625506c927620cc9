//! Replaces the built-in functions that Metal lacks, or whose namesakes there do something else.

use base::machine::Scalar;
use base::trace::{Context, Pass, PassResult};

use crate::ir::meaning::angle_factor;
use crate::ir::{
    Builder, Inst, Module, Op, Operation, TextureCall, TextureOp, Type, Value, rewrite,
};

pub const REPLACE_BUILT_INS: Pass<Module> = Pass::required(
    "replace_built_ins",
    "Rewrites mod, round, sign and the other built-ins that Metal lacks or defines otherwise.",
    run,
);

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    Ok(rewrite(module, &mut context.origins, |builder, inst| {
        let replacement = match inst.op {
            Op::Compute(operation) => {
                replace(builder, operation, &inst.operands, builder.ty(inst.results[0]))
            }
            Op::Texture(call) if call.op == TextureOp::Load => unsigned_load(builder, call, inst),
            _ => None,
        };
        replacement.inspect(|_| builder.finish_as(inst.results[0])).is_some()
    }))
}

fn replace(
    builder: &mut Builder,
    operation: Operation,
    operands: &[Value],
    result: Type,
) -> Option<Value> {
    use Operation::*;
    let Type::Vector(scalar, width) = builder.ty(operands[0]) else { return None };
    Some(match (operation, operands) {
        // `fmod` truncates the quotient, and GLSL floors it.
        (GlslMod, &[a, b]) => {
            let quotient = builder.compute(Div, operands);
            let whole = builder.compute(Floor, &[quotient]);
            let product = builder.compute(Mul, &[b, whole]);
            builder.compute(Sub, &[a, product])
        }
        (Mod, &[a, b]) if scalar == Scalar::Float => {
            let operands = [a, b].map(|operand| builder.widen(operand, result.width()));
            builder.compute(MslFmod, &operands)
        }
        // Metal's `round` takes ties away from zero.
        (Round, _) => builder.compute(MslRint, operands),
        // Metal's `sign` takes only floats.
        (Sign, &[a]) if scalar == Scalar::Int => {
            let [low, high] = [-1, 1].map(|end: i32| builder.splat(result, end as u32));
            builder.compute(Clamp, &[a, low, high])
        }
        (Radians | Degrees, &[a]) => {
            let factor = builder.splat(Type::F32, angle_factor(operation).to_bits());
            builder.compute(Mul, &[a, factor])
        }
        (Mix, &[a, b, weight]) if builder.ty(weight) != result => {
            let weight = builder.widen(weight, width);
            builder.compute(Mix, &[a, b, weight])
        }
        _ if width == 1 => scalar_geometry(builder, operation, operands)?,
        _ => return None,
    })
}

/// Metal's geometric functions take only vectors.
fn scalar_geometry(
    builder: &mut Builder,
    operation: Operation,
    operands: &[Value],
) -> Option<Value> {
    use Operation::*;
    Some(match operation {
        Length => builder.compute(Abs, operands),
        Normalize => builder.compute(Sign, operands),
        Dot => builder.compute(Mul, operands),
        Distance => {
            let gap = builder.compute(Sub, operands);
            builder.compute(Abs, &[gap])
        }
        Reflect => {
            let along = builder.compute(Mul, operands);
            let twice = builder.compute(Add, &[along, along]);
            let shift = builder.compute(Mul, &[twice, operands[1]]);
            builder.compute(Sub, &[operands[0], shift])
        }
        _ => return None,
    })
}

/// Metal's `read` takes unsigned coordinates.
fn unsigned_load(builder: &mut Builder, call: TextureCall, inst: &Inst) -> Option<Value> {
    let (texture, mut operands) = call.parse(builder.module, &inst.operands)?;
    let signed = operands.coordinate.filter(|&it| builder.ty(it).scalar() == Some(Scalar::Int))?;
    operands.coordinate = Some(builder.convert(signed, Scalar::Uint));
    Some(builder.emit(Op::Texture(call), &operands.to_values(), call.result_type(texture)))
}
