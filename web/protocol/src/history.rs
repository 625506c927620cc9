//! What became of the selection, pass by pass.

use serde::{Deserialize, Serialize};
use view::{Line, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// There is one for each pass that changed the selection, and a last for the target's code.
    pub entries: Vec<HistoryEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryEntry {
    /// The index of the run among the stage's passes. Absent for the target's code.
    pub pass: Option<u32>,
    pub title: Text,
    /// Such as `rewritten`.
    pub outcome: Text,
    /// These two hold only the first few lines.
    pub removed: Vec<Line>,
    pub added: Vec<Line>,
    pub lines_left_out: u32,
}
