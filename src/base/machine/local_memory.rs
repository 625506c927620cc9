//! The local memory through which Evergreen and Cayman pass patches from stage to stage.
//!
//! The simulator runs one stage at a time, so the memory is a view of a [`Group`]: an address names
//! a scalar of some vertex or of the patch. The driver chooses the sizes and base addresses, and a
//! shader learns them only at run time. The ones chosen here all differ from each other, so that a
//! wrong address calculation gives a wrong result.

use super::{Domain, Group, Interface, Lane, Location, Slots, SystemValue, Vec4, varying};
use crate::source::Stage;

/// What the driver and the hardware tell a shader about the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PatchParameter {
    /// The four lanes are the bytes in an input patch, the bytes in an input vertex, the number of
    /// input vertices and the number of output vertices.
    InputLayout,
    /// The four lanes are the bytes in an output patch, the bytes in an output vertex, the address
    /// of patch 0's vertices and the address of its per-patch data.
    OutputLayout,
    /// The patch's number in its group. A vertex shader gets the vertex's number instead.
    Number,
    /// The address of the group's tessellation factors.
    FactorBase,
}

pub const SLOT_BYTES: u32 = 16;
/// The most slots that a shader's own varyings, or its `patch` variables, may take.
pub const GENERIC_SLOTS: u32 = 128;

/// The runs of locations that a vertex holds in memory, in order, each as its first location and
/// its length.
const VERTEX_RUNS: &[(Location, u32)] = &[
    (varying::POSITION, 1),
    (varying::POINT_SIZE, 1),
    (varying::CLIP_DISTANCE, 2),
    (varying::COLOR, 2),
    (varying::BACK_COLOR, 2),
    (varying::CLIP_VERTEX, 1),
    (varying::GENERIC, GENERIC_SLOTS),
    (varying::FOG_COORD, 9),
];
const PATCH_RUNS: &[(Location, u32)] =
    &[(varying::TESS_LEVEL_OUTER, 2), (varying::PATCH, GENERIC_SLOTS)];

const MAX_VERTICES: u32 = 32;
const PATCH_NUMBER: u32 = 2;
const INPUT_VERTEX: u32 = 150 * SLOT_BYTES;
const INPUT_PATCH: u32 = MAX_VERTICES * INPUT_VERTEX;
const OUTPUT_VERTEX: u32 = 151 * SLOT_BYTES;
const OUTPUT_PATCH: u32 = (MAX_VERTICES + 1) * OUTPUT_VERTEX;
const OUTPUT_BASE: u32 = (PATCH_NUMBER + 1) * INPUT_PATCH;
const FACTOR_BASE: u32 = 1024;

fn slot_in(runs: &[(Location, u32)], location: Location) -> Option<u32> {
    let mut slot = 0;
    for &(first, count) in runs {
        if (first..first.plus(count)).contains(&location) {
            return Some(slot + u32::from(location.0 - first.0));
        }
        slot += count;
    }
    None
}

fn location_in(runs: &[(Location, u32)], mut slot: u32) -> Option<Location> {
    for &(first, count) in runs {
        if slot < count {
            return Some(first.plus(slot));
        }
        slot -= count;
    }
    None
}

/// The slot of a varying within its vertex or patch. It depends on the location alone, so stages
/// agree on it without being linked.
pub fn slot_of(location: Location) -> Option<u32> {
    slot_in(VERTEX_RUNS, location).or(slot_in(PATCH_RUNS, location))
}

/// The tessellation levels that the tessellator reads, in the order of the factor buffer.
pub fn factors(interface: &Interface) -> &'static [(Location, u8)] {
    use varying::{TESS_LEVEL_INNER as INNER, TESS_LEVEL_OUTER as OUTER};
    match interface.tessellation.domain {
        Some(Domain::Isolines) => &[(OUTER, 1), (OUTER, 0)],
        Some(Domain::Triangles) | None => &[(OUTER, 0), (OUTER, 1), (OUTER, 2), (INNER, 0)],
        Some(Domain::Quads) => {
            &[(OUTER, 0), (OUTER, 1), (OUTER, 2), (OUTER, 3), (INNER, 0), (INNER, 1)]
        }
    }
}

/// The position in [`factors`] that an address in the factor buffer stands for.
pub fn factor_at(interface: &Interface, address: u32) -> Option<usize> {
    let count = factors(interface).len() as u32;
    let offset = address.checked_sub(FACTOR_BASE + PATCH_NUMBER * 4 * count)?;
    (offset % 4 == 0 && offset / 4 < count).then_some(offset as usize / 4)
}

/// Stores one tessellation level. An address outside this patch's factors is ignored.
pub fn write_factor(interface: &Interface, group: &mut Group, address: u32, value: Lane) {
    if let Some(position) = factor_at(interface, address) {
        let (location, component) = factors(interface)[position];
        group.patch[location][usize::from(component)] = value;
    }
}

/// The value that a thread reads for one patch parameter.
pub fn parameter(
    which: PatchParameter,
    interface: &Interface,
    group: &Group,
    thread: usize,
) -> Vec4 {
    let input_vertices =
        group.threads[thread].system_values[SystemValue::PatchVerticesIn as usize][0];
    let scalar = |value| [Some(value), None, None, None];
    match (which, interface.stage) {
        (PatchParameter::InputLayout, Stage::TessEval) => [None, None, None, input_vertices],
        (PatchParameter::InputLayout, _) => [
            Some(INPUT_PATCH),
            Some(INPUT_VERTEX),
            input_vertices,
            Some(interface.tessellation.vertices),
        ],
        (PatchParameter::OutputLayout, _) => {
            let patch_data = OUTPUT_BASE + MAX_VERTICES * OUTPUT_VERTEX;
            [OUTPUT_PATCH, OUTPUT_VERTEX, OUTPUT_BASE, patch_data].map(Some)
        }
        (PatchParameter::Number, Stage::Vertex) => scalar(thread as u32),
        (PatchParameter::Number, _) => scalar(PATCH_NUMBER),
        (PatchParameter::FactorBase, _) => scalar(FACTOR_BASE),
    }
}

/// The scalar at a byte address, if it belongs to this group.
pub fn scalar_at(stage: Stage, group: &mut Group, address: u32) -> Option<&mut Lane> {
    let split = |offset: u32, size: u32| ((offset / size) as usize, offset % size);
    let output = address.checked_sub(OUTPUT_BASE + PATCH_NUMBER * OUTPUT_PATCH);
    let (slots, offset, runs): (&mut Slots, _, _) = match (stage, output) {
        (Stage::Vertex, _) => {
            let (vertex, offset) = split(address, INPUT_VERTEX);
            (&mut group.threads.get_mut(vertex)?.outputs, offset, VERTEX_RUNS)
        }
        (Stage::TessControl, None) => {
            let in_patch = address.checked_sub(PATCH_NUMBER * INPUT_PATCH)?;
            let (vertex, offset) = split(in_patch, INPUT_VERTEX);
            (group.vertices.get_mut(vertex)?, offset, VERTEX_RUNS)
        }
        _ => match split(output?, OUTPUT_VERTEX) {
            (vertex, offset) if vertex == MAX_VERTICES as usize => {
                (&mut group.patch, offset, PATCH_RUNS)
            }
            (vertex, offset) if stage == Stage::TessControl => {
                (&mut group.threads.get_mut(vertex)?.outputs, offset, VERTEX_RUNS)
            }
            (vertex, offset) => (group.vertices.get_mut(vertex)?, offset, VERTEX_RUNS),
        },
    };
    if offset % 4 != 0 {
        return None;
    }
    let location = location_in(runs, offset / SLOT_BYTES)?;
    Some(&mut slots[location][(offset % SLOT_BYTES / 4) as usize])
}
