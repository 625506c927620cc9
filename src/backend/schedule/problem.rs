//! A block's scheduling problem, in terms that are the same for every chip.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use view::{Fnv, OriginId, Rule, Sort};

use super::{DependenceGraph, Edge, Occupancy, OpId, OpMap, Timing};

/// What every schedule of a block must respect, however its lanes and moves are chosen.
#[derive(Clone, Debug)]
pub struct Problem {
    pub operations: OpMap<Operation>,
    /// It has at most one edge between two operations.
    pub graph: DependenceGraph,
    pub units: Vec<UnitClass>,
    pub ports: Vec<Port>,
    /// A sentence that says what the scheduler's priorities mean.
    pub priority_help: &'static str,
    /// A sentence that says how an operation can read a result of its own word, if any can.
    pub same_word_help: &'static str,
    /// The operation that each is fused with if the two share a word, which changes its opcode. A
    /// chain of them can share a word only from its first link on.
    pub links: SecondaryMap<OpId, Option<OpId>>,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub opcode: &'static str,
    /// The origins of its parts. The first is that of the cell which stands for it in the grid.
    pub origins: Vec<OriginId>,
    /// A bit for each column of the grid that can hold it. With none, it runs between words.
    pub columns: u16,
    pub occupancy: Occupancy,
    /// The rule by which the scheduler may put it off without trying it, although it is ready.
    pub deferral: Option<&'static Rule>,
}

impl Operation {
    pub fn has_slot(&self) -> bool {
        self.columns != 0
    }

    pub fn fits_column(&self, column: u32) -> bool {
        self.columns.checked_shr(column).is_some_and(|bits| bits & 1 != 0)
    }

    pub fn possible_columns(&self) -> impl Iterator<Item = u32> + Clone {
        (0..u16::BITS).filter(|&column| self.fits_column(column))
    }
}

/// A set of interchangeable slots that operations compete for.
#[derive(Clone, Debug)]
pub struct UnitClass {
    pub name: String,
    pub per_word: u32,
    /// The slots that each operation takes in its first word, its second word and so on. No list
    /// is longer than its operation's span.
    pub demands: OpMap<&'static [u8]>,
}

impl UnitClass {
    pub(super) fn total_slots(&self, op: OpId) -> u32 {
        self.demands[op].iter().copied().map(u32::from).sum()
    }
}

/// A port gives each word a few distinct items, such as constants, which its operations share.
#[derive(Clone, Debug)]
pub struct Port {
    pub name: &'static str,
    /// What the items are called, in the plural.
    pub items: &'static str,
    pub per_word: u32,
    /// Pairs of an operation and an item that it needs.
    pub needs: Vec<(OpId, u64)>,
    /// Whether an item must arrive in its reader's own word, and cannot be fetched ahead.
    pub is_local: bool,
}

impl Problem {
    /// Builds the graph of a problem. Edges between the same two operations become one, and an edge
    /// becomes a word long if no stages of its two ends are far enough apart.
    pub fn graph_of(operations: &OpMap<Operation>, mut edges: Vec<Edge>) -> DependenceGraph {
        for edge in &mut edges {
            let first = operations[edge.from].occupancy.stages.trailing_zeros() as i8;
            let last = operations[edge.to].occupancy.stages.ilog2() as i8;
            edge.distance = edge.distance.max((first + edge.gap > last).into());
        }
        edges.order_by_key(|it| (it.to, it.from, u32::MAX - it.distance, it.kind as u8));
        edges.dedup_by(|later, kept| {
            let is_repeat = (later.from, later.to) == (kept.from, kept.to);
            if is_repeat {
                kept.gap = kept.gap.max(later.gap);
            }
            is_repeat
        });
        DependenceGraph::new(operations.len(), &edges)
    }

    pub fn timing(&self) -> Timing {
        Timing::new(&self.graph, |op| self.operations[op].occupancy)
    }

    /// The operation that each origin is a part of.
    pub fn by_origin(&self) -> FxHashMap<OriginId, OpId> {
        let operations = self.operations.iter();
        operations.flat_map(|(op, it)| it.origins.iter().map(move |&origin| (origin, op))).collect()
    }

    /// Tells whether a schedule in a link was made for this block. Links store it, so its values
    /// must never change.
    pub fn digest(&self) -> u32 {
        let operations = self.operations.values().flat_map(|operation| {
            operation.opcode.bytes().map(u32::from).chain([u32::from(operation.columns)])
        });
        let edges = self.graph.edges().iter();
        let edges = edges.flat_map(|edge| [edge.from.as_u32(), edge.to.as_u32(), edge.distance]);
        Fnv::BITS_32.digest(operations.chain(edges)) as u32
    }
}
