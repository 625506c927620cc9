//! What a compilation can be asked about the scheduling of its blocks, and what it reports back.

use slotscope_view::learn::{Hand, Place, Proof};
use slotscope_view::{DependenceKind, OriginId, Rule};

use crate::source::Stage;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Study {
    pub stage: Stage,
    pub task: Task,
}

/// All but the first concern the block that has the schedule's number and digest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Task {
    Describe,
    /// Emit this schedule in place of the compiler's, if it is whole and legal.
    Follow(Hand),
    /// List the legal places of one operation.
    Moves(Hand, u32),
    /// Look for a shorter schedule than this one, in so many steps.
    Search(Hand, u32),
}

/// What came of one block.
#[derive(Clone, Debug)]
pub struct Finding {
    pub problem: Problem,
    /// Of the compiler's schedule.
    pub words: u32,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Refused(Breach),
    /// With each slot filled in. The words are known once every operation is placed. A plan that is
    /// not whole is emitted too, if it is easily completed.
    Accepted {
        places: Vec<Option<Place>>,
        words: Option<u32>,
        is_emitted: bool,
    },
    Moves(Vec<Place>),
    Searched(Searched),
}

/// A rule that the place of an operation breaks.
#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    pub node: u32,
    pub rule: Rule,
    /// The dependence that is broken, if one is.
    pub edge: Option<Edge>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Searched {
    /// Present if the search beat the compiler.
    pub places: Option<Vec<Option<Place>>>,
    pub words: u32,
    pub steps: u32,
    pub proof: Proof,
}

/// What every schedule of a block must respect, however its lanes and moves are chosen.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub block: u32,
    pub nodes: Vec<Node>,
    /// Each points forwards. They are in order of `to`.
    pub edges: Vec<Edge>,
    pub units: Vec<Unit>,
    pub ports: Vec<Port>,
    /// What the scheduler's priorities mean, in a sentence.
    pub priority_help: &'static str,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub opcode: &'static str,
    /// That of the slot which stands for it, and then those of its other parts.
    pub origins: Vec<OriginId>,
    /// A bit for each column that can hold it. With none it runs between words.
    pub columns: u16,
    /// A bit for each stage of a word in which it can run. Only a chip that chains units has several.
    pub stages: u8,
    /// The words that it reaches over.
    pub span: u32,
    /// Why the scheduler may pass it over without trying it, when its dependences are met.
    pub restraint: Option<&'static Rule>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub kind: DependenceKind,
    pub distance: u32,
    /// The fewest stages between the two, if they share a word.
    pub gap: i32,
}

/// Slots that operations compete for.
#[derive(Clone, Debug)]
pub struct Unit {
    pub name: String,
    pub per_word: u32,
    /// By node: the slots that it takes in each word from its first.
    pub demands: Vec<&'static [u8]>,
}

/// Something that brings a word a few distinct items, which its operations share.
#[derive(Clone, Debug)]
pub struct Port {
    pub name: &'static str,
    /// What it brings, in the plural.
    pub items: &'static str,
    pub per_word: u32,
    /// A node, and an item that it needs.
    pub needs: Vec<(u32, u64)>,
    /// An item must come in its reader's own word, and cannot be fetched ahead.
    pub is_local: bool,
}
