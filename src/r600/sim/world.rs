//! A program's environment: constant buffers, preloaded registers, parameters and export targets.

use std::cell::Cell;

use base::machine::local_memory::{self, PatchParameter};
use base::machine::{
    Binding, Environment, Group, Interface, Interpolation, Lane, Layout, Location, Slots,
    SystemValue, Thread, Vec4, float_lane, varying,
};
use base::source::Stage;

use super::alu::barycentrics;
use crate::isa::{Chip, PARAMETERS};

/// The keys of [`Layout::state`].
pub mod state {
    use base::machine::Interpolation;

    pub const REGISTERS: &str = "gprs";
    pub const STACK: &str = "stack";
    /// The size of each lane's scratch memory, in vec4s.
    pub const SCRATCH: &str = "scratch";
    /// The pair of channels that holds (I, J) for each mode: 0 for R0.xy, 1 for R0.zw, 2 for R1.xy.
    /// They are in the order in which the rasteriser fills the registers. A log's further pairs,
    /// for `sample`, have these keys with a number after them.
    pub const PAIRS: [(&str, Interpolation); 4] = [
        ("perspective_ij", Interpolation::Smooth),
        ("perspective_centroid_ij", Interpolation::Centroid),
        ("linear_ij", Interpolation::NoPerspective),
        ("linear_centroid_ij", Interpolation::NoPerspectiveCentroid),
    ];
    /// This is 1 if the shader can discard a fragment.
    pub const DISCARDS: &str = "discards";
    /// The stack elements that a loop takes on the chips that the stack is sized for, if not 4.
    pub const LOOP_ELEMENTS: &str = "stack_loop_elements";
    pub const POSITION_REGISTER: &str = "position_gpr";
    pub const FACE_REGISTER: &str = "face_gpr";
    /// The parameter that the rasteriser replaces by the point sprite's coordinates.
    pub const POINT_PARAMETER: &str = "point_coord_param";
    /// The size in vec4s of each vertex that the stage writes to a ring.
    pub const RING_VERTEX: &str = "ring_vertex_vec4";
    /// The dword at which a geometry shader's copy shader starts, and the registers that it needs.
    pub const COPY_START: &str = "copy_shader_start";
    pub const COPY_REGISTERS: &str = "copy_shader_gprs";
}

/// The buffer, and the first of the eight scalars, that say how patches lie in local memory.
pub const LAYOUT_CONSTANTS: (u8, u32) = (15, 64);
/// Mesa keeps those scalars at the start of this buffer, which only a fetch can read.
pub const LAYOUT_RESOURCE: u32 = 16;
/// A geometry shader's inputs, addressed in dwords.
pub const RING_RESOURCE: u32 = 17;
/// The stride in dwords between the vertices of that ring. The first vertex does not start at 0, so
/// that code which drops the offset gets a wrong result.
const RING_STRIDE: u32 = 1024;

/// What the channels of R0, and then of R1, hold in every shader of a stage.
pub fn fixed_preloads(stage: Stage) -> &'static [Preload] {
    use Preload::{Patch, System, TessCoord, VertexOffset};
    const PRIMITIVE: Preload = System(SystemValue::PrimitiveId);
    const INVOCATION: Preload = System(SystemValue::InvocationId);
    const NUMBER: Preload = Patch(PatchParameter::Number);
    match stage {
        Stage::Vertex => {
            &[System(SystemValue::VertexId), NUMBER, PRIMITIVE, System(SystemValue::InstanceId)]
        }
        Stage::TessControl => &[PRIMITIVE, NUMBER, INVOCATION, Patch(PatchParameter::FactorBase)],
        Stage::TessEval => &[TessCoord(0), TessCoord(1), NUMBER, PRIMITIVE],
        Stage::Geometry => &[
            VertexOffset(0),
            VertexOffset(1),
            PRIMITIVE,
            VertexOffset(2),
            VertexOffset(3),
            VertexOffset(4),
            VertexOffset(5),
            INVOCATION,
        ],
        Stage::Fragment => &[],
    }
}

/// The register, channel and contents of every value that a stage starts with, except attributes.
pub fn hardware_preloads(stage: Stage, layout: &Layout) -> Vec<(u32, u8, Preload)> {
    let setting = |key| layout.state.get(key).copied();
    let fixed = (0..).zip(fixed_preloads(stage));
    let mut preloads: Vec<_> =
        fixed.map(|(position, &it)| (position / 4, position as u8 % 4, it)).collect();
    for (key, mode) in state::PAIRS {
        for (_, &pair) in layout.state.iter().filter(|(name, _)| name.starts_with(key)) {
            let first = 2 * (pair % 2) as u8;
            preloads
                .extend([0, 1].map(|it| (pair / 2, first + it, Preload::Barycentric(mode, it))));
        }
    }
    if let Some(register) = setting(state::POSITION_REGISTER) {
        preloads.extend((0..4).map(|lane| (register, lane, Preload::Position(lane))));
    }
    preloads.extend(setting(state::FACE_REGISTER).map(|it| (it, 0, Preload::Face)));
    preloads
}

/// What a channel of a register holds when the program starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preload {
    Attribute(Location, u8),
    /// A system value that is an integer.
    System(SystemValue),
    TessCoord(u8),
    Patch(PatchParameter),
    /// Where an input vertex is in the geometry ring.
    VertexOffset(u8),
    /// I (0) or J (1).
    Barycentric(Interpolation, u8),
    /// Window x, y and z, and clip w.
    Position(u8),
    /// A float, positive for a front face.
    Face,
}

impl Preload {
    pub fn value(self, interface: &Interface, group: &Group, index: usize) -> Lane {
        let thread = &group.threads[index];
        let system =
            |value: SystemValue, lane: u8| thread.system_values[value as usize][usize::from(lane)];
        match self {
            Preload::Attribute(location, component) => {
                *thread.inputs[location].get(usize::from(component))?
            }
            Preload::System(value) => system(value, 0),
            Preload::TessCoord(axis) => system(SystemValue::TessCoord, axis),
            Preload::Patch(which) => local_memory::parameter(which, interface, group, index)[0],
            Preload::VertexOffset(vertex) => Some((u32::from(vertex) + 1) * RING_STRIDE),
            Preload::Barycentric(mode, axis) => float_lane(barycentrics(mode)[usize::from(axis)]),
            Preload::Position(3) => {
                float_lane(1.0 / f32::from_bits(system(SystemValue::FragCoord, 3)?))
            }
            Preload::Position(lane) => system(SystemValue::FragCoord, lane),
            Preload::Face => {
                float_lane(if system(SystemValue::FrontFacing, 0)? == 0 { -1.0 } else { 1.0 })
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Parameter {
    Unbound,
    Varying(Location, Interpolation),
    PointCoord,
}

pub struct World<'a> {
    pub chip: Chip,
    pub interface: &'a Interface,
    layout: &'a Layout,
    environment: &'a Environment,
    /// The contents of constant buffer 0.
    uniforms: Vec<Lane>,
    parameters: [Parameter; PARAMETERS as usize],
    /// The input layout and the output layout of the group that is running.
    patch_layout: Cell<[Vec4; 2]>,
}

impl<'a> World<'a> {
    pub fn new(
        chip: Chip,
        interface: &'a Interface,
        layout: &'a Layout,
        environment: &'a Environment,
    ) -> Self {
        let parameter = |slot: u32| {
            if layout.state.get(state::POINT_PARAMETER) == Some(&slot) {
                return Some(Parameter::PointCoord);
            }
            let location = layout.inputs.iter().find(|input| input.slot == slot)?.location;
            let port = interface.inputs.iter().find(|port| port.location == location)?;
            Some(Parameter::Varying(location, port.interpolation))
        };
        let parameters =
            std::array::from_fn(|slot| parameter(slot as u32).unwrap_or(Parameter::Unbound));
        Self {
            chip,
            interface,
            layout,
            environment,
            uniforms: layout.upload(environment),
            parameters,
            patch_layout: Cell::default(),
        }
    }

    /// Sets the patch layout constants for this group, as the driver would.
    pub fn enter(&self, group: &Group, thread: usize) {
        let layouts = [PatchParameter::InputLayout, PatchParameter::OutputLayout];
        self.patch_layout
            .set(layouts.map(|it| local_memory::parameter(it, self.interface, group, thread)));
    }

    /// A dword of the ring that holds a geometry shader's input vertices.
    pub fn ring(&self, vertices: &[Slots], address: u32) -> Lane {
        let vertex = vertices.get((address / RING_STRIDE).checked_sub(1)? as usize)?;
        let place = (address % RING_STRIDE / 4, (address % 4) as u8);
        let input = self.layout.inputs.iter().find(|input| (input.slot, input.lane) == place)?;
        vertex[input.location][usize::from(input.component & 3)]
    }

    pub fn state(&self, key: &str) -> Option<u32> {
        self.layout.state.get(key).copied()
    }

    /// A scalar of a constant buffer.
    pub fn constant(&self, buffer: u32, index: u32) -> Lane {
        let layout = |index: u32| self.patch_layout.get()[index as usize / 4][index as usize % 4];
        let (layout_buffer, first) = LAYOUT_CONSTANTS;
        match buffer {
            0 => *self.uniforms.get(index as usize)?,
            // The buffer's third vec4 holds the draw's base offsets, which are zero here.
            LAYOUT_RESOURCE if index < 12 => {
                if index < 8 {
                    layout(index)
                } else {
                    Some(0)
                }
            }
            _ if buffer == u32::from(layout_buffer) && (first..first + 8).contains(&index) => {
                layout(index - first)
            }
            _ => self.environment.scalar(buffer, index),
        }
    }

    /// A channel of a fragment parameter at this thread's fragment, and how it varies.
    pub fn parameter(&self, thread: &Thread, index: u8, channel: u8) -> (Lane, Interpolation) {
        let channel = usize::from(channel);
        match self.parameters.get(usize::from(index)) {
            Some(&Parameter::Varying(location, mode)) => (thread.inputs[location][channel], mode),
            Some(Parameter::PointCoord) => {
                let value = thread.system_values[SystemValue::PointCoord as usize][channel];
                (value, Interpolation::Smooth)
            }
            _ => (None, Interpolation::Flat),
        }
    }

    /// Gives the masked lanes to a slot of the ring to a geometry shader, or to an export target.
    pub fn export(&self, thread: &mut Thread, target: u32, mask: u8, value: Vec4) {
        let is_written =
            |output: &&Binding| output.slot == target && mask >> (output.lane & 3) & 1 != 0;
        for output in self.layout.outputs.iter().filter(is_written) {
            // A clip distance is also exported as a position, which is the one that clips.
            let is_second =
                |other: &Binding| other.location == output.location && other.slot > target;
            let location = match varying::interpolated_copy(output.location) {
                Some(copy) if self.layout.outputs.iter().any(is_second) => copy,
                _ => output.location,
            };
            thread.outputs[location][usize::from(output.component & 3)] =
                value[usize::from(output.lane & 3)];
        }
    }
}
