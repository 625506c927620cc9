//! Schedules that the compiler's heuristics did not make: by hand, and by exact search.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use view::Listing;

use super::{Hand, Place, Proof, Reason, Word};
use crate::message::Verdict;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Judgement {
    /// The first rule that the schedule breaks.
    Refused(Reason),
    /// No rule is broken so far, but operations are left to place.
    Unfinished {
        /// The places that were given, with a slot chosen wherever one was left open.
        places: Vec<Option<Place>>,
        /// The words up to the last that is used. What the scheduler adds may change as more is placed.
        words: Vec<Word>,
    },
    Scored(Box<Score>),
    /// The block no longer has the operations that the schedule was made for.
    Outdated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The places that were given, with a slot chosen wherever one was left open.
    pub places: Vec<Option<Place>>,
    /// The block as it was encoded. A loop's table has none.
    pub words: Vec<Word>,
    /// The words of the block, or the interval of the loop.
    pub length: u32,
    pub compiler_words: u32,
    pub bound: u32,
    /// The registers of the whole stage.
    pub registers: u32,
    pub compiler_registers: u32,
    /// The result of running the stage's machine words against the source.
    pub verdict: Verdict,
    /// The comparison with the compiler and the bound, in a sentence.
    pub text: String,
    pub code: KeptCode,
}

/// A stage's machine code, which a link keeps so that it outlives the compiler that made it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeptCode {
    pub dwords: Vec<u32>,
    /// The data layout, as JSON.
    pub layout: String,
}

impl KeptCode {
    pub fn new(dwords: &[u32], layout: &impl Serialize) -> Self {
        Self {
            dwords: dwords.to_vec(),
            layout: serde_json::to_string(layout).expect("a layout is plain data"),
        }
    }

    pub fn layout<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.layout).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptRun {
    pub assembly: Listing,
    pub verdict: Verdict,
}

/// What the exact search found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    /// The shortest schedule known: the compiler's, unless the search beat it.
    pub best: Hand,
    pub words: u32,
    pub compiler_words: u32,
    pub bound: u32,
    /// How many placements the search tried.
    pub steps: u32,
    pub proof: Proof,
    /// The result and what it holds for, in a few sentences.
    pub text: String,
}

impl Search {
    pub const DEFAULT_STEPS: u32 = 20_000;
}
