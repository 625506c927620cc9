//! What a link keeps of the Learn mode.

use serde::{Deserialize, Serialize};

use super::{Hand, KeptCode};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub activity: Activity,
    /// The chosen block. If there is none, the page shows the block with the most operations.
    pub block: Option<u32>,
    /// How many steps of the activity's replay have been taken. Any number past the last is the end.
    pub step: u32,
    pub subject: Option<Subject>,
    /// Whether live ranges are shown beside the scheduler's grid, in place of the dependences.
    pub shows_ranges: bool,
    /// The student's schedule. `None` stands for the compiler's, and no places for an empty one.
    pub hand: Option<Hand>,
    /// The student's schedules of other blocks and stages, the latest last.
    pub other_hands: Vec<Hand>,
    /// What a finished `hand` compiled to.
    pub code: Option<KeptCode>,
    pub lesson: Option<Bookmark>,
    /// Whether the page uses large type and few panes, for a projector.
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
    /// A lower bound, by its index in the block's bounds.
    Bound(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The lesson's file, without its extension.
    pub name: String,
    pub page: u32,
}
