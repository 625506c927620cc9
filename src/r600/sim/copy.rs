//! A geometry shader's output ring, and the copy shader that empties it.

use backend::DecodeError;
use base::machine::{
    Binding, Fault, Group, Invocation, Layout, Location, Scalar, Slots, Thread, Vec4,
};
use nir::mask_lanes;
use view::IntoTree;

use super::wavefront::Wavefront;
use super::world::state;
use crate::isa::{Binary, Chip};

/// The copy shader follows the geometry shader in the same words.
pub struct CopyShader {
    pub binary: Result<Binary, DecodeError>,
    /// The copy shader reads the ring as a geometry shader reads its first vertex, with location n
    /// in slot n.
    pub layout: Layout,
}

impl CopyShader {
    pub fn find(chip: Chip, dwords: &[u32], geometry: &Layout) -> Option<Self> {
        let start = *geometry.state.get(state::COPY_START)? as usize;
        let slots = 0..geometry.state.get(state::RING_VERTEX).map_or(0, |&size| size.min(256));
        let bind = |slot: u32, lane| Binding {
            location: Location(slot as u16),
            component: lane,
            slot,
            lane,
            scalar: Scalar::Float,
        };
        let registers = geometry.state.get(state::COPY_REGISTERS);
        let layout = Layout {
            inputs: slots.flat_map(|slot| (0..4).map(move |lane| bind(slot, lane))).collect(),
            outputs: geometry.outputs.clone(),
            state: registers.map(|&count| (state::REGISTERS.into(), count)).into_iter().into_map(),
            ..Layout::default()
        };
        Some(Self { binary: Binary::decode(chip, dwords.get(start..).unwrap_or_default()), layout })
    }
}

/// One lane's part of the ring. Only the vertex being made is kept.
#[derive(Clone, Default)]
pub struct OutputRing {
    /// The vec4 at which that vertex starts.
    start: u32,
    vertex: Slots,
}

impl OutputRing {
    pub fn write(&mut self, size: u32, address: u32, mask: u8, value: Vec4) {
        let slot = address.wrapping_sub(self.start);
        if slot >= size.min(256) {
            return;
        }
        for lane in mask_lanes(mask).map(usize::from) {
            self.vertex[Location(slot as u16)][lane] = value[lane];
        }
    }

    /// Takes the finished vertex, which has slot n at location n.
    pub fn emit(&mut self, size: u32) -> Slots {
        self.start = self.start.wrapping_add(size);
        std::mem::take(&mut self.vertex)
    }
}

/// What the copy shader exports for one vertex.
pub fn run(copy: &mut Wavefront, vertex: Slots) -> Result<Slots, Fault> {
    let mut group =
        Group { threads: vec![Thread::default()], vertices: vec![vertex], ..Group::default() };
    copy.restart(1);
    copy.resume(&mut group)?;
    Ok(std::mem::take(&mut group.threads[0].outputs))
}
