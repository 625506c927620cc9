//! One stage's code against the limits of its chip.

use serde::{Deserialize, Serialize};
use view::{Gauge, OriginId, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub fit: Fit,
    pub headline: String,
    /// What most deserves attention, a sentence each.
    pub remarks: Vec<String>,
    pub gauges: Vec<Gauge>,
    /// Figures that rest on assumptions, which the help of each states.
    pub estimates: Vec<Figure>,
    /// How many of the words use each unit, the busiest first.
    pub units: Vec<Gauge>,
    pub peak: Option<Peak>,
    /// Whose code was counted.
    pub attribution: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fit {
    Fits,
    /// It fits, at the price of values that go to memory.
    Spills,
    /// It is over a limit, or does not compile.
    Fails,
    /// The target has no machine code to measure.
    #[default]
    Unmeasured,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub label: Text,
    pub value: String,
    pub help: Text,
}

/// The first word after which the most scalars are live.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub word: String,
    pub scalars: u32,
    pub capacity: u32,
    pub values: Vec<LiveValue>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveValue {
    /// The variable that it is assigned to, or else its expression.
    pub name: String,
    pub line: Option<u32>,
    pub scalars: u32,
    pub origin: Option<OriginId>,
}
