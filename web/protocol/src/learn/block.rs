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
    pub kind: BlockKind,
    pub operations: u32,
    /// For a loop that is pipelined, this is the interval.
    pub words: u32,
    /// No schedule of its operations has fewer words.
    pub bound: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BlockKind {
    Straight,
    /// The whole body of a loop, whose iterations do not overlap.
    Loop,
    /// A loop as the modulo scheduler saw it.
    Pipeline,
}

impl BlockSummary {
    /// The `chosen` block while it exists. Otherwise it is the largest, where loops come first.
    pub fn choose(blocks: &[Self], chosen: Option<u32>) -> Option<u32> {
        let chosen = blocks.iter().find(|block| Some(block.number) == chosen);
        Some(chosen.or(blocks.iter().max_by_key(|it| (it.kind, it.operations)))?.number)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub summary: BlockSummary,
    /// The digest of the operations and edges. A schedule made by hand fits only a block with its digest.
    pub digest: u32,
    pub columns: Vec<Column>,
    /// Each comes after those that it depends on.
    pub operations: Vec<Operation>,
    /// Two operations have at most one for each number of iterations.
    pub edges: Vec<Edge>,
    /// They are in descending order, except that a [`BoundKind::Combined`] is highest and comes last.
    pub bounds: Vec<Bound>,
    /// The emitted schedule.
    pub words: Vec<Word>,
    pub steps: Vec<Step>,
    /// What a priority means, in a sentence.
    pub priority_help: String,
    /// How an operation can read a result of its own word, in a sentence.
    pub same_word_help: String,
    /// The rules that the steps cite.
    pub rules: Vec<Rule>,
    /// With this, `words` is empty, and a place's word is a time in one iteration.
    pub pipeline: Option<Pipeline>,
}

/// How a loop was modulo scheduled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    /// The words that an iteration takes without overlap.
    pub plain_words: u32,
    /// The stages of the compiler's table, if the loop was pipelined.
    pub stages: Option<u32>,
    /// Each interval that was tried, and what came of it.
    pub attempts: Vec<String>,
    /// What each of the block's steps does to the reservation table.
    pub changes: Vec<TableChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableChange {
    /// A new interval starts from an empty table.
    pub interval: u32,
    /// Operations with their new places. One without a place is taken out.
    pub places: Vec<(u32, Option<Place>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    /// Its opcode and its label, such as `MUL glow#2`, as reasons name it. No other in the block has it.
    pub name: String,
    /// The source text that it comes from.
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

impl Operation {
    /// The opcode, and what the source calls the result.
    pub fn opcode_and_label(&self) -> (&str, &str) {
        self.name.split_once(' ').unwrap_or((&self.name, ""))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub kind: DependenceKind,
    /// The fewest words between them. With 0 they may share a word.
    pub distance: u32,
    /// How many iterations of a loop after `from` the dependent `to` runs.
    pub iterations: u32,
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
