//! Locations: the slot numbers that connect attributes, varyings and render targets to shaders.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{POISON, Vec4};
use crate::source::Stage;

/// A four-lane slot of a stage's inputs or outputs. Attributes, varyings and fragment results are
/// numbered separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location(pub u16);

pub mod attribute {
    use super::Location;

    pub const VERTEX: Location = Location(0);
    pub const NORMAL: Location = Location(1);
    pub const COLOR: Location = Location(2);
    pub const SECONDARY_COLOR: Location = Location(3);
    pub const FOG_COORD: Location = Location(4);
    /// The first of eight texture coordinate attributes.
    pub const TEX_COORD: Location = Location(6);
    /// The first of the attributes that the shader declares itself.
    pub const GENERIC: Location = Location(15);
}

pub mod varying {
    use super::Location;

    pub const POSITION: Location = Location(0);
    /// `gl_FrontColor`, and `gl_Color` in a fragment shader.
    pub const COLOR: Location = Location(1);
    pub const SECONDARY_COLOR: Location = Location(2);
    pub const FOG_COORD: Location = Location(3);
    /// The first of eight texture coordinate varyings.
    pub const TEX_COORD: Location = Location(4);
    pub const POINT_SIZE: Location = Location(12);
    pub const BACK_COLOR: Location = Location(13);
    pub const BACK_SECONDARY_COLOR: Location = Location(14);
    pub const CLIP_VERTEX: Location = Location(16);
    /// The first of two slots, each of which holds four clip distances.
    pub const CLIP_DISTANCE: Location = Location(17);
    /// `gl_PrimitiveID`, as a geometry shader writes it. A fragment shader reads it here whether or
    /// not there is a geometry shader.
    pub const PRIMITIVE_ID: Location = Location(21);
    pub const LAYER: Location = Location(22);
    /// Where Mesa keeps `gl_PointCoord` among a fragment shader's inputs.
    pub const POINT_COORD: Location = Location(25);
    pub const TESS_LEVEL_OUTER: Location = Location(26);
    pub const TESS_LEVEL_INNER: Location = Location(27);
    /// The first of the varyings that the shader declares itself. There are enough locations to
    /// give each scalar a slot, because packing comes later.
    pub const GENERIC: Location = Location(32);
    /// The first of the `patch` variables that the shader declares itself.
    pub const PATCH: Location = Location(288);

    /// Where a chip that sends a clip distance twice puts the copy that a fragment shader reads.
    pub fn interpolated_copy(location: Location) -> Option<Location> {
        [CLIP_DISTANCE, CLIP_DISTANCE.plus(1)].contains(&location).then(|| location.plus(2))
    }
}

pub mod fragment_result {
    use super::Location;

    /// `gl_FragDepth`, which is in lane x.
    pub const DEPTH: Location = Location(0);
    /// `gl_FragColor`, which goes to every render target.
    pub const COLOR: Location = Location(2);
    /// Render target 0.
    pub const DATA: Location = Location(4);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

/// Each entry is a location, its name, and whether the name also covers the locations up to the
/// next entry, with a number appended.
const ATTRIBUTE_NAMES: &[(Location, &str, bool)] = &[
    (attribute::VERTEX, "POS", false),
    (attribute::NORMAL, "NORMAL", false),
    (attribute::COLOR, "COLOR0", false),
    (attribute::SECONDARY_COLOR, "COLOR1", false),
    (attribute::FOG_COORD, "FOG", false),
    (attribute::TEX_COORD, "TEX", true),
    (attribute::GENERIC, "GENERIC", true),
];
const VARYING_NAMES: &[(Location, &str, bool)] = &[
    (varying::POSITION, "POS", false),
    (varying::COLOR, "COL0", false),
    (varying::SECONDARY_COLOR, "COL1", false),
    (varying::FOG_COORD, "FOGC", false),
    (varying::TEX_COORD, "TEX", true),
    (varying::POINT_SIZE, "PSIZ", false),
    (varying::BACK_COLOR, "BFC0", false),
    (varying::BACK_SECONDARY_COLOR, "BFC1", false),
    (varying::CLIP_VERTEX, "CLIP_VERTEX", false),
    (varying::CLIP_DISTANCE, "CLIP_DIST", true),
    (varying::PRIMITIVE_ID, "PRIMITIVE_ID", false),
    (varying::LAYER, "LAYER", false),
    (varying::TESS_LEVEL_OUTER, "TESS_LEVEL_OUTER", false),
    (varying::TESS_LEVEL_INNER, "TESS_LEVEL_INNER", false),
    (varying::GENERIC, "VAR", true),
    (varying::PATCH, "PATCH", true),
];
const FRAGMENT_RESULT_NAMES: &[(Location, &str, bool)] = &[
    (fragment_result::DEPTH, "DEPTH", false),
    (fragment_result::COLOR, "COLOR", false),
    (fragment_result::DATA, "DATA", true),
];

impl Location {
    pub fn plus(self, slots: u32) -> Location {
        Location(self.0.saturating_add(slots.min(u16::MAX.into()) as u16))
    }

    /// The name in NIR text, such as `VARYING_SLOT_VAR0`.
    pub fn name(self, stage: Stage, direction: Direction) -> String {
        let (prefix, names) = match (stage, direction) {
            (Stage::Vertex, Direction::Input) => ("VERT_ATTRIB_", ATTRIBUTE_NAMES),
            (Stage::Fragment, Direction::Output) => ("FRAG_RESULT_", FRAGMENT_RESULT_NAMES),
            _ => ("VARYING_SLOT_", VARYING_NAMES),
        };
        match names.iter().rfind(|(first, ..)| *first <= self) {
            Some((first, name, true)) => format!("{prefix}{name}{}", self.0 - first.0),
            Some((first, name, false)) if *first == self => format!("{prefix}{name}"),
            _ => self.0.to_string(),
        }
    }
}

/// The values of a stage's inputs or outputs, indexed by location. A slot that was never set is
/// poison.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slots(Vec<Vec4>);

impl Slots {
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl Index<Location> for Slots {
    type Output = Vec4;

    fn index(&self, location: Location) -> &Vec4 {
        self.0.get(usize::from(location.0)).unwrap_or(&POISON)
    }
}

impl IndexMut<Location> for Slots {
    fn index_mut(&mut self, location: Location) -> &mut Vec4 {
        let index = usize::from(location.0);
        if index >= self.0.len() {
            self.0.resize(index + 1, POISON);
        }
        &mut self.0[index]
    }
}
