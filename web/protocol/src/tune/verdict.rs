//! One stage's code against the limits of its chip.

use serde::{Deserialize, Serialize};
use view::{Gauge, OriginId, Text};

use crate::SourceSpan;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub fit: Fit,
    pub headline: String,
    pub driver: Option<DriverVerdict>,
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

/// What the chip's driver in Mesa would make of the program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DriverVerdict {
    pub is_accepted: bool,
    pub text: String,
    /// The stage's words or ALU groups when it keeps to that driver's layout and forms.
    pub size_like_mesa: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub changes: Vec<Change>,
    /// How many more expressions could move, but were not measured.
    pub untried: u32,
}

/// A change to the source, and what it alone saves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// It is `uniform`, `varying`, `coordinate`, `later` or `spill`.
    pub kind: String,
    pub file: String,
    pub line: u32,
    /// The line in words.
    pub place: String,
    pub span: Option<SourceSpan>,
    /// The start and the end of each place in the file where the expression stands.
    pub bytes: Vec<[u32; 2]>,
    pub expression: String,
    #[serde(rename = "type")]
    pub ty: String,
    /// If the value differs between the iterations of a loop, the length of the array that holds it.
    pub length: Option<u32>,
    /// The index into that array, in GLSL.
    pub index: Option<String>,
    /// For `later`, the line before which the declaration goes.
    pub before_line: Option<u32>,
    pub text: String,
    /// The figures below, in words.
    pub gain: String,
    pub words: i64,
    pub registers: i64,
    pub spills: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fit {
    Fits,
    /// It fits, at the price of values that go to memory.
    Spills,
    /// It fits the chip, but the driver that ships would not take it.
    Refused,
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
    /// Its line, in words.
    pub place: Option<String>,
    pub scalars: u32,
    pub origin: Option<OriginId>,
}
