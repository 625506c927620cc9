//! The orders in which the list scheduler considers a block's operations.

use std::collections::BinaryHeap;

use super::graph::{Class, Edge, Graph};
use crate::isa::Chip;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Source,
    /// The longest path to the end of the block first.
    CriticalPath,
    /// By a schedule made from the end backwards, which also knows that slots are scarce. It takes
    /// the deepest operation first.
    Deadline,
    /// The same, but taking the last in the source first, which keeps values near their readers.
    LateSource,
    /// The same, but taking first what an earlier schedule put last.
    Refined,
}

/// Which sums of products wait for all their operands, to run as one dot product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    Never,
    /// Those that then finish sooner.
    Useful,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    pub order: Order,
    pub fusion: Fusion,
    pub one_per_word: bool,
    /// Compute the coordinates of all independent fetches first, so that they share a clause.
    pub batches_fetches: bool,
    /// With more scalars live than this, nothing that adds to them starts ahead of its time.
    pub pressure_limit: u32,
    /// How many groups early still counts as on time.
    pub lookahead: u32,
}

/// A block's nodes in order of urgency.
pub struct Ranking {
    /// The group in which each node is due.
    pub due: Vec<u32>,
    /// The group by which all are due.
    pub length: u32,
    pub by_rank: Vec<u32>,
    pub rank: Vec<u32>,
    /// For each head, whether its chain waits to be fused.
    pub is_held: Vec<bool>,
}

/// A block's dependences, with each held chain as one unit that sits at its last link.
struct Units<'a> {
    graph: &'a Graph<'a>,
    /// The last link of each node's held chain; otherwise the node.
    unit: Vec<u32>,
}

impl Units<'_> {
    /// In groups. Fetches and exports run between groups.
    fn latency(&self, edge: Edge) -> u32 {
        u32::from(self.graph.node(edge.from).class == Class::Alu) * edge.distance()
    }

    /// The edges between different units, from unit to unit.
    fn external(&self, edges: &[Edge]) -> impl DoubleEndedIterator<Item = Edge> {
        let lift = |edge: &Edge| Edge {
            from: self.unit[edge.from as usize],
            to: self.unit[edge.to as usize],
            ..*edge
        };
        edges.iter().map(lift).filter(|edge| edge.from != edge.to)
    }

    /// The nodes of the unit that sits at `last`.
    fn members(&self, last: u32) -> impl Iterator<Item = u32> {
        let head = self.graph.node(last).head;
        let first = if self.unit[head as usize] == last { head } else { last };
        self.graph.chain(first).take_while(move |&node| self.unit[node as usize] == last)
    }

    /// The groups from each unit's start to the end of the block.
    fn heights(&self) -> Vec<u32> {
        let mut heights = vec![0; self.unit.len()];
        for node in (0..self.unit.len()).rev() {
            let edges = self.external(self.graph.successors(node as u32));
            let own = u32::from(self.graph.nodes[node].class == Class::Alu);
            heights[node] =
                edges.map(|it| heights[it.to as usize] + self.latency(it)).fold(own, u32::max);
        }
        heights
    }

    /// List scheduling from the end, counting slots alone. Like `heights`, but with the queueing.
    fn backward_schedule(&self, chip: Chip, key: impl Fn(u32) -> u32) -> Vec<u32> {
        let (graph, count) = (self.graph, self.unit.len());
        let mut waiting = vec![0u32; count];
        self.external(&graph.edges).for_each(|edge| waiting[edge.from as usize] += 1);
        let is_start =
            |&node: &u32| self.unit[node as usize] == node && waiting[node as usize] == 0;
        let mut next: Vec<u32> = (0..count as u32).filter(is_start).collect();
        let (mut heights, mut ready, mut passed) = (vec![0; count], BinaryHeap::new(), Vec::new());
        let mut height = 0;
        while !(next.is_empty() && ready.is_empty()) {
            let mut release = |last: u32, next: &mut Vec<u32>| {
                for edge in self.members(last).flat_map(|it| self.external(graph.predecessors(it)))
                {
                    waiting[edge.from as usize] -= 1;
                    next.extend((waiting[edge.from as usize] == 0).then_some(edge.from));
                }
            };
            while let Some(node) = next.pop() {
                if graph.node(node).class == Class::Alu {
                    ready.push((key(node), node));
                } else {
                    heights[node as usize] = height;
                    release(node, &mut next);
                }
            }
            height += 1;
            let (mut vector, mut trans) = (4, chip.has_trans_slot);
            while (vector > 0 || trans) && passed.len() < 8 {
                let Some(entry @ (_, node)) = ready.pop() else { break };
                let width: u8 = self.members(node).map(|it| graph.node(it).width).sum();
                if width <= vector && !graph.node(node).needs_trans {
                    vector -= width;
                } else if width > 1 || !std::mem::take(&mut trans) {
                    passed.push(entry);
                    continue;
                }
                heights[node as usize] = height;
                release(node, &mut next);
            }
            ready.extend(passed.drain(..));
        }
        heights
    }
}

/// The first group in which each node could run, and which chains are fused to achieve that.
fn earliest(graph: &Graph, fusion: Fusion) -> (Vec<u32>, Vec<bool>) {
    let count = graph.nodes.len();
    let (mut starts, mut is_held) = (vec![0; count], vec![false; count]);
    // When the operands that come from outside a chain are there, up to each link.
    let mut operands_at = vec![0; count];
    for (index, node) in graph.nodes.iter().enumerate() {
        for edge in graph.predecessors(index as u32) {
            let (from, before) = (edge.from as usize, graph.node(edge.from));
            let arrival = starts[from] + u32::from(before.class == Class::Alu) * edge.distance();
            let is_link = before.next_link == Some(edge.to);
            starts[index] = starts[index].max(arrival);
            operands_at[index] =
                operands_at[index].max(if is_link { operands_at[from] } else { arrival });
        }
        let ends_chain = node.next_link.is_none() && node.head as usize != index;
        let gains = operands_at[index] < starts[index];
        if ends_chain && fusion == Fusion::Useful && gains {
            (starts[index], is_held[node.head as usize]) = (operands_at[index], true);
        }
    }
    (starts, is_held)
}

/// No schedule of the block has fewer groups.
pub fn lower_bound(chip: Chip, graph: &Graph) -> u32 {
    let (starts, _) = earliest(graph, Fusion::Useful);
    let ends = graph
        .nodes
        .iter()
        .zip(starts)
        .filter(|(node, _)| node.class == Class::Alu && node.next_link.is_none());
    let path = ends.map(|(_, start)| start + 1).max().unwrap_or(0);
    let slots: u32 = graph.nodes.iter().map(|node| u32::from(node.width)).sum();
    let alone = graph.nodes.iter().filter(|node| node.needs_trans || node.width > 2).count() as u32;
    let trans = graph.nodes.iter().filter(|node| node.needs_trans).count() as u32;
    path.max(slots.div_ceil(chip.slots() as u32)).max(trans).max(alone - trans)
}

/// For each unit, the first round of fetches that needs it. Round 0 depends on no fetch.
fn fetch_rounds(units: &Units) -> Vec<u32> {
    let graph = units.graph;
    let mut depths = vec![0; graph.nodes.len()];
    for edge in &graph.edges {
        let after =
            depths[edge.from as usize] + u32::from(graph.node(edge.from).class == Class::Fetch);
        depths[edge.to as usize] = depths[edge.to as usize].max(after);
    }
    let mut rounds = vec![u32::MAX; graph.nodes.len()];
    for node in (0..graph.nodes.len()).rev() {
        let own = if graph.nodes[node].class == Class::Fetch { depths[node] } else { u32::MAX };
        let edges = graph.successors(node as u32).iter();
        rounds[node] = edges.map(|edge| rounds[edge.to as usize]).fold(own, u32::min);
    }
    rounds
}

impl Ranking {
    /// `earlier` is the group of each node in the schedule that `Order::Refined` improves on.
    pub fn new(chip: Chip, graph: &Graph, strategy: Strategy, earlier: &[u32]) -> Self {
        let count = graph.nodes.len() as u32;
        let (starts, is_held) = earliest(graph, strategy.fusion);
        let last_link = |node: u32| {
            graph.chain(node).last().filter(|_| is_held[graph.node(node).head as usize])
        };
        let units =
            Units { graph, unit: (0..count).map(|node| last_link(node).unwrap_or(node)).collect() };
        let heights = match strategy.order {
            Order::Source => (0..count).map(|node| (count - node) / 4).collect(),
            Order::CriticalPath => units.heights(),
            Order::Deadline => units.backward_schedule(chip, |node| starts[node as usize]),
            Order::LateSource => units.backward_schedule(chip, |node| node),
            Order::Refined => units.backward_schedule(chip, |node| earlier[node as usize]),
        };
        let top = heights.iter().copied().max().unwrap_or(0);
        let due: Vec<u32> = units.unit.iter().map(|&unit| top - heights[unit as usize]).collect();
        let rounds = strategy.batches_fetches.then(|| fetch_rounds(&units));
        let key = |node: u32| {
            let (unit, class) = (units.unit[node as usize], graph.node(node).class);
            let round = rounds.as_ref().map_or(0, |rounds| {
                2 * rounds[unit as usize].min(1 << 20) + u32::from(class == Class::Fetch)
            });
            let is_wide = graph.node(unit).width > 1
                || graph.node(unit).needs_trans
                || units.members(unit).nth(1).is_some();
            // Of those that are due together, the ones that need slot t or several slots go first.
            let is_narrow = strategy.order != Order::Source && class == Class::Alu && !is_wide;
            u128::from(round) << 96
                | u128::from(due[node as usize]) << 64
                | u128::from(is_narrow) << 63
                | u128::from(unit) << 32
                | u128::from(node)
        };
        let mut keys: Vec<u128> = (0..count).map(key).collect();
        keys.sort_unstable();
        let by_rank: Vec<u32> = keys.into_iter().map(|key| key as u32).collect();
        let mut rank = vec![0; count as usize];
        (0..).zip(&by_rank).for_each(|(position, &node)| rank[node as usize] = position);
        Self { due, length: top, by_rank, rank, is_held }
    }
}
