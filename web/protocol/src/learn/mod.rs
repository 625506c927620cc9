//! The Learn mode's data: how a schedule was made, and making one by hand.
//!
//! An operation goes by its index in [`Block::operations`], a word by its index in the block, and a
//! slot by its index in [`Block::columns`].

mod allocation;
mod block;
mod exercise;
mod figures;
mod hand;
pub mod lesson;
mod loops;
mod state;

pub use allocation::{Allocation, AllocationStep, Home};
pub use block::{
    Block, BlockKind, BlockSummary, Candidate, Edge, Operation, Pipeline, Slot, Step, TableChange,
    Word,
};
pub use hand::{Judgement, KeptCode, KeptRun, Score, Search};
pub use loops::{Cycles, Replay, ReplayItem};
use serde::{Deserialize, Serialize};
pub use state::*;
use view::Rule;
pub use view::schedule::{Bound, BoundKind, Hand, Place, Proof, Start};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    /// Whole sentences, which include the rule's explanation.
    pub text: String,
    pub rule: Option<Rule>,
    /// The operations that it is about.
    pub subjects: Vec<u32>,
    /// The operations that stand in their way.
    pub obstacles: Vec<u32>,
}
