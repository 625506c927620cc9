//! How a stage's values got their registers.

use serde::{Deserialize, Serialize};
use view::{OriginId, RegisterChart, Rule};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allocation {
    /// The result, with the capacity and the pressure.
    pub chart: RegisterChart,
    /// In the order in which the allocator decided.
    pub steps: Vec<AllocationStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AllocationStep {
    /// What the source calls the value.
    pub name: String,
    /// The origin of the operation that makes the value.
    pub origin: OriginId,
    pub home: Home,
    /// The ranges of the chart that show from this step on. Those of no step show from the start.
    pub ranges: Vec<u32>,
    /// Other steps, by index, and only the first few dozen. For a register: the earlier values that
    /// are live at the same time. For a spill: the values that held the registers.
    pub interferes: Vec<u32>,
    /// What happens and why, in a sentence or two.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Home {
    /// Such as `R2.y`.
    Register(String),
    Spilled(Rule),
}
