//! What a fetch does with its operands: it reads memory, or asks for a sample or a derivative.

use base::machine::{
    Axis, Dimension, Fault, Lane, POISON, SampleKind, SampleRequest, SamplerType, Scalar, Slots,
    State, Vec4, float_lane,
};

use super::alu::modify;
use super::world::{RING_RESOURCE, World};
use crate::isa::fields::{export, fetch, scratch, texture, vertex};
use crate::isa::{Chip, FIRST_TEXTURE, FetchOp, Word};

/// The multisample map of a surface that is not compressed: sample n is stored at n.
const IDENTITY_SAMPLE_MAP: u32 = 0x7654_3210;

/// What one lane's fetches keep between instructions.
#[derive(Clone, Default)]
pub struct FetchUnit {
    pub gradients: [Vec4; 2],
    scratch: Vec<Vec4>,
}

impl FetchUnit {
    pub fn reset(&mut self) {
        self.gradients = [POISON; 2];
        self.scratch.clear();
    }

    /// Writes scratch memory. A write beyond the lane's `size` vec4s is dropped.
    pub fn write_scratch(&mut self, size: u32, address: u32, mask: u8, value: Vec4) {
        if address >= size.min(export::UNBOUNDED + 1) {
            return;
        }
        let address = address as usize;
        self.scratch.resize(self.scratch.len().max(address + 1), POISON);
        for channel in (0..4).filter(|channel| mask >> channel & 1 != 0) {
            self.scratch[address][channel] = value[channel];
        }
    }

    /// Runs a fetch. Returns its four components as `Answered`, or else the sample or derivative
    /// that the thread must wait for. The source selectors have already been applied to `source`.
    pub fn run(
        &mut self,
        (world, vertices): (&World, &[Slots]),
        site: u32,
        (op, word): (FetchOp, Word),
        source: Vec4,
    ) -> Result<State, Fault> {
        let index = || source[0].ok_or(Fault::PoisonAddress { at: site });
        let resource = word.get(fetch::RESOURCE);
        Ok(State::Answered(match op {
            FetchOp::ReadScratch => {
                let offset = if word.has(scratch::INDEXED) { index()? } else { 0 };
                let address = word.get(scratch::ARRAY_BASE).wrapping_add(offset);
                self.scratch.get(address as usize).copied().unwrap_or(POISON)
            }
            FetchOp::Vertex if resource == RING_RESOURCE => {
                let first = index()?.wrapping_add(word.get(vertex::OFFSET) / 4);
                [0, 1, 2, 3].map(|lane| world.ring(vertices, first.wrapping_add(lane)))
            }
            FetchOp::Vertex if resource < FIRST_TEXTURE => {
                let first = index()?.wrapping_mul(4).wrapping_add(word.get(vertex::OFFSET) / 4);
                [0, 1, 2, 3].map(|lane| world.constant(resource, first.wrapping_add(lane)))
            }
            FetchOp::SetGradientsH | FetchOp::SetGradientsV => {
                self.gradients[usize::from(op == FetchOp::SetGradientsV)] = source;
                POISON
            }
            FetchOp::GradientsH | FetchOp::GradientsV => {
                let axis = if op == FetchOp::GradientsH { Axis::X } else { Axis::Y };
                let low = source.map(|lane| modify(lane, false, true));
                return Ok(State::Derivative { site, axis, high: source, low });
            }
            FetchOp::Load if word.has(texture::INST_MOD) => [Some(IDENTITY_SAMPLE_MAP); 4],
            _ => {
                let request = self.request(world, op, word, source).ok_or_else(|| {
                    let what = format!("{} on resource {resource} is not simulated", op.name());
                    Fault::Illegal { at: site, what }
                })?;
                return Ok(State::Sample { site, request });
            }
        }))
    }

    fn request(
        &self,
        world: &World,
        op: FetchOp,
        word: Word,
        source: Vec4,
    ) -> Option<SampleRequest> {
        use FetchOp::*;
        let sampler = word.get(fetch::RESOURCE).checked_sub(FIRST_TEXTURE)?;
        let ty = world.interface.uniforms.samplers.get(sampler as usize)?.ty;
        let [x, _, z, w] = source;
        let kind = match op {
            Sample | Compare => SampleKind::Implicit { bias: Some(0) },
            SampleBias | CompareBias => SampleKind::Implicit { bias: w },
            SampleLevel | CompareLevel => SampleKind::Level(w),
            SampleLevelZero | CompareLevelZero => SampleKind::Level(Some(0)),
            SampleGradients | CompareGradients => {
                // A cube face spans one unit of its coordinates, but two of a direction.
                let scale = if ty.dimension == Dimension::Cube { 2.0 } else { 1.0 };
                let [ddx, ddy] = self
                    .gradients
                    .map(|gradient| gradient.map(|lane| float_lane(f32::from_bits(lane?) * scale)));
                SampleKind::Gradients { ddx, ddy }
            }
            Gather | GatherCompare => SampleKind::Gather {
                component: word.get(texture::INST_MOD) as u8,
                order: gather_order(world.chip),
                is_unshifted: ty.scalar != Scalar::Float,
            },
            Level => SampleKind::LevelOfDetail { is_swapped: true },
            Load => SampleKind::Fetch { level: w },
            Vertex => SampleKind::Fetch { level: Some(0) },
            Size => SampleKind::Size { level: x },
            BufferSize => SampleKind::Size { level: Some(0) },
            _ => return None,
        };
        let reference = match op {
            Compare | CompareLevelZero | CompareGradients | GatherCompare => Some(w),
            CompareLevel | CompareBias => Some(z),
            _ => None,
        };
        let filters = !matches!(kind, SampleKind::Fetch { .. } | SampleKind::Size { .. });
        let is_set_up = word.get(texture::SAMPLER) == sampler
            && texture::NORMALIZED.map(|field| word.has(field)) == normalized_axes(ty);
        let coordinate = if filters && !is_set_up { POISON } else { coordinate(ty, source) };
        let offset = |field| if filters { word.signed(field) / 2 } else { 0 };
        let texel_offset = texture::OFFSETS.map(offset);
        Some(SampleRequest { sampler, kind, coordinate, reference, texel_offset })
    }
}

/// For each channel of a gather, the lane of `textureGather` that it holds.
pub fn gather_order(chip: Chip) -> [u8; 4] {
    if chip.rotates_gathers { [2, 0, 1, 3] } else { [0, 1, 2, 3] }
}

/// Which coordinates of a sample run from 0 to 1.
pub fn normalized_axes(ty: SamplerType) -> [bool; 4] {
    let is_scaled = ty.dimension != Dimension::Rect;
    [is_scaled, is_scaled, !ty.array && ty.dimension != Dimension::Cube, true]
}

/// Rearranges the hardware's coordinates into GLSL's order.
fn coordinate(ty: SamplerType, source @ [x, _, z, _]: Vec4) -> Vec4 {
    match ty.dimension {
        Dimension::Cube => direction(source).unwrap_or(POISON),
        Dimension::D1 if ty.array => [x, z, None, None],
        dimension => {
            let count = usize::from(dimension.coordinates()) + usize::from(ty.array);
            std::array::from_fn(|lane| if lane < count { source[lane] } else { None })
        }
    }
}

/// The direction and layer that a place on a cube face stands for.
fn direction([s, t, face, _]: Vec4) -> Option<Vec4> {
    let centred = |lane: Lane| Some(2.0 * (f32::from_bits(lane?) - 1.5));
    let (s, t, face) = (centred(s)?, centred(t)?, f32::from_bits(face?) as u32);
    let [x, y, z] = match face % 8 {
        0 => [1.0, -t, -s],
        1 => [-1.0, -t, s],
        2 => [s, 1.0, t],
        3 => [s, -1.0, -t],
        4 => [s, -t, 1.0],
        5 => [-s, -t, -1.0],
        _ => return None,
    };
    Some([x, y, z, (face / 8) as f32].map(float_lane))
}
