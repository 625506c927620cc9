//! Selects texture fetches and their coordinates.

use base::machine::{Dimension, Scalar};
use base::source::Failure;
use nir::{Tex, TexOp, TexRole, mask_lanes};

use super::operands::{Base, Input, Term, Terms};
use super::{Lowering, first_lanes};
use crate::ir::{Op, Target};
use crate::isa::{Limit, Preparation, Unit, VaryingInput};

/// The varying load that gives a coordinate directly, which also keeps its full precision.
fn direct_load(terms: &Terms, mask: u8, preparation: Preparation) -> Option<Op> {
    let Term { base: base @ Base::Input(input), lane: first, .. } = terms[0] else { return None };
    let lanes = match (input, preparation) {
        (Input::Slot(_), Preparation::None) => (mask.count_ones() as u8).next_power_of_two(),
        (Input::Slot(_), _) | (_, Preparation::None) => 4,
        _ => return None,
    };
    let in_order = mask_lanes(mask).all(|it| terms[usize::from(it)] == Term::new(base, first + it));
    (in_order && first % lanes == 0).then(|| input.load(first, lanes, preparation))
}

impl Lowering<'_> {
    pub fn texture(&mut self, tex: Tex) -> Result<Terms, Failure> {
        self.check_supported(tex)?;
        let source = |role| tex.source(&self.inst.srcs, role).map(|src| self.read(src));
        let mut coordinate = source(TexRole::Coord).unwrap_or_default();
        let level = source(TexRole::Bias).or(source(TexRole::Lod));
        let cube = tex.ty.dimension == Dimension::Cube;
        let mut mask = first_lanes(tex.ty.dimension.coordinates());
        let mut preparation = if cube { Preparation::Cube } else { Preparation::None };
        if let Some([divisor, ..]) = source(TexRole::Projector) {
            let by_w = mask & 4 != 0 || divisor.lane == 3;
            preparation = if by_w { Preparation::DivideByW } else { Preparation::DivideByZ };
            coordinate[2 + usize::from(by_w)] = divisor;
            mask |= 4 << u8::from(by_w);
        }

        let level = level.map(|terms| self.scalar(terms[0]));
        let (load, operand) = match direct_load(&coordinate, mask, preparation) {
            Some(load) => (load, None),
            None => (
                Op::Varying { input: VaryingInput::Register, preparation, index: 0, lanes: 4 },
                Some(self.operand(&coordinate, mask)),
            ),
        };
        self.emit(load, Target::Pipeline(Unit::Varying), mask, operand);
        let explicit_level = tex.op == TexOp::SampleLevel;
        let fetch = Op::Texture { sampler: tex.sampler as u16, cube, explicit_level };
        let texel = self.program.temporary();
        self.emit(fetch, Target::Register(texel), 15, level);
        Ok(Term::lanes_of(Base::Register(texel)))
    }

    fn check_supported(&mut self, tex: Tex) -> Result<(), Failure> {
        let has = |role| tex.roles().any(|other| other == role);
        let plain = "use a sampler2D";
        let missing = [
            (
                tex.op == TexOp::SampleGradients,
                "fetch with gradients",
                "use `texture`, or work out a level and use `textureLod`",
            ),
            (
                tex.op == TexOp::Fetch,
                "texelFetch",
                "with a nearest filter, use `texture(s, (vec2(p) + 0.5) / vec2(textureSize(s, 0)))`",
            ),
            (
                tex.texel_offset != [0; 3],
                "texel offsets",
                "add `vec2(offset) / vec2(textureSize(s, 0))` to the coordinate",
            ),
            (matches!(tex.op, TexOp::Gather(_)), "texture gathers", "make four lookups"),
            (
                matches!(tex.op, TexOp::Levels | TexOp::LevelOfDetail),
                "queries of levels",
                "pass the number in a uniform",
            ),
            (tex.ty.array, "array textures", "use an atlas or a sampler3D"),
            (tex.ty.scalar != Scalar::Float, "integer textures", plain),
            (tex.ty.dimension == Dimension::Buffer, "buffer textures", plain),
            (tex.ty.dimension == Dimension::Multisample, "multisample textures", plain),
            (has(TexRole::SamplerOffset), "run-time choice of a sampler", "use a constant index"),
        ];
        if let Some((_, what, instead)) = missing.iter().find(|(is_used, ..)| *is_used) {
            return Err(self.lacks(what, instead));
        }
        self.check_limit(Limit::SAMPLERS, tex.sampler + 1);
        Ok(())
    }
}
