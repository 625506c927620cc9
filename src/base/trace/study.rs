//! What a compilation can be asked about the scheduling of its blocks, and what it reports back.

use rustc_hash::FxHashMap;
use view::schedule::{Hand, Place, Proof};
use view::{Decision, DependenceKind, OriginId, Rule};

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

impl Node {
    pub fn has_slot(&self) -> bool {
        self.columns != 0
    }

    pub fn fits_column(&self, column: u32) -> bool {
        self.columns.checked_shr(column).is_some_and(|bits| bits & 1 != 0)
    }
}

impl Problem {
    pub fn node(&self, node: u32) -> &Node {
        &self.nodes[node as usize]
    }

    pub fn edges_to(&self, node: u32) -> &[Edge] {
        let first = self.edges.partition_point(|edge| edge.to < node);
        let count = self.edges[first..].partition_point(|edge| edge.to == node);
        &self.edges[first..first + count]
    }

    /// The node of each origin.
    pub fn by_origin(&self) -> FxHashMap<OriginId, u32> {
        let nodes = (0..).zip(&self.nodes);
        nodes.flat_map(|(index, node)| node.origins.iter().map(move |&it| (it, index))).collect()
    }

    /// FNV-1a of the opcodes, their columns and the edges.
    pub fn digest(&self) -> u32 {
        let nodes = self
            .nodes
            .iter()
            .flat_map(|node| node.opcode.bytes().map(u32::from).chain([u32::from(node.columns)]));
        let edges = self.edges.iter().flat_map(|edge| [edge.from, edge.to, edge.distance]);
        view::Fnv::BITS_32.digest(nodes.chain(edges)) as u32
    }

    /// Keeps one edge between two nodes, and makes it a word long if no stages are far enough apart.
    pub fn tidy_edges(&mut self) {
        for edge in &mut self.edges {
            let first = self.nodes[edge.from as usize].stages.trailing_zeros() as i32;
            let last = self.nodes[edge.to as usize].stages.ilog2() as i32;
            edge.distance = edge.distance.max((first + edge.gap > last).into());
        }
        self.edges.sort_by_key(|it| (it.to, it.from, u32::MAX - it.distance, it.kind as u8));
        self.edges.dedup_by(|later, kept| {
            let is_repeat = (later.from, later.to) == (kept.from, kept.to);
            kept.gap = if is_repeat { kept.gap.max(later.gap) } else { kept.gap };
            is_repeat
        });
    }

    /// The nodes that have slots, as the scheduler took them. Each is after its predecessors.
    pub fn chosen_order(&self, decisions: &[Decision]) -> Vec<u32> {
        let nodes = self.by_origin();
        let chosen = decisions.iter().filter_map(|decision| match decision {
            Decision::Chosen { node, .. } => nodes.get(node).copied(),
            _ => None,
        });
        let mut order: Vec<u32> = chosen.filter(|&node| self.node(node).has_slot()).collect();
        order.dedup();
        order
    }
}
