//! The texture functions, and the order of their operands.

use base::machine::{Dimension, SamplerType, Scalar};

use super::{Module, Type, Value, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureOp {
    Sample,
    SampleBias,
    SampleLevel,
    SampleGrad,
    Load,
    Dimensions,
    NumLayers,
    NumLevels,
    /// The component is a further operand, before all others.
    Gather,
    QueryLod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureCall {
    pub op: TextureOp,
    /// It compares the texel with a reference depth.
    pub compare: bool,
}

const NAMES: &[(TextureOp, bool, &str)] = &[
    (TextureOp::Sample, false, "textureSample"),
    (TextureOp::SampleBias, false, "textureSampleBias"),
    (TextureOp::SampleLevel, false, "textureSampleLevel"),
    (TextureOp::SampleGrad, false, "textureSampleGrad"),
    (TextureOp::Sample, true, "textureSampleCompare"),
    (TextureOp::SampleBias, true, "glsl.textureSampleCompareBias"),
    (TextureOp::SampleLevel, true, "textureSampleCompareLevel"),
    (TextureOp::SampleGrad, true, "glsl.textureSampleCompareGrad"),
    (TextureOp::Load, false, "textureLoad"),
    (TextureOp::Dimensions, false, "textureDimensions"),
    (TextureOp::NumLayers, false, "textureNumLayers"),
    (TextureOp::NumLevels, false, "textureNumLevels"),
    (TextureOp::Gather, false, "textureGather"),
    (TextureOp::Gather, true, "textureGatherCompare"),
    (TextureOp::QueryLod, false, "glsl.textureQueryLod"),
];

impl TextureOp {
    pub fn help(self) -> &'static str {
        match self {
            TextureOp::Sample => "A filtered texel, at the level that the neighbours imply.",
            TextureOp::SampleBias => "A filtered texel, with a bias added to its level.",
            TextureOp::SampleLevel => "A filtered texel of the given level.",
            TextureOp::SampleGrad => "A filtered texel, at the level that the gradients imply.",
            TextureOp::Load => "One texel, by its integer coordinates.",
            TextureOp::Dimensions => "The size of a level in texels.",
            TextureOp::NumLayers => "The number of layers of an array texture.",
            TextureOp::NumLevels => "The number of levels.",
            TextureOp::Gather => "One component of each of the four nearest texels.",
            TextureOp::QueryLod => "The level that a sample would read, and its level of detail.",
        }
    }

    /// Whether it needs a sampler.
    pub fn filters(self) -> bool {
        !matches!(
            self,
            TextureOp::Load | TextureOp::Dimensions | TextureOp::NumLayers | TextureOp::NumLevels
        )
    }
}

/// The operands of a texture call, in their order.
#[derive(Clone, Copy, Debug)]
pub struct TextureOperands {
    /// The component that a gather reads, which must be a literal.
    pub component: Option<Value>,
    pub texture: Value,
    /// The sampler, which is absent if the texture is a combined sampler.
    pub sampler: Option<Value>,
    pub coordinate: Option<Value>,
    pub layer: Option<Value>,
    pub reference: Option<Value>,
    /// A bias, a level or a sample's index.
    pub level: Option<Value>,
    pub gradients: Option<[Value; 2]>,
    /// The texel offset, which must be a literal.
    pub offset: Option<Value>,
}

impl TextureOperands {
    /// The lanes of the offset, which are none if there is no offset.
    pub fn texel_offset<'a>(&self, module: &'a Module) -> &'a [u32] {
        self.offset.and_then(|offset| module.lanes(offset)).unwrap_or(&[])
    }

    pub fn of(texture: Value) -> Self {
        let [component, sampler, coordinate, layer, reference, level, offset] = [None; 7];
        Self {
            component,
            texture,
            sampler,
            coordinate,
            layer,
            reference,
            level,
            gradients: None,
            offset,
        }
    }

    pub fn to_values(self) -> Values {
        let leading = [self.sampler, self.coordinate, self.layer, self.reference, self.level];
        let gradients = self.gradients.into_iter().flatten();
        let values =
            self.component.into_iter().chain([self.texture]).chain(leading.into_iter().flatten());
        values.chain(gradients).chain(self.offset).collect()
    }
}

impl TextureCall {
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|row| (row.0, row.1) == (self.op, self.compare)).map_or("", |row| row.2)
    }

    pub fn from_name(name: &str) -> Option<TextureCall> {
        NAMES.iter().find(|row| row.2 == name).map(|&(op, compare, _)| TextureCall { op, compare })
    }

    pub fn result_type(self, texture: SamplerType) -> Type {
        match self.op {
            TextureOp::NumLayers | TextureOp::NumLevels => Type::U32,
            TextureOp::Gather => Type::Vector(texture.scalar, 4),
            TextureOp::QueryLod => Type::Vector(Scalar::Float, 2),
            TextureOp::Dimensions if texture.dimension == Dimension::Cube => {
                Type::Vector(Scalar::Uint, 2)
            }
            TextureOp::Dimensions => Type::Vector(Scalar::Uint, texture.dimension.coordinates()),
            _ if texture.shadow => Type::F32,
            _ => Type::Vector(texture.scalar, 4),
        }
    }

    /// Identifies each operand, or returns `None` if the operands do not suit the call.
    pub fn parse(
        self,
        module: &Module,
        values: &[Value],
    ) -> Option<(SamplerType, TextureOperands)> {
        use TextureOp::*;
        let has_component = self.op == Gather && !self.compare;
        let component = values.first().copied().filter(|_| has_component);
        if component.is_some_and(|it| {
            !module.ty(it).is_index() || !matches!(module.lanes(it), Some([0..=3]))
        }) {
            return None;
        }
        let (&texture, rest) = values.get(usize::from(has_component)..)?.split_first()?;
        let (ty, is_split) = match module.ty(texture) {
            Type::Combined(ty) => (ty, false),
            Type::Texture(ty) => (ty, true),
            _ => return None,
        };
        let mut rest = rest.iter().copied().peekable();
        let mut complete = ty.shadow || !self.compare;
        let mut take = |wanted: bool, needed: bool, fits: &dyn Fn(Type) -> bool| {
            let value = rest.next_if(|&value| wanted && fits(module.ty(value)));
            complete &= value.is_some() || !(wanted && needed);
            value
        };
        let (filters, lanes) = (self.op.filters(), ty.dimension.coordinates());
        let floats = |it| it == Type::Vector(Scalar::Float, lanes);
        let integers = |it| matches!(it, Type::Vector(Scalar::Int | Scalar::Uint, n) if n == lanes);
        let addresses = filters || self.op == Load;
        let sampler = take(is_split && filters, true, &|it| matches!(it, Type::Sampler { .. }));
        let coordinate = take(addresses, true, if filters { &floats } else { &integers });
        let layer = take(addresses && ty.array && self.op != QueryLod, true, &Type::is_index);
        let reference = take(self.compare, true, &|it| it == Type::F32);
        let level = match self.op {
            SampleBias | SampleLevel => take(true, !self.compare, &|it| it == Type::F32),
            op => take(matches!(op, Load | Dimensions), false, &Type::is_index),
        };
        let [ddx, ddy] = [(); 2].map(|()| take(self.op == SampleGrad, true, &floats));
        let offset = take(filters, false, &|it| it == Type::Vector(Scalar::Int, lanes));
        let gradients = ddx.zip(ddy).map(<[Value; 2]>::from);
        let is_literal = offset.is_none_or(|offset| module.lanes(offset).is_some());
        let operands = TextureOperands {
            component,
            texture,
            sampler,
            coordinate,
            layer,
            reference,
            level,
            gradients,
            offset,
        };
        (complete && is_literal && rest.next().is_none()).then_some((ty, operands))
    }
}
