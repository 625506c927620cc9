//! Evaluates what is known at compile time, and drops what is undefined.

use base::machine::{NumberModel, POISON, Scalar, Vec4};
use base::trace::{Context, Pass, PassResult};
use smallvec::SmallVec;

use crate::{AluOp, Builder, Op, Rewrite, Shader, Src, Tex, TexRole, Value, mask_lanes, rewrite};

pub const CONSTANT_FOLD: Pass<Shader> = Pass::optional(
    "constant_fold",
    "Evaluates operations on constants, and moves constant offsets into their loads.",
    run,
);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let keeps_float_arithmetic = context.settings.unoptimised;
    rewrite(shader, context, |builder, value| {
        let inst = &builder.shader[value];
        let folded = match inst.op {
            Op::Alu(op)
                if keeps_float_arithmetic && is_float_arithmetic(builder.shader, value, op) =>
            {
                None
            }
            Op::Alu(op) => fold_alu(builder, value, op),
            Op::Tex(tex) => fold_sampler_offset(builder, value, tex),
            Op::Derivative(_) if builder.shader.constant(inst.srcs[0]).is_some() => {
                let width = inst.width;
                Some(Rewrite::Replace(builder.float(0.0).broadcast(width)))
            }
            Op::TerminateIf => fold_terminate(builder, value),
            Op::StoreOutput { .. } => {
                drop_undefined_lanes(builder.shader, value).or_else(|| fold_offset(builder, value))
            }
            _ => fold_offset(builder, value),
        };
        folded.unwrap_or(Rewrite::Keep)
    })
}

fn is_float_arithmetic(shader: &Shader, value: Value, op: AluOp) -> bool {
    let inst = &shader[value];
    let is_float = |&src: &Src| shader.scalar(src) == Scalar::Float;
    !op.is_copy() && inst.scalar == Scalar::Float && inst.srcs.iter().all(is_float)
}

fn is_undefined_lane(shader: &Shader, src: Src, lane: u8) -> bool {
    shader[shader.chase(src, lane).value].op == Op::Undef
}

fn fold_alu(builder: &mut Builder, value: Value, op: AluOp) -> Option<Rewrite> {
    let shader = &*builder.shader;
    let inst = &shader[value];
    let undefined = |src: &Src| matches!(shader[src.value].op, Op::Undef);
    if let Some(index) = inst.srcs.iter().position(undefined) {
        let (scalar, width) = (inst.scalar, inst.width);
        if inst.srcs.iter().all(undefined) && op.is_copy() {
            return Some(Rewrite::Replace(builder.undef(scalar, width)));
        } else if matches!(op, AluOp::Bcsel | AluOp::Fcsel) && index > 0 {
            return Some(Rewrite::Replace(inst.srcs[3 - index]));
        } else if !op.is_copy() {
            // Shaders that add to a variable which they never set expect it to start at zero.
            let src = inst.srcs[index];
            let zero = builder.constant(shader.scalar(src), &[0]);
            builder.shader[value].srcs[index] = zero.broadcast(src.width());
            return Some(Rewrite::Changed);
        }
    }
    if op == AluOp::Bcsel
        && let Some(condition) = shader.constant(inst.srcs[0])
    {
        return Some(Rewrite::Replace(inst.srcs[if condition != 0 { 1 } else { 2 }]));
    }
    let mut sources = [POISON; 4];
    for (lanes, &src) in sources.iter_mut().zip(&inst.srcs) {
        for lane in 0..src.width() {
            lanes[usize::from(lane)] = Some(shader.constant_lane(src, lane)?);
        }
    }
    let result: Vec4 = op.evaluate(&sources[..inst.srcs.len()], inst.width, NumberModel::F32);
    let inst = &mut builder.shader[value];
    // The lanes beyond the result's width are poison, and a constant holds zero there.
    inst.op = Op::Const(result.map(|lane| lane.unwrap_or(0)));
    inst.srcs.clear();
    inst.exact = false;
    Some(Rewrite::Changed)
}

fn fold_terminate(builder: &mut Builder, value: Value) -> Option<Rewrite> {
    let condition = builder.shader[value].srcs[0];
    if builder.shader.scalar(condition).to_float(builder.shader.constant(condition)?) != 0.0 {
        builder.effect(Op::Terminate, &[]);
    }
    Some(Rewrite::Remove)
}

fn fold_sampler_offset(builder: &mut Builder, value: Value, mut tex: Tex) -> Option<Rewrite> {
    let inst = &builder.shader[value];
    let offset = builder.shader.constant_index(tex.source(&inst.srcs, TexRole::SamplerOffset)?)?;
    let samplers = builder.shader.interface.uniforms.samplers.len() as u32;
    tex.sampler =
        tex.sampler.checked_add_signed(offset).filter(|&it| it < samplers).unwrap_or(tex.sampler);
    let sources = tex.roles().zip(inst.srcs.iter().copied());
    let sources: SmallVec<[_; 6]> =
        sources.filter(|&(role, _)| role != TexRole::SamplerOffset).collect();
    let (scalar, width) = (inst.scalar, inst.width);
    Some(Rewrite::Replace(builder.tex(tex, &sources, scalar, width)))
}

/// Moves a constant offset into the base of its load or store. GLSL leaves an offset that is out of
/// range undefined, and here it is clamped.
fn fold_offset(builder: &mut Builder, value: Value) -> Option<Rewrite> {
    let mut op = builder.shader[value].op;
    let range = match op {
        Op::LoadUniform { range, .. } => range,
        _ => op.io()?.0.slots.into(),
    };
    if range <= 1 {
        return None;
    }
    let src = *builder.shader[value].srcs.last()?;
    let offset = (builder.shader.constant_index(src)?.max(0) as u32).min(range - 1);
    if let Op::LoadUniform { base, range, .. } = &mut op {
        (*base, *range) = (*base + offset, 1);
    } else if let Some(io) = op.io_mut() {
        (io.location, io.slots) = (io.location.plus(offset), 1);
    }
    let zero = builder.constant(builder.shader.scalar(src), &[0]);
    let inst = &mut builder.shader[value];
    inst.op = op;
    *inst.srcs.last_mut()? = zero;
    Some(Rewrite::Changed)
}

fn drop_undefined_lanes(shader: &mut Shader, store: Value) -> Option<Rewrite> {
    let Op::StoreOutput { io, mask: old } = shader[store].op else { return None };
    let undefined =
        mask_lanes(old).filter(|&lane| is_undefined_lane(shader, shader[store].srcs[0], lane));
    let mask = undefined.fold(old, |mask, lane| mask & !(1 << lane));
    shader[store].op = Op::StoreOutput { io, mask };
    (mask != old).then_some(if mask == 0 { Rewrite::Remove } else { Rewrite::Changed })
}
