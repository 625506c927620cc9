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

    /// The file extensions that stand for it.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Stage::Vertex => &["vert", "vs", "vsh", "vp"],
            Stage::TessControl => &["tesc", "tcs"],
            Stage::TessEval => &["tese", "tes"],
            Stage::Geometry => &["geom", "gs", "gsh"],
            Stage::Fragment => &["frag", "fs", "fsh", "fp"],
        }
    }

    pub fn from_short_name(name: &str) -> Option<Stage> {
        Self::ALL.into_iter().find(|stage| stage.short_name() == name)
    }

    /// The stage that a file name's extension stands for, in either case. It may come before `.glsl`.
    pub fn from_file_name(name: &str) -> Option<Stage> {
        let name = name.to_ascii_lowercase();
        let extension = name.strip_suffix(".glsl").unwrap_or(&name).rsplit_once('.')?.1;
        Self::ALL.into_iter().find(|stage| stage.extensions().contains(&extension))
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
