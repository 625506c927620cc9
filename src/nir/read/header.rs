//! Reads the `key: value` lines. Keys that affect no result are ignored.

use base::machine::{Domain, Geometry, Location, Primitive, varying};
use base::source::Stage;

use super::Reader;
use crate::notation::{PRIMITIVES, SPACINGS, STAGES, named};
use base::source::cursor::{Cursor, Parsed, at_most, integer};

/// The limit on vectors in one buffer or array.
pub const MAX_SLOTS: u32 = 1 << 16;

#[derive(Default)]
pub struct Header {
    pub uniform_slots: u32,
    pub scratch_slots: u32,
    pub buffers: u32,
    /// The locations that the stage reads, and those that it writes.
    pub locations: [Vec<Location>; 2],
}

pub fn stage(name: &str) -> Option<Stage> {
    let name = name.strip_prefix("MESA_SHADER_")?;
    Some(Stage::ALL[STAGES.iter().position(|&it| it == name)?])
}

impl Reader<'_> {
    pub(super) fn header_line(&mut self, key: &str, value: &str) -> Parsed<()> {
        let stage = self.stage();
        let interface = &mut self.builder.shader.interface;
        let number = |limit| at_most(limit, &format!("`{key}`"), Cursor(value).number()?);
        let is_set = matches!(value, "true" | "1");
        let locations = &mut self.header.locations;
        match key.replace(' ', "_").as_str() {
            "struct" => self.declare_struct(Cursor(value))?,
            "uniforms" => self.header.uniform_slots = number(MAX_SLOTS)?,
            "num_ubos" => self.header.buffers = number(32)?,
            "scratch" => self.header.scratch_slots = number(MAX_SLOTS)?,
            "next_stage" => {
                interface.next_stage = self::stage(value).filter(|&next| next > stage);
            }
            "window_space_position" => interface.window_space_position = is_set,
            "times_w" => interface.times_w = ranges(value).collect(),
            "inputs_read" => locations[0].extend(ranges(value)),
            "outputs_written" => locations[1].extend(ranges(value)),
            "patch_inputs_read" => locations[0].extend(patch_slots(value)),
            "patch_outputs_written" => locations[1].extend(patch_slots(value)),
            "tcs_vertices_out" => interface.tessellation.vertices = number(32)?,
            "primitive_mode" => {
                let domains = [Domain::Triangles, Domain::Quads, Domain::Isolines];
                interface.tessellation.domain = nth_from_one(&domains, number(3)?);
            }
            "spacing" => {
                interface.tessellation.spacing =
                    nth_from_one(&SPACINGS, number(3)?).unwrap_or_default();
                // Mesa leaves out `ccw`, which follows, when it is false.
                interface.tessellation.clockwise = true;
            }
            "ccw" => interface.tessellation.clockwise = !is_set,
            "point_mode" => interface.tessellation.point_mode = is_set,
            key if stage == Stage::Geometry => {
                let geometry = interface.geometry.get_or_insert(DEFAULT_GEOMETRY);
                let primitive = || {
                    named(PRIMITIVES, value).ok_or_else(|| Cursor(value).expected("a primitive"))
                };
                match key {
                    "input_primitive" => geometry.input = primitive()?,
                    "output_primitive" => geometry.output = primitive()?,
                    "vertices_out" => geometry.max_vertices = number(1024)?,
                    "invocations" => geometry.invocations = number(32)?,
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The values of the keys that are missing. Mesa leaves out a key whose value is zero, and zero
/// stands for points.
pub const DEFAULT_GEOMETRY: Geometry = Geometry {
    input: Primitive::Points,
    output: Primitive::Points,
    max_vertices: 0,
    invocations: 1,
};

fn nth_from_one<T: Copy>(choices: &[T], number: u32) -> Option<T> {
    choices.get(number.checked_sub(1)? as usize).copied()
}

/// Parses a list of locations, such as `0,32-39`.
fn ranges(text: &str) -> impl Iterator<Item = Location> {
    let bounds = text.split(',').take(64).filter_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse::<u16>().ok()?..=last.parse::<u16>().ok()?.min(63))
    });
    bounds.flatten().map(Location)
}

fn patch_slots(mask: &str) -> impl Iterator<Item = Location> {
    let mask = integer(mask).unwrap_or(0);
    (0..32).filter(move |bit| mask >> bit & 1 != 0).map(|bit| varying::PATCH.plus(bit))
}
