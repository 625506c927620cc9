//! The Learn mode's data: how a schedule was made, and making one by hand.
//!
//! An operation goes by its index in [`Block::operations`], a word by its index in the block, and a
//! slot by its index in [`Block::columns`].

mod allocation;
mod block;
mod hand;
pub mod lesson;
mod state;

pub use allocation::{Allocation, AllocationStep, Home};
pub use block::{Block, BlockSummary, Candidate, Edge, Operation, Slot, Step, Word};
pub use hand::{Judgement, KeptCode, KeptRun, Score, Search};
use serde::{Deserialize, Serialize};
pub use state::*;
pub use view::schedule::{Bound, BoundKind, Hand, Place, Proof};

use crate::Program;
use view::Rule;

/// It holds its program, so either worker can answer it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub program: Program,
    pub stage: String,
    pub topic: Topic,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Topic {
    Blocks,
    Block(u32),
    Allocation,
    WhyEmpty {
        block: u32,
        word: u32,
        column: u32,
    },
    WhyNoEarlier {
        block: u32,
        operation: u32,
    },
    /// A schedule with every operation placed is also allocated, encoded and run.
    Judge(Hand),
    /// Where one operation could go while the others stay.
    Moves {
        hand: Hand,
        operation: u32,
    },
    /// Runs the words that a link kept.
    RunKept(KeptCode),
    /// A job for the second worker. [`Search::DEFAULT_STEPS`] take about a second.
    Search {
        block: u32,
        steps: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// Empty for a target without a scheduler.
    Blocks(Vec<BlockSummary>),
    Block(Box<Block>),
    Allocation(Allocation),
    /// The reason that says most comes first.
    Why(Vec<Reason>),
    Judgement(Judgement),
    Moves(Vec<Place>),
    KeptRun(KeptRun),
    Search(Search),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    /// Whole sentences, which include the rule's explanation.
    pub text: String,
    pub rule: Option<Rule>,
    /// The operations to light. The one that the reason is about comes first.
    pub operations: Vec<u32>,
}
