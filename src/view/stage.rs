//! The five programmable stages.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A shader stage. The order is that of the pipeline, and it is serialised as its short name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
}

impl Stage {
    pub const ALL: [Stage; 5] =
        [Stage::Vertex, Stage::TessControl, Stage::TessEval, Stage::Geometry, Stage::Fragment];

    /// The name on the command line and in links.
    pub fn short_name(self) -> &'static str {
        ["vs", "tcs", "tes", "gs", "fs"][self as usize]
    }

    /// The name in messages and in `.shader_test` section headers.
    pub fn name(self) -> &'static str {
        ["vertex", "tessellation control", "tessellation evaluation", "geometry", "fragment"]
            [self as usize]
    }

    fn extension(self) -> &'static str {
        ["vert", "tesc", "tese", "geom", "frag"][self as usize]
    }

    pub fn from_short_name(name: &str) -> Option<Stage> {
        Self::ALL.into_iter().find(|stage| stage.short_name() == name)
    }

    /// The stage that a file name's extension stands for, in either case.
    pub fn from_file_name(name: &str) -> Option<Stage> {
        let extension = name.rsplit_once('.')?.1.to_ascii_lowercase();
        let by_extension = Self::ALL.into_iter().find(|stage| stage.extension() == extension);
        by_extension.or_else(|| Self::from_short_name(&extension))
    }
}

impl Serialize for Stage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.short_name())
    }
}

impl<'de> Deserialize<'de> for Stage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::from_short_name(&name)
            .ok_or_else(|| de::Error::custom(format_args!("there is no stage `{name}`")))
    }
}
