//! What became of the selection, pass by pass.

use serde::{Deserialize, Serialize};

use view::{Line, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Only the passes that changed it, in order, and then the target's code.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The index of the run among the stage's passes. Absent for the target's code.
    pub pass: Option<u32>,
    pub title: Text,
    /// Such as `rewritten`.
    pub outcome: Text,
    /// The first few of the lines that went, and of those that came.
    pub removed: Vec<Line>,
    pub added: Vec<Line>,
    pub lines_left_out: u32,
}
