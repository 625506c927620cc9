//! What a link keeps of the Learn mode.

use serde::{Deserialize, Serialize};

use super::{Hand, KeptCode};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub activity: Activity,
    /// With none, the block with the most operations.
    pub block: Option<u32>,
    /// How many steps of the activity's replay have been taken. Any number past the last is the end.
    pub step: u32,
    pub subject: Option<Subject>,
    /// Live ranges stand beside the scheduler's grid, in the place of the dependences.
    pub shows_ranges: bool,
    /// With none it starts as the compiler's schedule, and with no places as an empty one.
    pub hand: Option<Hand>,
    /// What a finished `hand` compiled to.
    pub code: Option<KeptCode>,
    pub lesson: Option<Bookmark>,
    /// Large type and few panes.
    pub is_presenting: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Allocator,
    ByHand,
    #[default]
    #[serde(other)]
    Scheduler,
}

/// What is being asked about, or held to be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Operation(u32),
    Slot {
        word: u32,
        column: u32,
    },
    /// By its index in the block's bounds.
    Bound(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The lesson's file, without its extension.
    pub name: String,
    pub page: u32,
}
