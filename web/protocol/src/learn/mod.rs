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
use view::Rule;
pub use view::schedule::{Bound, BoundKind, Hand, Place, Proof};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    /// Whole sentences, which include the rule's explanation.
    pub text: String,
    pub rule: Option<Rule>,
    /// The operations to highlight. The one that the reason is about comes first.
    pub operations: Vec<u32>,
}
