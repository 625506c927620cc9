//! The schedule of one basic block: where its operations are, and how short it could be.

use serde::{Deserialize, Serialize};

/// The longest interval that a table by hand may have.
pub const MAX_INTERVAL: u32 = 512;

/// A word of a block and a slot in it. It is stored as a pair of numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u32, Option<u32>)", into = "(u32, Option<u32>)")]
pub struct Place {
    pub word: u32,
    /// With none, any slot will do.
    pub column: Option<u32>,
}

impl From<(u32, Option<u32>)> for Place {
    fn from((word, column): (u32, Option<u32>)) -> Self {
        Self { word, column }
    }
}

impl From<Place> for (u32, Option<u32>) {
    fn from(place: Place) -> Self {
        (place.word, place.column)
    }
}

/// A schedule of one block. Words may be left empty, and count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hand {
    pub block: u32,
    /// The digest of the operations and dependences that the schedule was made for.
    pub digest: u32,
    /// The place of each operation, or `None` if it is not placed yet. Those without a slot are
    /// ignored.
    pub places: Vec<Option<Place>>,
    /// The interval of a loop's reservation table. It is 0 for a plain block.
    pub interval: u32,
    pub start: Start,
}

/// What a schedule by hand was begun from. An exercise does not accept an answer that was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Compiler,
    Search,
    #[default]
    #[serde(other)]
    Empty,
}

/// One reason why the block cannot be shorter than `words`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub kind: BoundKind,
    /// Such as `critical path`, `slot t` or `constant ports`.
    pub name: String,
    pub words: u32,
    /// The arithmetic behind it, in a sentence.
    pub text: String,
    pub operations: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BoundKind {
    CriticalPath,
    Unit,
    Port,
    /// The dependences and the units and ports, taken together.
    Combined,
    /// A cycle of dependences through the iterations of a loop.
    Recurrence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Proof {
    /// Optimal: it meets the lower bound.
    MeetsBound,
    /// Optimal: every shorter schedule of these operations breaks a dependence or overfills a unit or port.
    Exhausted,
    /// Every shorter schedule was refused, but some only with lanes and moves chosen as the compiler does.
    Unbeaten,
    OutOfSteps,
    /// The block has too many operations to search.
    TooLarge,
}

impl Proof {
    pub fn is_optimal(self) -> bool {
        matches!(self, Proof::MeetsBound | Proof::Exhausted)
    }
}
