//! What a link keeps of the Learn mode.

use serde::{Deserialize, Serialize};

use super::{Hand, KeptCode};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub activity: Activity,
    /// The chosen block. If there is none, `BlockSummary::choose` gives one.
    pub block: Option<u32>,
    /// How many steps of the activity's replay have been taken. Any number past the last is the end.
    pub step: u32,
    pub subject: Option<Subject>,
    /// Whether live ranges, or a loop's overlapping iterations, are shown in place of the dependences.
    pub shows_ranges: bool,
    /// Whether the chart of cycles is shown in place of either.
    pub shows_cycles: bool,
    /// What that chart varies. With none, it is the machine's first axis.
    pub cycles_axis: Option<String>,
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
    Loops,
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
    /// The whole file of a lesson that is not the site's.
    pub text: String,
    /// The name under which the student hands an exercise in.
    pub student: String,
}
