//! Turns the operands of a lookup into a request to the texture.

use base::machine::{Interface, Lane, POISON, SampleKind, SampleRequest, Vec4};
use nir::TexOp;

use crate::isa::Lookup;

impl Lookup {
    /// The sampler's type says how many of the operands are coordinates. Without such a sampler
    /// there is no request.
    pub fn request(
        self,
        interface: &Interface,
        mut operands: impl Iterator<Item = Lane>,
    ) -> Option<SampleRequest> {
        let ty = interface.uniforms.samplers.get(self.sampler as usize)?.ty;
        let mut take = |count: u8| -> Vec4 {
            std::array::from_fn(|lane| if lane < count.into() { operands.next()? } else { None })
        };
        let (axes, is_sampled) = (ty.dimension.coordinates(), !self.op.is_query());
        let coordinate = if is_sampled { take(axes + u8::from(ty.array)) } else { POISON };
        let reference = (self.op.may_compare() && ty.shadow).then(|| take(1)[0]);
        let kind = match self.op {
            TexOp::Sample => SampleKind::Implicit { bias: Some(0) },
            TexOp::SampleBias => SampleKind::Implicit { bias: take(1)[0] },
            TexOp::SampleLevel => SampleKind::Level(take(1)[0]),
            TexOp::SampleGradients => SampleKind::Gradients { ddx: take(axes), ddy: take(axes) },
            TexOp::Fetch => SampleKind::Fetch { level: take(1)[0] },
            TexOp::Gather(component) => SampleKind::gather(component),
            TexOp::Levels => SampleKind::Levels,
            TexOp::LevelOfDetail => SampleKind::LevelOfDetail { is_swapped: false },
            TexOp::Size => SampleKind::Size { level: take(1)[0] },
        };
        let index = if self.is_indexed { take(1)[0] } else { Some(0) };
        Some(SampleRequest {
            sampler: self.sampler.wrapping_add(index.unwrap_or(0)),
            kind,
            coordinate: index.map_or(POISON, |_| coordinate),
            reference,
            texel_offset: self.texel_offset.map(i32::from),
        })
    }
}
