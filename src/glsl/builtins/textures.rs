//! Texture functions. Their names are made of parts, and the parts decide the signature.

use base::machine::{Dimension, SamplerType, Scalar};
use base::source::Stage;
use nir::{AluOp, Builder, Src, Tex, TexOp, TexRole};
use smallvec::{SmallVec, smallvec};

use super::signatures::{Callee, Overload, Signature};
use super::variables::TEXEL_OFFSETS;
use crate::language::{Extension, Language, NEVER, Since, only, since};
use crate::types::Type;
use crate::words::{DIMENSIONS, combinations, dimension_named};

/// A call of a texture function. Its arguments are, in order: the sampler, the coordinate, the
/// level, gradients or depth to compare with, the offset and the bias.
#[derive(Clone, Copy)]
pub struct TextureCall {
    pub op: TexOp,
    pub sampler: SamplerType,
    pub projected: bool,
    /// The number of texel offsets. Only a gather can have four, one for each texel.
    pub offsets: u8,
}

/// What the parts of a texture function's name say about it.
struct Parts<'a> {
    op: TexOp,
    projected: bool,
    offsets: u8,
    /// The sampler that an old function such as `shadow2D` is named after.
    named_sampler: Option<SamplerType>,
    vendor: &'a str,
}

/// Every name that [`parts`] may accept, among combinations that no version has.
pub(super) fn candidates() -> Vec<String> {
    let mut stems = combinations(&[&["texture", "shadow"], &DIMENSIONS.map(|(name, _)| name)]);
    stems.extend(
        [
            "texture",
            "texelFetch",
            "textureSize",
            "textureGather",
            "textureQueryLevels",
            "textureQuery",
        ]
        .map(String::from),
    );
    let stems: Vec<_> = stems.iter().map(String::as_str).collect();
    combinations(&[
        &stems,
        &["", "Proj"],
        &["", "Lod", "Grad"],
        &["", "Offset", "Offsets", "ARB", "EXT"],
    ])
}

fn parts(name: &str) -> Option<Parts<'_>> {
    let mut rest = name;
    let mut take = |suffix: &'static str| {
        rest = rest.strip_suffix(suffix)?;
        Some(suffix)
    };
    let vendor = take("ARB").or_else(|| take("EXT")).unwrap_or("");
    let offsets = take("Offset").map(|_| 1).or_else(|| take("Offsets").map(|_| 4)).unwrap_or(0);
    let has_offset = offsets > 0;
    let explicit = take("Lod")
        .map(|_| TexOp::SampleLevel)
        .or_else(|| take("Grad").map(|_| TexOp::SampleGradients));
    let projected = take("Proj").is_some();
    let plain = explicit.is_none() && !projected;
    let mut parts = Parts {
        op: explicit.unwrap_or(TexOp::Sample),
        projected,
        offsets,
        named_sampler: None,
        vendor,
    };
    match rest {
        _ if offsets > 1 && rest != "textureGather" => return None,
        "texture" => {}
        "texelFetch" if plain => parts.op = TexOp::Fetch,
        "textureGather" if plain => parts.op = TexOp::Gather(0),
        "textureQueryLevels" if plain && !has_offset => parts.op = TexOp::Levels,
        // The extension and the core spell it differently.
        "textureQuery" | "textureQueryLOD"
            if !projected
                && !has_offset
                && explicit == (rest == "textureQuery").then_some(TexOp::SampleLevel) =>
        {
            parts.op = TexOp::LevelOfDetail
        }
        "textureSize" if plain && !has_offset => parts.op = TexOp::Size,
        _ if has_offset => return None,
        _ => {
            let shadow = rest.starts_with("shadow");
            let dimension =
                dimension_named(rest.strip_prefix(if shadow { "shadow" } else { "texture" })?)?;
            let exists = match dimension {
                Dimension::D1 | Dimension::D2 | Dimension::Rect => true,
                Dimension::D3 | Dimension::Cube => !shadow,
                Dimension::Buffer | Dimension::Multisample => false,
            };
            if !exists {
                return None;
            }
            parts.named_sampler = Some(SamplerType { dimension, shadow, ..SamplerType::PLAIN });
        }
    }
    (parts.named_sampler.is_some() || vendor.is_empty()).then_some(parts)
}

impl Parts<'_> {
    /// The versions that have the function, or `None` if it never existed or this version removed
    /// it.
    fn since(&self, language: &Language) -> Option<Since> {
        let Some(sampler) = self.named_sampler else {
            return Some(match self.op {
                TexOp::Gather(_) if self.offsets > 1 => Since::GPU_SHADER_5,
                TexOp::Gather(_) => since(400, 310).or(Extension::TextureGather),
                TexOp::Levels => since(430, NEVER).or(Extension::TextureQueryLevels),
                TexOp::LevelOfDetail => since(400, NEVER).or(Extension::TextureQueryLod),
                _ => Since::MODERN,
            });
        };
        let lod =
            if language.es() { Extension::EsShaderTextureLod } else { Extension::ShaderTextureLod };
        let in_es =
            !sampler.shadow && !matches!(sampler.dimension, Dimension::D1 | Dimension::Rect);
        let removed = language.has(since(420, 300)) && !language.compatibility_profile;
        match (self.op, self.vendor) {
            (TexOp::Sample, "") if removed && in_es && language.es() => {
                Some(Since::DESKTOP.tolerated())
            }
            _ if removed => None,
            (TexOp::Sample, "EXT")
                if sampler == SamplerType { shadow: true, ..SamplerType::PLAIN } =>
            {
                Some(only(Extension::ShadowSamplers))
            }
            (TexOp::SampleGradients, "ARB") => Some(only(Extension::ShaderTextureLod)),
            (TexOp::SampleGradients | TexOp::SampleLevel, "EXT") if in_es => {
                Some(only(Extension::EsShaderTextureLod))
            }
            (TexOp::SampleGradients, _) | (_, "ARB" | "EXT") => None,
            (TexOp::SampleLevel, _) if language.stage != Stage::Vertex => {
                Some(since(130, NEVER).or(lod))
            }
            _ => Some(if in_es { Since::ALWAYS } else { Since::DESKTOP }),
        }
    }
}

pub(super) fn overloads(
    name: &str,
    first: Option<&Type>,
    language: &Language,
    visit: &mut dyn FnMut(Overload),
) {
    let Some(parts) = parts(name) else { return };
    let Some(since) = parts.since(language) else { return };
    let usual = SamplerType::PLAIN;
    let given = if let Some(&Type::Sampler(sampler)) = first { sampler } else { usual };
    let sampler = parts.named_sampler.unwrap_or(given);
    let mut call =
        TextureCall { op: parts.op, sampler, projected: parts.projected, offsets: parts.offsets };
    // Only desktop GLSL can give a plain lookup in an array of shadow maps an offset.
    let is_desktop_only =
        call.op == TexOp::Sample && call.offsets > 0 && sampler.shadow && sampler.array;
    if !call.exists() || (is_desktop_only && language.es()) {
        call.sampler = usual;
    }
    let result = match call.op {
        TexOp::Size if sampler.dimension == Dimension::Cube => {
            Type::vector(Scalar::Int, call.coordinates() - 1)
        }
        TexOp::Levels => Type::INT,
        TexOp::LevelOfDetail => Type::vector(Scalar::Float, 2),
        TexOp::Gather(_) => Type::vector(sampler.scalar, 4),
        TexOp::Size => Type::vector(Scalar::Int, call.coordinates()),
        _ if sampler.shadow && (parts.named_sampler.is_none() || parts.vendor == "EXT") => {
            Type::FLOAT
        }
        _ => Type::vector(sampler.scalar, 4),
    };
    if parts.named_sampler.is_some_and(|sampler| sampler != call.sampler) {
        return;
    }
    let is_gather = matches!(call.op, TexOp::Gather(_));
    let since = if is_gather && (sampler.shadow || sampler.dimension == Dimension::Rect) {
        Since::GPU_SHADER_5
    } else {
        since
    };
    let mut offer = |call, parameters, since, stage| {
        let signature = Signature { result: result.clone(), parameters, outputs: 0 };
        visit(Overload { callee: Callee::Texture(call), signature, pattern: None, since, stage });
    };
    for width in call.coordinate_widths() {
        let with = |last: Option<Type>| call.parameters(width).into_iter().chain(last).collect();
        offer(
            call,
            with(None),
            since,
            (call.op == TexOp::LevelOfDetail).then_some(Stage::Fragment),
        );
        let biased = TextureCall { op: TexOp::SampleBias, ..call };
        if call.op == TexOp::Sample && biased.exists() {
            offer(biased, with(Some(Type::FLOAT)), since, Some(Stage::Fragment));
        }
        if is_gather && !call.sampler.shadow {
            offer(call, with(Some(Type::INT)), Since::GPU_SHADER_5, None);
        }
    }
}

impl TextureCall {
    pub fn plain(op: TexOp, sampler: SamplerType) -> Self {
        Self { op, sampler, projected: false, offsets: 0 }
    }

    /// Whether GLSL has this combination of function and sampler.
    fn exists(self) -> bool {
        use Dimension::*;
        let SamplerType { dimension, array, shadow, .. } = self.sampler;
        let filtered = !matches!(dimension, Buffer | Multisample);
        let fills_four_lanes = shadow && self.coordinates() >= 3;
        let takes_op = match self.op {
            TexOp::Size => true,
            TexOp::Fetch => !shadow && dimension != Cube,
            TexOp::Levels | TexOp::LevelOfDetail => self.has_levels(),
            TexOp::Gather(_) => matches!(dimension, D2 | Cube | Rect),
            TexOp::Sample => filtered,
            TexOp::SampleGradients => filtered && !self.has_reference_apart(),
            TexOp::SampleBias => self.has_levels() && !(fills_four_lanes && array),
            TexOp::SampleLevel => self.has_levels() && !fills_four_lanes,
        };
        takes_op
            && !(self.projected && (array || dimension == Cube))
            && !(self.offsets > 0 && (dimension == Cube || !filtered))
    }

    fn has_levels(self) -> bool {
        self.sampler.dimension.has_mipmaps()
    }

    /// The number of coordinates, counting an array's layer.
    pub fn coordinates(self) -> u8 {
        self.sampler.dimension.coordinates() + u8::from(self.sampler.array)
    }

    /// The level of detail is the same in every layer, so its query names none.
    pub fn given_coordinates(self) -> u8 {
        self.coordinates() - u8::from(self.sampler.array && self.op == TexOp::LevelOfDetail)
    }

    /// The lane of the coordinate that holds the depth to compare with.
    pub fn comparator_lane(self) -> Option<u8> {
        let compares = self.sampler.shadow && self.op.may_compare();
        (compares && !self.has_reference_apart()).then(|| self.coordinates().max(2))
    }

    /// Whether the depth to compare with is an argument of its own.
    fn has_reference_apart(self) -> bool {
        let is_apart = matches!(self.op, TexOp::Gather(_)) || self.coordinates() == 4;
        self.sampler.shadow && self.op.may_compare() && is_apart
    }

    fn coordinate_widths(self) -> impl Iterator<Item = u8> {
        let least = self.comparator_lane().map_or(self.given_coordinates(), |lane| lane + 1)
            + u8::from(self.projected);
        std::iter::once(least).chain((self.projected && least < 4).then_some(4))
    }

    /// The roles of the arguments after the sampler. `None` stands for the texel offset.
    pub fn roles(self) -> SmallVec<[Option<TexRole>; 4]> {
        use TexRole::*;
        let numbered = self.has_levels() || self.sampler.dimension == Dimension::Multisample;
        let roles: &[TexRole] = match self.op {
            TexOp::Size if self.has_levels() => &[Lod],
            TexOp::Size | TexOp::Levels => &[],
            _ if self.has_reference_apart() => &[Coord, Comparator],
            TexOp::Fetch | TexOp::SampleLevel if numbered => &[Coord, Lod],
            TexOp::SampleGradients => &[Coord, Ddx, Ddy],
            _ => &[Coord],
        };
        let bias = (self.op == TexOp::SampleBias).then_some(Some(Bias));
        roles
            .iter()
            .copied()
            .map(Some)
            .chain((self.offsets > 0).then_some(None))
            .chain(bias)
            .collect()
    }

    /// The types of the parameters. The caller adds the bias.
    fn parameters(self, coordinate_width: u8) -> SmallVec<[Type; 4]> {
        let scalar =
            if matches!(self.op, TexOp::Fetch | TexOp::Size) { Scalar::Int } else { Scalar::Float };
        let axes = self.sampler.dimension.coordinates();
        let mut parameters = smallvec![Type::Sampler(self.sampler)];
        parameters.extend(self.roles().iter().map(|role| match role {
            Some(TexRole::Coord) => Type::vector(scalar, coordinate_width),
            Some(TexRole::Ddx | TexRole::Ddy) => Type::vector(scalar, axes),
            Some(_) => Type::vector(scalar, 1),
            None if self.offsets > 1 => Type::array(Type::vector(Scalar::Int, axes), Some(4)),
            None => Type::vector(Scalar::Int, axes),
        }));
        parameters
    }

    /// Emits the lookup. `arguments` are the vectors of those after the sampler.
    pub fn emit(self, b: &mut Builder, sampler: Src, arguments: &[Src], result: &Type) -> Src {
        if self.offsets > 1 {
            // Each texel is the one that a gather at its offset gives last.
            let (shared, offsets) = arguments.split_at(arguments.len() - 4);
            let single = Self { offsets: 1, ..self };
            let texels = Vec::from_iter(offsets.iter().map(|&offset| {
                single.emit(b, sampler, &[shared, &[offset]].concat(), result).lane(3)
            }));
            return b.vector(&texels);
        }
        let mut tex = Tex::new(self.op, self.sampler);
        let mut sources: SmallVec<[_; 6]> = smallvec![(TexRole::Deref, sampler)];
        for (role, &argument) in self.roles().into_iter().zip(arguments) {
            match role {
                Some(TexRole::Coord) => {
                    let given = |lane: u8| lane.min(self.given_coordinates() - 1);
                    sources
                        .push((TexRole::Coord, argument.pick((0..self.coordinates()).map(given))));
                    sources.extend(
                        self.comparator_lane()
                            .map(|lane| (TexRole::Comparator, argument.lane(lane))),
                    );
                    sources.extend(
                        self.projected
                            .then(|| (TexRole::Projector, argument.lane(argument.width() - 1))),
                    );
                }
                Some(role) => sources.push((role, argument)),
                None if matches!(self.op, TexOp::Gather(_)) && !is_immediate(b, argument) => {
                    sources[1].1 = self.moved(b, sampler, sources[1].1, argument);
                }
                None => (0..argument.width()).for_each(|lane| {
                    let offset = b.shader.constant_lane(argument, lane).unwrap_or(0);
                    tex.texel_offset[usize::from(lane)] = offset as i8;
                }),
            }
        }
        let has_level = sources.iter().any(|&(role, _)| role == TexRole::Lod);
        if matches!(self.op, TexOp::Fetch | TexOp::Size) && !has_level {
            sources.push((TexRole::Lod, b.int(0)));
        }
        let (scalar, width) =
            result.shape().map_or((Scalar::Float, 4), |shape| (shape.scalar, shape.rows));
        b.tex(tex, &sources, scalar, width)
    }

    /// A gather's coordinate, moved by a number of texels.
    fn moved(self, b: &mut Builder, sampler: Src, coordinate: Src, offset: Src) -> Src {
        let mut distance = b.alu(AluOp::I2f, &[offset]);
        if self.has_levels() {
            let (ty, level) = (Type::vector(Scalar::Int, self.coordinates()), b.int(0));
            let size = Self::plain(TexOp::Size, self.sampler).emit(b, sampler, &[level], &ty);
            let size = b.alu(AluOp::I2f, &[size.pick(0..2)]);
            distance = b.alu(AluOp::Fdiv, &[distance, size]);
        }
        let moved = b.alu(AluOp::Fadd, &[coordinate.pick(0..2), distance]);
        if self.sampler.array {
            b.vector(&[moved.lane(0), moved.lane(1), coordinate.lane(2)])
        } else {
            moved
        }
    }
}

/// Whether an offset fits in the instruction. A gather may also have a larger or a run-time one.
fn is_immediate(b: &Builder, offset: Src) -> bool {
    let fits = |bits: u32| TEXEL_OFFSETS.contains(&(bits as i32));
    (0..offset.width()).all(|lane| b.shader.constant_lane(offset, lane).is_some_and(fits))
}
