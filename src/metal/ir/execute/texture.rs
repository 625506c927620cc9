//! Turns a texture call into a request, and the answer into its result.

use base::machine::{
    Dimension, POISON, SampleKind, SampleRequest, SamplerType, Scalar, Vec4, float_lane,
};

use super::Machine;
use crate::ir::{Inst, Op, TextureCall, TextureOp, Value};

impl Machine<'_> {
    /// The sampler's number, and its type as the API declares it. A 1D texture is still 1D there,
    /// though the IR has made it 2D.
    fn bound_sampler(&self, handle: Value) -> Option<(u32, SamplerType)> {
        let number = self.get(handle)[0]?;
        let samplers = &self.program.module.interface.uniforms.samplers;
        Some((number, samplers.get(number as usize)?.ty))
    }

    pub(super) fn sample_request(&self, call: TextureCall, inst: &Inst) -> Option<SampleRequest> {
        let module = self.program.module;
        let (_, operands) = call.parse(module, &inst.operands)?;
        let (sampler, bound) = self.bound_sampler(operands.texture)?;
        let level = operands.level.map_or(Some(0), |level| self.get(level)[0]);
        let kind = match (call.op, operands.gradients) {
            (_, Some([ddx, ddy])) => {
                SampleKind::Gradients { ddx: self.get(ddx), ddy: self.get(ddy) }
            }
            (TextureOp::SampleLevel, _) => SampleKind::Level(level),
            (TextureOp::NumLevels, _) => SampleKind::Levels,
            (TextureOp::QueryLod, _) => SampleKind::LevelOfDetail { is_swapped: false },
            (TextureOp::Gather, _) => {
                SampleKind::gather(operands.component.map_or(Some(0), |it| self.get(it)[0])? as u8)
            }
            (TextureOp::Load, _) => SampleKind::Fetch { level },
            (TextureOp::Dimensions | TextureOp::NumLayers, _) => SampleKind::Size { level },
            _ => SampleKind::Implicit { bias: level },
        };
        let mut coordinate = operands.coordinate.map_or(POISON, |value| self.get(value));
        if let Some(layer) = operands.layer {
            let layer = self.get(layer)[0];
            let as_float = layer.and_then(|layer| float_lane(Scalar::Int.to_float(layer)));
            coordinate[usize::from(bound.dimension.coordinates())] =
                if call.op.filters() { as_float } else { layer };
        }
        let offset = operands.offset.and_then(|offset| module.lanes(offset)).unwrap_or(&[]);
        Some(SampleRequest {
            sampler,
            kind,
            coordinate,
            reference: operands.reference.map(|reference| self.get(reference)[0]),
            texel_offset: [0, 1, 2].map(|axis| offset.get(axis).map_or(0, |&it| it as i32)),
        })
    }

    pub(super) fn texture_result(&self, inst: &Inst, answer: Vec4) -> Vec4 {
        let Op::Texture(TextureCall { op: TextureOp::NumLayers, .. }) = inst.op else {
            return answer;
        };
        let dimension = self.bound_sampler(inst.operands[0]).map(|(_, ty)| ty.dimension);
        [answer[if dimension == Some(Dimension::D1) { 1 } else { 2 }]; 4]
    }
}
