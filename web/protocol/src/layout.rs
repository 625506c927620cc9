//! The page's modes and panes, and how the user has arranged the panes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::lenient;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Tune,
    Compare,
    Debug,
    Learn,
    #[default]
    #[serde(rename = "", other)]
    Explore,
}

impl Mode {
    /// In the order of the header's tabs.
    pub const ALL: [Mode; 5] = [Mode::Explore, Mode::Tune, Mode::Compare, Mode::Debug, Mode::Learn];

    pub fn title(self) -> &'static str {
        match self {
            Mode::Explore => "Explore",
            Mode::Tune => "Tune",
            Mode::Compare => "Compare",
            Mode::Debug => "Debug",
            Mode::Learn => "Learn",
        }
    }

    /// The key in [`Panes::sizes`] of a pane or a group of panes, which has a size in each mode.
    pub fn size_key(self, name: &str) -> String {
        match self {
            Mode::Explore => name.to_owned(),
            _ => format!("{}.{name}", self.title().to_ascii_lowercase()),
        }
    }
}

macro_rules! panes {
    ($($pane:ident $name:literal $title:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Pane {
            $(#[serde(rename = $name)] $pane,)*
        }

        impl Pane {
            pub fn from_name(name: &str) -> Option<Pane> {
                match name {
                    $($name => Some(Pane::$pane),)*
                    _ => None,
                }
            }

            /// The name in links and in the page's markup.
            pub fn name(self) -> &'static str {
                match self {
                    $(Pane::$pane => $name,)*
                }
            }

            pub fn title(self) -> &'static str {
                match self {
                    $(Pane::$pane => $title,)*
                }
            }
        }
    };
}

// They are sorted by name, because that is the order in which a link lists them.
panes! {
    Board "board" "Board",
    Bound "bound" "Lower bounds",
    Changes "changes" "Figures",
    Check "check" "Check",
    Debugger "debugger" "Debugger",
    Differences "differences" "Differences",
    Graph "graph" "Graph",
    Hex "hex" "Hex",
    Inputs "inputs" "Inputs",
    Kept "kept" "The link's words",
    Lesson "lesson" "Lessons",
    Lowered "lowered" "Lowered IR",
    Nir "nir" "NIR",
    Passes "passes" "Passes",
    Patch "patch" "Patch",
    Preview "preview" "Preview",
    Problems "problems" "Problems",
    Reasons "reasons" "Why here",
    Reduce "reduce" "Next step",
    Registers "registers" "Registers",
    Schedule "schedule" "Schedule",
    Source "source" "Source",
    Targets "targets" "All targets",
    Uniforms "uniforms" "Uniforms",
    Verdict "verdict" "Verdict",
    Why "why" "Why",
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Panes {
    #[serde(deserialize_with = "lenient::set")]
    pub closed: BTreeSet<Pane>,
    #[serde(deserialize_with = "lenient::option")]
    pub maximised: Option<Pane>,
    /// The pane on show where several share one place, as they do on a phone.
    #[serde(deserialize_with = "lenient::option")]
    pub front: Option<Pane>,
    /// The panes that show their second tab.
    #[serde(deserialize_with = "lenient::set")]
    pub second_tab: BTreeSet<Pane>,
    /// The panes that show their control-flow graph.
    #[serde(deserialize_with = "lenient::set")]
    pub graph: BTreeSet<Pane>,
    /// The share of the room of each pane or group that was resized, by [`Mode::size_key`].
    pub sizes: BTreeMap<String, f32>,
}
