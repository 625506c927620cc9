//! What schedulers and allocators did, and why. An operation is named by its origin, a word by its
//! number in the block being scheduled, and a slot by its column in the grid.

use serde::{Deserialize, Serialize};

use crate::transformation::Transformation;
use crate::{OriginId, Text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    /// The decisions up to the next `Block` are about this one. A block that is scheduled again
    /// starts again, and its last schedule is the one emitted.
    Block {
        block: u32,
    },
    /// `node` must come at least `distance` words after `on`.
    Depends {
        node: OriginId,
        on: OriginId,
        kind: DependenceKind,
        distance: u32,
    },
    Ready {
        node: OriginId,
        word: u32,
        priority: i32,
    },
    /// The scheduler takes the operation. Its slot may not be settled until the word is closed.
    Chosen {
        node: OriginId,
        word: u32,
    },
    /// The scheduler moves on to the next word.
    Closed {
        word: u32,
    },
    Placed {
        node: OriginId,
        word: u32,
        slot: u32,
    },
    /// With no slot, the rule keeps the operation out of the whole word.
    Refused {
        node: OriginId,
        word: u32,
        slot: Option<u32>,
        rule: Rule,
    },
    Assigned {
        value: OriginId,
        place: String,
    },
    /// The values that hold the registers when the next `Spilled` is decided.
    Crowded {
        values: Vec<OriginId>,
    },
    Spilled {
        value: OriginId,
        rule: Rule,
    },
    Transformed(Box<Transformation>),
}

impl Decision {
    pub fn starts_block(&self) -> bool {
        matches!(self, Decision::Block { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DependenceKind {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
    /// Side effects keep their order.
    Order,
}

/// A rule of the hardware, or a limit that the compiler keeps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// Such as `constant-ports`. The legality checker uses the same names.
    pub name: Text,
    /// One sentence in plain words.
    pub explanation: Text,
}

impl Rule {
    pub const fn new(name: &'static str, explanation: &'static str) -> Self {
        Self { name: Text::Borrowed(name), explanation: Text::Borrowed(explanation) }
    }

    /// The same rule, with a sentence about the case at hand.
    pub fn with_detail(&self, detail: &str) -> Self {
        Self {
            name: self.name.clone(),
            explanation: format!("{} {detail}", self.explanation).into(),
        }
    }
}

/// Declares a constant for each [`Rule`] of a table.
#[macro_export]
macro_rules! rules {
    ($($constant:ident $name:literal $explanation:literal;)*) => {
        $(#[doc = $explanation]
        pub const $constant: &$crate::Rule = &$crate::Rule::new($name, $explanation);)*
    };
}
