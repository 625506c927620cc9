//! What is done with a block besides scheduling it: bounding it, following a schedule made by hand,
//! and searching for the shortest.
//!
//! A back end gives a [`Problem`], which holds only what every schedule must respect, and a
//! [`Follower`], which lays a plan out under its scheduler's real placement rules. Bounds and proofs
//! rest on the first alone. A schedule counts only if the second accepts it.

mod bounds;
mod hand;
mod search;
#[cfg(test)]
pub mod tests;
mod timing;

use rustc_hash::FxHashMap;
use slotscope_view::learn::{Hand, Place};
use slotscope_view::{Decision, OriginId, Rule};

pub use bounds::bounds;
pub use hand::DEPENDENCE;
pub use timing::Timing;

use crate::source::{IS_STARTER, Stage};
use crate::trace::Context;
use crate::trace::study::{Breach, Edge, Finding, Node, Outcome, Problem, Task};

pub const ONE_PER_WORD: &Rule =
    &Rule::new("one-per-word", "The baseline schedule gives each operation a word of its own.");
pub const WRONG_UNIT: &Rule = &Rule::new("wrong-unit", "That unit cannot do this operation.");

/// One operation of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub node: u32,
    pub word: u32,
    pub column: Option<u32>,
}

impl Move {
    pub fn breach(self, rule: &Rule) -> Breach {
        Breach { node: self.node, rule: rule.clone(), edge: None }
    }
}

/// Places that respect the dependences, word by word, and in a word each after its predecessors.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub moves: &'a [Move],
    /// No operation is missing, so the block is to be finished.
    pub is_whole: bool,
}

impl<'a> Plan<'a> {
    /// Each word up to the last that is named, with its moves.
    pub fn words(self) -> impl Iterator<Item = (u32, &'a [Move])> {
        let mut rest = self.moves;
        (0..self.moves.last().map_or(0, |last| last.word + 1)).map(move |word| {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|it| it.word == word));
            (word, own)
        })
    }
}

/// A plan that the placement rules accept.
pub struct Followed {
    pub words: u32,
    /// The column of each move.
    pub columns: Vec<u32>,
}

pub type Follower<'a> = dyn FnMut(Plan) -> Result<Followed, Breach> + 'a;

pub fn is_studied(context: &Context, stage: Stage) -> bool {
    !IS_STARTER && context.settings.study.as_ref().is_some_and(|study| study.stage == stage)
}

/// Does what the settings ask with a block that has just been scheduled, observed, in `words` words.
/// Returns the whole plan that is to be emitted instead, if there is one.
pub fn attend(
    mut problem: Problem,
    words: u32,
    follow: &mut Follower,
    context: &mut Context,
) -> Option<Vec<Move>> {
    let task = &context.settings.study.as_ref()?.task;
    problem.tidy_edges();
    let order = problem.chosen_order(context.observer.this_block());
    let concerns = |hand: &Hand| hand.block == problem.block && hand.digest == problem.digest();
    let mut judge = hand::Judge { problem: &problem, order: &order, follow };
    let mut emitted = None;
    let outcome = match task {
        Task::Follow(hand) if concerns(hand) => Some(match judge.accept(&hand.places) {
            Ok(accepted) => {
                let hand::Accepted { moves, places, words } = accepted;
                emitted = if words.is_some() { Some(moves) } else { judge.complete(&places) };
                Outcome::Accepted { places, words, is_emitted: emitted.is_some() }
            }
            Err(breach) => Outcome::Refused(breach),
        }),
        Task::Moves(hand, node) if concerns(hand) => {
            Some(Outcome::Moves(judge.moves(&hand.places, *node)))
        }
        Task::Search(hand, steps) if concerns(hand) => {
            Some(Outcome::Searched(search::search(&problem, &order, words, *steps, judge.follow)))
        }
        _ => None,
    };
    context.findings.push(Finding { problem, words, outcome });
    emitted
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
        nodes.chain(edges).fold(0x811c_9dc5, |hash, it| (hash ^ it).wrapping_mul(0x100_0193))
    }

    /// Keeps one edge between two nodes, and makes it a word long if no stages are far enough apart.
    fn tidy_edges(&mut self) {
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
    fn chosen_order(&self, decisions: &[Decision]) -> Vec<u32> {
        let nodes = self.by_origin();
        let chosen = decisions.iter().filter_map(|decision| match decision {
            Decision::Chosen { node, .. } => nodes.get(node).copied(),
            _ => None,
        });
        let mut order: Vec<u32> = chosen.filter(|&node| self.node(node).has_slot()).collect();
        order.dedup();
        order
    }

    /// By node, with the columns that following gave.
    fn places(&self, moves: &[Move], followed: &Followed) -> Vec<Option<Place>> {
        let mut places = vec![None; self.nodes.len()];
        for (it, &column) in moves.iter().zip(&followed.columns) {
            places[it.node as usize] = Some(Place { word: it.word, column: Some(column) });
        }
        places
    }
}
