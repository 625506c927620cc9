//! What lies around a program: constant buffers, preloaded registers, parameters and export targets.

use super::alu::barycentrics;
use crate::backend::r600::isa::PARAMETERS;
use crate::machine::{
    Environment, Interface, Interpolation, Lane, Layout, Location, SystemValue, Thread, Vec4,
    float_lane,
};

/// The keys of [`Layout::state`].
pub mod state {
    pub const REGISTERS: &str = "gprs";
    pub const STACK: &str = "stack";
    /// In vec4 for each lane.
    pub const SCRATCH: &str = "scratch";
    /// The half of R0 that holds (I, J): 0 for xy and 1 for zw.
    pub const PERSPECTIVE_PAIR: &str = "perspective_ij";
    pub const LINEAR_PAIR: &str = "linear_ij";
    pub const POSITION_REGISTER: &str = "position_gpr";
    pub const FACE_REGISTER: &str = "face_gpr";
    /// The parameter that the rasteriser replaces by the point sprite's coordinates.
    pub const POINT_PARAMETER: &str = "point_coord_param";
}

/// What a channel of a register holds when the program starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preload {
    Attribute(Location, u8),
    VertexId,
    InstanceId,
    /// I (0) or J (1).
    Barycentric(Interpolation, u8),
    /// Window x, y and z, and clip w.
    Position(u8),
    /// A float, positive for a front face.
    Face,
}

impl Preload {
    pub fn value(self, thread: &Thread) -> Lane {
        let system =
            |value: SystemValue, lane: u8| thread.system_values[value as usize][usize::from(lane)];
        match self {
            Preload::Attribute(location, component) => {
                *thread.inputs[location].get(usize::from(component))?
            }
            Preload::VertexId => system(SystemValue::VertexId, 0),
            Preload::InstanceId => system(SystemValue::InstanceId, 0),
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
    pub interface: &'a Interface,
    layout: &'a Layout,
    environment: &'a Environment,
    /// Buffer 0.
    uniforms: Vec<Lane>,
    parameters: [Parameter; PARAMETERS as usize],
}

impl<'a> World<'a> {
    pub fn new(interface: &'a Interface, layout: &'a Layout, environment: &'a Environment) -> Self {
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
        Self { interface, layout, environment, uniforms: layout.upload(environment), parameters }
    }

    pub fn state(&self, key: &str) -> Option<u32> {
        self.layout.state.get(key).copied()
    }

    /// A scalar of a constant buffer.
    pub fn constant(&self, buffer: u32, index: u32) -> Lane {
        match buffer {
            0 => *self.uniforms.get(index as usize)?,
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

    pub fn export(&self, thread: &mut Thread, target: u32, value: Vec4) {
        for output in self.layout.outputs.iter().filter(|output| output.slot == target) {
            thread.outputs[output.location][usize::from(output.component & 3)] =
                value[usize::from(output.lane & 3)];
        }
    }
}
