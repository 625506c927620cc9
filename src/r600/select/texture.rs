//! Selects texture instructions and derivatives, and arranges their coordinates for the fetch unit.

use base::machine::{Axis, Dimension, Scalar};
use base::source::{Failure, Stage};
use nir::{Src, Tex, TexOp, TexRole};

use super::{Lanes, Selector};
use crate::ir::{Fetch, Source, Vector};
use crate::isa::{FIRST_TEXTURE, FetchOp, Opcode};
use crate::sim::fetch::{gather_order, normalized_axes};

const SAMPLERS: u32 = 18;

type Components = [Option<Source>; 4];

/// How a sample finds its level.
#[derive(Clone, Copy)]
enum Level {
    Implicit,
    Zero,
    Bias(Source),
    Explicit(Source),
    Gradients([Components; 2]),
}

impl Selector<'_> {
    fn components(&self, src: Option<Src>) -> Components {
        [0, 1, 2, 3]
            .map(|lane| src.filter(|src| lane < src.width()).map(|src| self.lane(src, lane)))
    }

    fn new_fetch(&mut self, op: FetchOp, resource: u32, source: Components) -> Fetch {
        let source = self.gather(source);
        Fetch { resource, ..Fetch::new(op, source, self.new_origin()) }
    }

    pub(super) fn derivative(&mut self, axis: Axis, inst: &nir::Inst) -> Lanes {
        self.differentiate(axis, self.components(Some(inst.srcs[0])), inst.width)
    }

    fn differentiate(&mut self, axis: Axis, source: Components, width: u8) -> Lanes {
        let op = if axis == Axis::X { FetchOp::GradientsH } else { FetchOp::GradientsV };
        let fetch = self.new_fetch(op, FIRST_TEXTURE, source);
        self.emit_fetch(Fetch { modifier: 1, ..fetch }, 0, width)
    }

    pub(super) fn texture(&mut self, tex: Tex, inst: &nir::Inst) -> Result<Lanes, Failure> {
        let scalar = |role| self.components(tex.source(&inst.srcs, role))[0];
        let Some(offset) = scalar(TexRole::SamplerOffset).map_or(Some(0), Source::known_bits)
        else {
            let message = "an array of samplers is indexed at run time";
            return Err(self.refuse(message, "index it with a constant, or use an array texture"));
        };
        let sampler = tex.sampler.saturating_add(offset);
        if sampler >= SAMPLERS {
            let message = format!("the program has more than the chip's {SAMPLERS} samplers");
            return Err(self.refuse(message, "merge some textures into an array texture"));
        }
        let (resource, level) =
            (FIRST_TEXTURE + sampler, scalar(TexRole::Lod).unwrap_or(Source::ZERO));
        let fetch = match tex.op {
            TexOp::Size if tex.ty.dimension == Dimension::Cube && tex.ty.array => {
                let message = "the layers of a cube map array cannot be counted with `--like-mesa`";
                return Err(self.refuse(message, "pass the size in a uniform"));
            }
            TexOp::Size => self.size(tex, resource, level),
            TexOp::Levels => {
                let fetch = self.size(tex, resource, Source::ZERO);
                return Ok(self.emit_fetch(fetch, 3, 1));
            }
            TexOp::Gather(_) | TexOp::LevelOfDetail => {
                let fetch = self.sample(tex, inst, resource);
                let (order, lanes) = match tex.op {
                    TexOp::LevelOfDetail => ([1, 0, 2, 3], 2),
                    _ => (gather_order(self.program.chip), 4),
                };
                let (answer, mut result) = (self.emit_fetch(fetch, 0, lanes), [Source::ZERO; 4]);
                order
                    .into_iter()
                    .zip(answer)
                    .for_each(|(lane, value)| result[usize::from(lane)] = value);
                return Ok(result);
            }
            TexOp::Fetch => self.texel(tex, inst, resource, level),
            _ => self.sample(tex, inst, resource),
        };
        Ok(self.emit_fetch(fetch, 0, inst.width))
    }

    fn size(&mut self, tex: Tex, resource: u32, level: Source) -> Fetch {
        match tex.ty.dimension {
            Dimension::Buffer => self.new_fetch(FetchOp::BufferSize, resource, [None; 4]),
            _ => self.new_fetch(FetchOp::Size, resource, [Some(level); 4]),
        }
    }

    /// The coordinates, with any layer in z.
    fn coordinates(&self, tex: Tex, inst: &nir::Inst) -> Components {
        let mut source = self.components(tex.source(&inst.srcs, TexRole::Coord));
        if tex.ty.array && tex.ty.dimension == Dimension::D1 {
            source.swap(1, 2);
        }
        source
    }

    fn texel(&mut self, tex: Tex, inst: &nir::Inst, resource: u32, level: Source) -> Fetch {
        let mut source = self.coordinates(tex, inst);
        if tex.ty.dimension == Dimension::Buffer {
            return self.new_fetch(FetchOp::Vertex, resource, source);
        }
        for (coordinate, offset) in source.iter_mut().zip(tex.texel_offset) {
            if offset != 0
                && let Some(coordinate) = coordinate
            {
                *coordinate =
                    self.emit(Opcode::AddInt, &[*coordinate, Source::bits(offset as u32)]);
            }
        }
        source[3] = Some(level);
        if tex.ty.dimension == Dimension::Multisample {
            let map = Fetch { modifier: 1, ..self.new_fetch(FetchOp::Load, resource, source) };
            let [map, ..] = self.emit_fetch(map, 0, 1);
            let nibble = self.emit(Opcode::LshlInt, &[level, Source::bits(2)]);
            source[3] = Some(self.emit(Opcode::BfeUint, &[map, nibble, Source::bits(4)]));
        }
        self.new_fetch(FetchOp::Load, resource, source)
    }

    fn level(&self, tex: Tex, inst: &nir::Inst) -> Level {
        let vector = |role| self.components(tex.source(&inst.srcs, role));
        let is_zero = |source: Source| source.known_bits() == Some(0);
        match (vector(TexRole::Lod)[0], vector(TexRole::Bias)[0]) {
            _ if matches!(tex.op, TexOp::Gather(_)) => Level::Implicit,
            _ if tex.op == TexOp::SampleGradients => {
                Level::Gradients([vector(TexRole::Ddx), vector(TexRole::Ddy)])
            }
            (Some(level), _) if is_zero(level) => Level::Zero,
            (Some(level), _) => Level::Explicit(level),
            _ if self.shader.stage() != Stage::Fragment => Level::Zero,
            (_, Some(bias)) if !is_zero(bias) => Level::Bias(bias),
            _ => Level::Implicit,
        }
    }

    fn sample(&mut self, tex: Tex, inst: &nir::Inst, resource: u32) -> Fetch {
        let (mut source, mut level) = (self.coordinates(tex, inst), self.level(tex, inst));
        let reference = self.components(tex.source(&inst.srcs, TexRole::Comparator))[0];
        let is_cube = tex.ty.dimension == Dimension::Cube;
        if matches!(level, Level::Zero) && self.shader.interface.is_like_mesa() {
            level = Level::Explicit(Source::ZERO);
        }
        if reference.is_some() && (is_cube || tex.ty.array) {
            level = self.as_gradients(tex, resource, source, level);
        }
        if tex.ty.array
            && let Some(layer) = &mut source[2 + usize::from(is_cube)]
        {
            *layer = self.emit(Opcode::Rndne, &[*layer]);
        }
        if is_cube && let Some(direction) = tex.source(&inst.srcs, TexRole::Coord) {
            source = self.cube_face(direction, source[3], &mut level);
        }
        if matches!(tex.op, TexOp::Gather(_)) && tex.ty.scalar != Scalar::Float {
            self.step_back_half_a_texel(tex, resource, &mut source);
        }
        let modifier = if let TexOp::Gather(component) = tex.op { component } else { 0 };
        let ops = match level {
            _ if tex.op == TexOp::LevelOfDetail => [FetchOp::Level; 2],
            _ if matches!(tex.op, TexOp::Gather(_)) => [FetchOp::Gather, FetchOp::GatherCompare],
            Level::Implicit => [FetchOp::Sample, FetchOp::Compare],
            Level::Zero => [FetchOp::SampleLevelZero, FetchOp::CompareLevelZero],
            Level::Bias(_) => [FetchOp::SampleBias, FetchOp::CompareBias],
            Level::Explicit(_) => [FetchOp::SampleLevel, FetchOp::CompareLevel],
            Level::Gradients(_) => [FetchOp::SampleGradients, FetchOp::CompareGradients],
        };
        source[3] = reference;
        let mut gradients = [Vector::MASKED; 2];
        match level {
            Level::Bias(level) | Level::Explicit(level) => {
                (source[2], source[3]) = (reference.or(source[2]), Some(level));
            }
            Level::Gradients(axes) => gradients = axes.map(|axis| self.gather(axis)),
            _ => {}
        }
        let mut fetch = self.new_fetch(ops[usize::from(reference.is_some())], resource, source);
        fetch.sources[1..].copy_from_slice(&gradients);
        Fetch {
            texel_offset: tex.texel_offset,
            normalized: normalized_axes(tex.ty),
            modifier,
            ..fetch
        }
    }

    /// The chip gathers integers from half a texel further on than floats.
    fn step_back_half_a_texel(&mut self, tex: Tex, resource: u32, source: &mut Components) {
        let size = (tex.ty.dimension != Dimension::Rect).then(|| {
            let size = self.size(tex, resource, Source::ZERO);
            self.emit_fetch(size, 0, 2)
        });
        for (axis, coordinate) in source.iter_mut().flatten().take(2).enumerate() {
            let texel = size.map_or(Source::float(1.0), |size| {
                let size = self.emit(Opcode::IntToFlt, &[size[axis]]);
                self.emit(Opcode::RecipIeee, &[size])
            });
            *coordinate = self.emit(Opcode::MulAddIeee, &[texel, Source::float(-0.5), *coordinate]);
        }
    }

    /// Replaces a level or a bias with gradients that select the same level. This is needed when a
    /// comparison reference and a layer or cube face leave no channel free.
    fn as_gradients(&mut self, tex: Tex, resource: u32, source: Components, level: Level) -> Level {
        let (Level::Bias(exponent) | Level::Explicit(exponent)) = level else { return level };
        let (scale, width) =
            (self.emit(Opcode::ExpIeee, &[exponent]), tex.ty.dimension.coordinates());
        let on_axes =
            |lanes: Lanes| [0, 1, 2, 3].map(|it| (it < width).then_some(lanes[usize::from(it)]));
        let unit = if let Level::Bias(_) = level {
            let source = on_axes(source.map(|it| it.unwrap_or(Source::ZERO)));
            [Axis::X, Axis::Y].map(|axis| on_axes(self.differentiate(axis, source, width)))
        } else {
            let size = self.size(tex, resource, Source::ZERO);
            let [size, ..] = self.emit_fetch(size, 0, 1);
            let size = self.emit(Opcode::IntToFlt, &[size]);
            let texel = self.emit(Opcode::RecipIeee, &[size]);
            [on_axes([texel, Source::ZERO, Source::ZERO, Source::ZERO]), on_axes([Source::ZERO; 4])]
        };
        Level::Gradients(unit.map(|axis| self.scaled(axis, scale)))
    }

    fn scaled(&mut self, vector: Components, factor: Source) -> Components {
        vector.map(|component| match component? {
            Source::ZERO => component,
            component => Some(self.emit(Opcode::MulIeee, &[component, factor])),
        })
    }

    /// Projects a direction onto a cube face, which spans 1 to 2 in s and t. Gradients are scaled
    /// to match.
    fn cube_face(
        &mut self,
        direction: Src,
        layer: Option<Source>,
        level: &mut Level,
    ) -> Components {
        let [t, s, major, face] = self.cube(direction);
        let scale = self.emit(Opcode::RecipIeee, &[major.magnitude()]);
        let [s, t] =
            [s, t].map(|it| self.emit(Opcode::MulAddIeee, &[it, scale, Source::float(1.5)]));
        if let Level::Gradients(axes) = level {
            *axes = axes.map(|axis| self.scaled(axis, scale));
        }
        // The face shares a number with the layer, so a negative layer would change it.
        let layer = layer.map(|it| self.emit(Opcode::MaxDx10, &[it, Source::ZERO]));
        let face =
            layer.map_or(face, |it| self.emit(Opcode::MulAddIeee, &[it, Source::float(8.0), face]));
        [Some(s), Some(t), Some(face), None]
    }
}
