//! The conventions of Mesa's drivers, which code keeps to under `--like-mesa`.

use std::ops::Range;

use super::{Direction, Interface, Location};
use crate::source::Stage;

/// The uniform through which Mesa turns the rasteriser's y into GL's. It holds a scale and an offset
/// in xy, and those of the opposite direction in zw.
pub const WINDOW_TRANSFORM: &str = "gl_FbWposYTransform";

/// The y that the rasteriser gives a fragment shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WindowY {
    /// It is GL's, which rises from the bottom row.
    #[default]
    Upwards,
    /// It is GL's in a framebuffer object, and the shader applies [`WINDOW_TRANSFORM`].
    Transformed,
    /// It runs against GL's in a framebuffer object, and the shader applies [`WINDOW_TRANSFORM`].
    ReversedAndTransformed,
}

/// Where Mesa's driver would put one stage's data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MesaLayout {
    /// For each slot of the stage's uniform memory, the slot of the API's buffer that it holds.
    pub uniform_slots: Vec<u32>,
    /// The locations that the next stage reads, if that is a geometry shader. They number the ring.
    pub ring: Option<Vec<Location>>,
}

impl MesaLayout {
    /// The place in uniform memory of a slot of the API's buffer, if the stage uses it.
    pub fn uniform_slot(&self, slot: u32) -> Option<u32> {
        self.uniform_slots.iter().position(|&it| it == slot).map(|place| place as u32)
    }
}

impl Interface {
    pub fn is_like_mesa(&self) -> bool {
        self.mesa_layout.is_some()
    }

    /// Lays out the uniforms of which `is_read` accepts some slots. Each is kept whole.
    pub fn lay_out_like_mesa(
        &mut self,
        is_read: impl Fn(&Range<u32>) -> bool,
        consumer: Option<&Interface>,
    ) {
        let read = self.declared_uniforms.iter().filter(|slots| is_read(slots));
        let geometry = consumer.filter(|it| it.stage == Stage::Geometry);
        self.mesa_layout = Some(MesaLayout {
            uniform_slots: read.cloned().flatten().collect(),
            ring: geometry.map(|it| it.locations(Direction::Input)),
        });
    }

    /// The distinct locations of the inputs or of the outputs, in order.
    pub fn locations(&self, direction: Direction) -> Vec<Location> {
        let ports = if direction == Direction::Input { &self.inputs } else { &self.outputs };
        let mut locations: Vec<_> = ports.iter().map(|port| port.location).collect();
        locations.dedup();
        locations
    }

    /// The number by which NIR text refers to a location. Mesa counts only the locations in use.
    pub fn driver_location(&self, direction: Direction, location: Location) -> u32 {
        let Some(layout) = &self.mesa_layout else { return location.0.into() };
        let rank = self.locations(direction).partition_point(|&it| it < location);
        match &layout.ring {
            Some(ring) if direction == Direction::Output => {
                ring.binary_search(&location).unwrap_or(ring.len() + rank) as u32
            }
            _ => rank as u32,
        }
    }

    /// The number by which NIR text refers to a slot of the plain uniforms, if it has one.
    pub fn driver_uniform_slot(&self, slot: u32) -> Option<u32> {
        self.mesa_layout.as_ref().map_or(Some(slot), |layout| layout.uniform_slot(slot))
    }
}
