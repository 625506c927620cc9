//! What became of a stage's loops and branches, and the cycles that it then takes.

use serde::{Deserialize, Serialize};
use view::OriginId;
use view::cycles::CycleChart;

/// What one pass did with one loop or one `if`, step by step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// Such as `Line 6: unrolled by 4`.
    pub title: String,
    /// The name of the pass.
    pub pass: String,
    /// The title and the operations of each stretch of code, such as a copy of the loop's body.
    pub parts: Vec<(String, Vec<ReplayItem>)>,
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayItem {
    pub name: String,
    pub origin: OriginId,
    /// The index of the step that adds it.
    pub step: u32,
}

/// The cycles of one invocation, with the fixed inputs, and defaults for the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycles {
    pub count: u64,
    pub chart: Option<CycleChart>,
}
