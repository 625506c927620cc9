//! Emulates shadow lookups and `textureSize` in the shader, for a sampler that has neither.

use std::sync::Arc;

use base::machine::sampler::SamplerState;
use base::machine::{Dimension, SamplerType, Scalar};
use base::trace::{Context, Pass, PassResult};
use smallvec::SmallVec;

use crate::AluOp::{Bcsel, Fdiv, Flt, Fsat, Imax, Ishr};
use crate::{AluOp, Builder, Inst, Op, Rewrite, Shader, Src, Tex, TexOp, TexRole, rewrite};

pub const LOWER_SAMPLER_STATE: Pass<Shader> = Pass::required(
    "lower_sampler_state",
    "Does shadow comparisons and textureSize in the shader, from hidden uniforms.",
    run,
);

pub const LOWER_CUBE_LAYERS: Pass<Shader> = Pass::required(
    "lower_cube_layers",
    "Reads the size of a cube map array from a hidden uniform, as the chip does not count its layers.",
    run_on_cube_arrays,
);

fn run_on_cube_arrays(shader: &mut Shader, context: &mut Context) -> PassResult {
    let lowered = |inst: &Inst| match inst.op {
        Op::Tex(tex @ Tex { op: TexOp::Size, ty, .. })
            if ty.array && ty.dimension == Dimension::Cube && is_direct(tex) =>
        {
            Some(tex)
        }
        _ => None,
    };
    // Mesa's driver keeps that number in a buffer of its own.
    if shader.interface.is_like_mesa() || shader.iter().all(|(_, inst)| lowered(inst).is_none()) {
        return Ok(false);
    }
    rewrite(shader, context, |builder, value| {
        let Some(tex) = lowered(&builder.shader[value]) else { return Rewrite::Keep };
        let inst = builder.shader[value].clone();
        let (face, first) =
            (size(builder, tex, &inst), load_state(builder, SamplerState::Size, tex.sampler, 3));
        let lane = |lane: u8| if lane < 2 { face.lane(lane) } else { first.lane(2) };
        Rewrite::Replace(builder.vector(&Vec::from_iter((0..inst.width).map(lane))))
    })
}

fn is_direct(tex: Tex) -> bool {
    tex.roles().all(|role| role != TexRole::SamplerOffset)
}

/// Returns the texture operation if this pass lowers it. Arrays and run-time sampler indices are
/// left to the back end, which refuses them with its own message.
fn lowered(inst: &Inst) -> Option<Tex> {
    let Op::Tex(tex) = inst.op else { return None };
    let is_lacking = matches!(tex.op, TexOp::Gather(_) | TexOp::Levels | TexOp::LevelOfDetail);
    ((tex.op == TexOp::Size || tex.ty.shadow) && !is_lacking && is_direct(tex) && !tex.ty.array)
        .then_some(tex)
}

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    if shader.iter().all(|(_, inst)| lowered(inst).is_none()) {
        return Ok(false);
    }
    rewrite(shader, context, |builder, value| {
        let Some(tex) = lowered(&builder.shader[value]) else { return Rewrite::Keep };
        let inst = builder.shader[value].clone();
        Rewrite::Replace(match tex.op {
            TexOp::Size => size(builder, tex, &inst),
            _ => compare(builder, tex, &inst),
        })
    })
}

/// Loads a hidden uniform. The first load of one adds it to the uniform table.
fn load_state(builder: &mut Builder, state: SamplerState, sampler: u32, width: u8) -> Src {
    let interface = &mut builder.shader.interface;
    let table = Arc::make_mut(&mut interface.uniforms);
    let known = table.uniforms.iter().position(|it| SamplerState::of(it) == Some((state, sampler)));
    let index = known.unwrap_or_else(|| {
        table.buffer_slots.resize(table.buffer_slots.len().max(1), 0);
        table.uniforms.push(state.uniform(sampler, table.buffer_slots[0]));
        if let Some(layout) = &mut interface.mesa_layout {
            layout.uniform_slots.push(table.buffer_slots[0]);
        }
        table.buffer_slots[0] += 1;
        table.uniforms.len() - 1
    });
    let (base, stored) = (table.uniforms[index].offset / 4, table.uniforms[index].scalar);
    let offset = builder.zero_offset();
    builder.emit(Op::LoadUniform { base, range: 1, component: 0, stored }, &[offset], stored, width)
}

fn size(builder: &mut Builder, tex: Tex, inst: &Inst) -> Src {
    let first = load_state(builder, SamplerState::Size, tex.sampler, inst.width);
    let level = tex.source(&inst.srcs, TexRole::Lod);
    let Some(level) = level.filter(|&level| builder.shader.constant(level) != Some(0)) else {
        return first;
    };
    let halved = if builder.shader.is_constant(level) {
        builder.alu(Ishr, &[first, level])
    } else {
        // A chip with only floats cannot shift by a run-time amount.
        let level = builder.alu(AluOp::I2f, &[level]);
        let exponent = builder.alu(AluOp::Fneg, &[level]);
        let scale = builder.alu(AluOp::Fexp2, &[exponent]);
        let first = builder.alu(AluOp::I2f, &[first]);
        let scaled = builder.alu(AluOp::Fmul, &[first, scale]);
        builder.alu(AluOp::F2i, &[scaled])
    };
    let one = builder.int(1);
    builder.alu(Imax, &[halved, one])
}

fn compare(builder: &mut Builder, tex: Tex, inst: &Inst) -> Src {
    let source = |role| tex.source(&inst.srcs, role);
    let mut reference = source(TexRole::Comparator).unwrap_or_else(|| builder.float(0.0));
    if let Some(projector) = source(TexRole::Projector) {
        reference = builder.alu(Fdiv, &[reference, projector]);
    }
    let reference = builder.alu(Fsat, &[reference]);

    let sources = tex.roles().zip(inst.srcs.iter().copied());
    let sources: SmallVec<[_; 6]> = sources.filter(|it| it.0 != TexRole::Comparator).collect();
    let mut fetch = tex;
    fetch.ty = SamplerType { shadow: false, ..tex.ty };
    let depth = builder.tex(fetch, &sources, Scalar::Float, 4).lane(0);

    let [if_less, if_equal, if_greater] =
        [SamplerState::IfLess, SamplerState::IfEqual, SamplerState::IfGreater]
            .map(|state| load_state(builder, state, tex.sampler, inst.width));
    let is_greater = builder.alu(Flt, &[depth, reference]);
    let otherwise = builder.alu(Bcsel, &[is_greater, if_greater, if_equal]);
    let is_less = builder.alu(Flt, &[reference, depth]);
    builder.alu(Bcsel, &[is_less, if_less, otherwise])
}
