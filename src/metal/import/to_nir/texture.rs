//! Translates texture calls.

use base::machine::{Dimension, Scalar};
use nir::{AluOp, Src, Tex, TexOp, TexRole};

use super::{Item, Translator};
use crate::ir::{TextureCall, TextureOp, Type, Value};

impl Translator<'_> {
    pub(super) fn texture(
        &mut self,
        call: TextureCall,
        operands: &[Value],
        result: Type,
    ) -> Option<Src> {
        let (ty, operands) = call.parse(self.module, operands)?;
        let Item::Texture(variable) = self.item(operands.texture) else { return None };
        let op = match call.op {
            TextureOp::Sample => TexOp::Sample,
            TextureOp::SampleBias => TexOp::SampleBias,
            TextureOp::SampleLevel => TexOp::SampleLevel,
            TextureOp::SampleGrad => TexOp::SampleGradients,
            TextureOp::Load => TexOp::Fetch,
            TextureOp::NumLevels => TexOp::Levels,
            TextureOp::QueryLod => TexOp::LevelOfDetail,
            TextureOp::Gather => TexOp::Gather(
                operands.component.and_then(|it| self.module.lanes(it)).map_or(0, |it| it[0] as u8),
            ),
            TextureOp::Dimensions | TextureOp::NumLayers => TexOp::Size,
        };
        let mut tex = Tex::new(op, ty);
        let offset = operands.texel_offset(self.module);
        tex.texel_offset.iter_mut().zip(offset).for_each(|(to, &from)| *to = from as i8);
        let mut sources = vec![(TexRole::Deref, self.builder.deref_var(variable))];
        if let Some(coordinate) = operands.coordinate {
            let mut coordinate = self.coordinate(coordinate, operands.layer, call.op);
            if ty.array && operands.layer.is_none() {
                coordinate = coordinate.pick((0..coordinate.width()).chain([0]));
            }
            sources.push((TexRole::Coord, coordinate));
        }
        if matches!(op, TexOp::SampleBias | TexOp::SampleLevel | TexOp::Fetch | TexOp::Size) {
            let zero =
                if call.op.filters() { self.builder.float(0.0) } else { self.builder.int(0) };
            let role = if op == TexOp::SampleBias { TexRole::Bias } else { TexRole::Lod };
            sources.push((role, operands.level.map_or(zero, |level| self.vector(level))));
        }
        let gradients =
            [TexRole::Ddx, TexRole::Ddy].into_iter().zip(operands.gradients.into_iter().flatten());
        let rest =
            gradients.chain(operands.reference.map(|reference| (TexRole::Comparator, reference)));
        sources.extend(rest.map(|(role, value)| (role, self.vector(value))));
        if op != TexOp::Size {
            return Some(self.builder.tex(tex, &sources, result.scalar()?, result.width()));
        }
        let axes = if ty.dimension == Dimension::Cube { 2 } else { ty.dimension.coordinates() };
        let size = self.builder.tex(tex, &sources, Scalar::Int, axes + u8::from(ty.array));
        Some(if call.op == TextureOp::NumLayers {
            size.lane(size.width() - 1)
        } else {
            size.pick(0..axes)
        })
    }

    /// NIR has the layer as one more coordinate.
    fn coordinate(&mut self, coordinate: Value, layer: Option<Value>, op: TextureOp) -> Src {
        let coordinate = self.vector(coordinate);
        let Some(layer) = layer else { return coordinate };
        let mut layer = self.vector(layer);
        if op.filters() {
            layer = self.builder.alu(AluOp::I2f, &[layer]);
        }
        let lanes: Vec<_> =
            (0..coordinate.width()).map(|lane| coordinate.lane(lane)).chain([layer]).collect();
        self.builder.vector(&lanes)
    }
}
