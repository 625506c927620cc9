//! Turns a texture instruction into a request.

use base::machine::{Dimension, Lane, NumberModel, POISON, SampleKind, SampleRequest, Vec4};

use super::Machine;
use crate::{AluOp, Inst, Tex, TexOp, TexRole};

impl Machine<'_> {
    pub(super) fn sample_request(&self, tex: Tex, inst: &Inst) -> SampleRequest {
        let source = |role| tex.source(&inst.srcs, role);
        let vector = |role| source(role).map_or(POISON, |src| self.read(src));
        let float_or_zero = |role| source(role).map_or(Some(0), |src| self.read_scalar(src));
        let integer_or_zero = |role| -> Lane {
            source(role).map_or(Some(0), |src| self.read_index(src).map(|index| index as u32))
        };
        let project = |lanes: Vec4| match source(TexRole::Projector) {
            // A chip may multiply by the reciprocal, or divide in the texture unit with more precision.
            Some(divisor) if self.program.model.takes_steps() => {
                let model = self.program.model;
                let reciprocal = AluOp::Frcp.evaluate(&[[self.read_scalar(divisor); 4]], 4, model);
                AluOp::Fmul.evaluate(&[lanes, reciprocal], 4, model)
            }
            Some(divisor) => {
                AluOp::Fdiv.evaluate(&[lanes, [self.read_scalar(divisor); 4]], 4, NumberModel::F32)
            }
            None => lanes,
        };
        let kind = match tex.op {
            TexOp::Sample | TexOp::SampleBias => {
                SampleKind::Implicit { bias: float_or_zero(TexRole::Bias) }
            }
            TexOp::SampleLevel => SampleKind::Level(float_or_zero(TexRole::Lod)),
            TexOp::SampleGradients => {
                SampleKind::Gradients { ddx: vector(TexRole::Ddx), ddy: vector(TexRole::Ddy) }
            }
            TexOp::Fetch => SampleKind::Fetch { level: integer_or_zero(TexRole::Lod) },
            TexOp::Gather(component) => SampleKind::gather(component),
            TexOp::Levels => SampleKind::Levels,
            TexOp::LevelOfDetail => SampleKind::LevelOfDetail { is_swapped: false },
            TexOp::Size => SampleKind::Size { level: integer_or_zero(TexRole::Lod) },
        };
        let sampler = match source(TexRole::Deref) {
            Some(deref) => self.pointer(deref).map(|pointer| {
                self.program.shader.variables[pointer.var].first_sampler + pointer.sampler
            }),
            None => integer_or_zero(TexRole::SamplerOffset).map(|it| it.wrapping_add(tex.sampler)),
        };
        // GLSL leaves open which face of a cube the direction (0, 0, 0) meets.
        let is_undefined = matches!(self.program.model, NumberModel::Perturbed { .. })
            && tex.ty.dimension == Dimension::Cube
            && vector(TexRole::Coord)[..3]
                .iter()
                .all(|lane| lane.is_some_and(|bits| bits << 1 == 0));
        SampleRequest {
            sampler: sampler.unwrap_or(tex.sampler),
            kind,
            coordinate: if sampler.is_some() && !is_undefined {
                project(vector(TexRole::Coord))
            } else {
                POISON
            },
            reference: source(TexRole::Comparator).map(|src| project(self.read(src))[0]),
            texel_offset: tex.texel_offset.map(i32::from),
        }
    }
}
