//! Splits each of GLSL's combined samplers into a texture and a sampler.
//!
//! Metal's 1D textures have no levels and no depth formats, so GLSL's become 2D with height 1.

use base::machine::{Dimension, SamplerType, Scalar};
use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use nir::Swizzle;

use crate::ir::{
    Binding, Builder, Inst, Module, Op, Space, TextureCall, TextureOp, Type, Value, rewrite,
};

pub const SPLIT_SAMPLERS: Pass<Module> = Pass::required(
    "split_samplers",
    "Splits each combined sampler into a texture and a sampler, and makes 1D textures 2D.",
    run,
);

fn run(module: &mut Module, context: &mut Context) -> PassResult {
    // The sampler's variable, for each combined variable and each load of one.
    let mut samplers = SecondaryMap::<Value, Option<Value>>::new();
    let changed = rewrite(module, &mut context.origins, |builder, inst| match inst.op {
        Op::Var(Some(binding)) => {
            samplers[inst.results[0]] = declare_sampler(builder, inst, binding);
            samplers[inst.results[0]].is_some()
        }
        Op::Load => {
            samplers[inst.results[0]] = samplers[inst.operands[0]];
            false
        }
        Op::Texture(call) => {
            let sampler = inst.operands.iter().find_map(|&it| samplers[it]);
            sampler.is_some_and(|it| split_call(builder, inst, call, it))
        }
        _ => false,
    });
    for (value, _) in samplers.iter().filter(|(_, sampler)| sampler.is_some()) {
        let pointee = module.types.pointee(module.ty(value));
        let Type::Combined(ty) = pointee.map_or(module.ty(value), |(_, ty)| ty) else { continue };
        let texture = Type::Texture(promoted(ty));
        module[value].ty =
            pointee.map_or(texture, |_| module.types.pointer(Space::Handle, texture));
    }
    Ok(changed)
}

fn promoted(ty: SamplerType) -> SamplerType {
    match ty.dimension {
        Dimension::D1 | Dimension::Rect => SamplerType { dimension: Dimension::D2, ..ty },
        _ => ty,
    }
}

fn declare_sampler(builder: &mut Builder, variable: &Inst, binding: Binding) -> Option<Value> {
    let texture = variable.results[0];
    let (_, Type::Combined(ty)) = builder.module.types.pointee(builder.ty(texture))? else {
        return None;
    };
    builder.push(variable.clone());
    let pointer =
        builder.module.types.pointer(Space::Handle, Type::Sampler { comparison: ty.shadow });
    let binding = Binding { group: binding.group.wrapping_add(1), ..binding };
    let sampler = builder.emit(Op::Var(Some(binding)), &[], pointer);
    let name = builder.module[texture].name.as_ref().map(|name| format!("{name}_sampler").into());
    Some(builder.named(sampler, name))
}

/// Emits the call with a separate sampler, and returns whether it did.
fn split_call(builder: &mut Builder, inst: &Inst, call: TextureCall, sampler: Value) -> bool {
    let Some((ty, mut operands)) = call.parse(builder.module, &inst.operands) else { return false };
    operands.sampler = call.op.filters().then(|| builder.load(sampler));
    let is_line = ty.dimension == Dimension::D1;
    if is_line {
        let row = if call.op.filters() { 0.5f32.to_bits() } else { 0 };
        operands.coordinate = operands.coordinate.map(|x| with_y(builder, x, row));
        operands.gradients = operands.gradients.map(|pair| pair.map(|x| with_y(builder, x, 0)));
        operands.offset = operands.offset.map(|x| with_y(builder, x, 0));
    }
    let result =
        builder.emit(Op::Texture(call), &operands.to_values(), call.result_type(promoted(ty)));
    if is_line && call.op == TextureOp::Dimensions {
        builder.swizzle(result, Swizzle::identity(1));
    }
    builder.finish_as(inst.results[0]);
    true
}

fn with_y(builder: &mut Builder, x: Value, y: u32) -> Value {
    let ty = builder.ty(x);
    if let Some(x) = builder.module.constant(x) {
        return builder.vector(ty.scalar().unwrap_or(Scalar::Float), &[x, y]);
    }
    let y = builder.splat(ty, y);
    builder.emit(Op::Construct, &[x, y], ty.with_width(2))
}
