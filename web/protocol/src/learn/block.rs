//! One basic block: its dependence graph, its bounds, and how the scheduler filled its words.

use serde::{Deserialize, Serialize};
use view::{Cell, CellKind, Column, DependenceKind, OriginId, Rule};

use super::{Bound, Place};

/// Only blocks with something to put in a word are listed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockSummary {
    /// The number by which requests name the block. The numbers rise, with gaps.
    pub number: u32,
    /// Such as `words 3–9`.
    pub label: String,
    pub operations: u32,
    pub words: u32,
    /// No schedule of its operations has fewer words.
    pub bound: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub summary: BlockSummary,
    /// The digest of the operations and edges. A schedule made by hand fits only a block with its digest.
    pub digest: u32,
    pub columns: Vec<Column>,
    /// Each comes after those that it depends on.
    pub operations: Vec<Operation>,
    /// There is at most one between two operations.
    pub edges: Vec<Edge>,
    /// They are in descending order, so the first sets [`BlockSummary::bound`].
    pub bounds: Vec<Bound>,
    /// The emitted schedule.
    pub words: Vec<Word>,
    pub steps: Vec<Step>,
    /// What a priority means, in a sentence.
    pub priority_help: String,
    /// The rules that the steps cite.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    /// Its opcode and number, such as `MUL 3`, as reasons name it.
    pub name: String,
    /// As the lowered IR prints it.
    pub detail: String,
    pub kind: CellKind,
    pub origin: OriginId,
    /// The slots that can hold it. With none it runs between words, as a fetch does on Evergreen,
    /// and follows the other operations when they are moved by hand.
    pub columns: Vec<u32>,
    /// Where the compiler put it. An operation without a slot runs just before that word.
    pub place: Place,
    /// The first word that its dependences allow, and the last that keeps the critical path's length.
    pub earliest: u32,
    pub latest: u32,
    /// It is on the one longest path that the critical path's [`Bound`] lists.
    pub is_critical: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub kind: DependenceKind,
    /// The fewest words between them. With 0 they may share a word.
    pub distance: u32,
    pub is_critical: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    /// The word's label in the schedule pane.
    pub label: String,
    /// One for each column.
    pub slots: Vec<Option<Slot>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub cell: Cell,
    /// The operation that it does or serves. An operation may fill several slots.
    pub operation: Option<u32>,
    /// The scheduler added it: a move, a load, a spill or constants.
    pub is_added: bool,
    /// The index of the step from which it shows. What is added shows when its word is closed.
    pub step: u32,
}

/// The scheduler places one operation, or closes a word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The word that is being filled.
    pub word: u32,
    /// The operation that is placed. If there is none, the word is closed.
    pub choice: Option<u32>,
    /// The ready list, most urgent first. The choice is still in it, unless that did not have to
    /// queue: a fetch, a branch, or what joins another operation at once.
    pub ready: Vec<Candidate>,
    /// What happens, in a sentence or two.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub operation: u32,
    /// Higher is more urgent.
    pub priority: i32,
    /// The index in [`Block::rules`] of the rule that has refused it this word, if one has by now.
    pub refusal: Option<u32>,
}
