//! The orders in which the list scheduler considers a block's operations.

use std::cell::OnceCell;
use std::collections::BinaryHeap;

use backend::schedule::{self, Demand, Edge, Occupancy, OpId, OpMap, Resource, Timing};
use rustc_hash::FxHashSet;
use view::Sort;

use super::graph::{Class, Graph, Node};
use crate::ir::{Alu, Inst, Operand, Program};
use crate::isa::{CONSTANT_PORTS, Chip};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Source,
    /// The operation with the longest path to the end of the block goes first.
    CriticalPath,
    /// The order comes from a trial schedule made from the end backwards, which also knows that
    /// slots are scarce. That trial takes the deepest operation first.
    Deadline,
    /// As `Deadline`, but the trial takes the last operation in the source first, which keeps
    /// values near their readers.
    LateSource,
    /// As `Deadline`, but the trial takes first what an earlier schedule put last.
    Refined,
}

/// Which sums of products wait for all their operands, to run as one dot product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    Never,
    /// A sum is fused if it then finishes sooner.
    Useful,
    /// A sum is fused if it is also on the critical path.
    Critical,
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
    pub due: OpMap<u32>,
    /// The group by which all are due.
    pub length: u32,
    pub by_rank: Vec<OpId>,
    pub rank: OpMap<u32>,
    /// For the head of each chain, whether the chain waits to be fused.
    pub is_held: OpMap<bool>,
}

/// The groups from the start of an edge's source to its target, if no chain is fused. Fetches and
/// exports run between groups, and so take none.
fn latency(graph: &Graph, edge: &Edge) -> u32 {
    u32::from(graph.node(edge.from).class == Class::Alu) * edge.distance
}

/// The depths and heights in groups, where the links of a held chain share one group.
fn timing(graph: &Graph, is_held: &OpMap<bool>) -> Timing {
    let occupancy = |node| Occupancy::words((graph.node(node).class == Class::Alu).into());
    Timing::with_distances(&graph.dependences, occupancy, |edge| {
        let before = graph.node(edge.from);
        let is_fused = before.next_link == Some(edge.to) && is_held[before.head];
        if is_fused { 0 } else { latency(graph, edge) }
    })
}

/// A block's dependences, with each held chain as one unit that sits at its last link.
struct Units<'a> {
    graph: &'a Graph<'a>,
    /// For a node in a held chain this is the chain's last link, and otherwise the node itself.
    unit: OpMap<OpId>,
}

impl Units<'_> {
    /// The source unit of each edge that joins two different units.
    fn external_sources(&self, edges: &[Edge]) -> impl Iterator<Item = OpId> {
        let external = edges.iter().filter(|edge| self.unit[edge.from] != self.unit[edge.to]);
        external.map(|edge| self.unit[edge.from])
    }

    /// The nodes of the unit that sits at `last`.
    fn members(&self, last: OpId) -> impl Iterator<Item = OpId> {
        let head = self.graph.node(last).head;
        let first = if self.unit[head] == last { head } else { last };
        self.graph.chain(first).take_while(move |&node| self.unit[node] == last)
    }

    /// Schedules the units from the end backwards, counting slots alone and taking the highest key
    /// first. Returns the number of groups from each unit's start to the end of the block.
    fn backward_schedule(&self, chip: Chip, key: impl Fn(OpId) -> u32) -> OpMap<u32> {
        let (graph, dependences) = (self.graph, &self.graph.dependences);
        let mut waiting = dependences.table(|_| 0u32);
        self.external_sources(dependences.edges()).for_each(|source| waiting[source] += 1);
        let is_start = |&node: &OpId| self.unit[node] == node && waiting[node] == 0;
        let mut next: Vec<OpId> = dependences.nodes().filter(is_start).collect();
        let mut heights = dependences.table(|_| 0);
        let (mut ready, mut passed) = (BinaryHeap::new(), Vec::new());
        let mut height = 0;
        while !(next.is_empty() && ready.is_empty()) {
            let mut release = |last: OpId, next: &mut Vec<OpId>| {
                let members = self.members(last);
                for source in members.flat_map(|it| self.external_sources(dependences.edges_to(it)))
                {
                    waiting[source] -= 1;
                    if waiting[source] == 0 {
                        next.push(source);
                    }
                }
            };
            while let Some(node) = next.pop() {
                if graph.node(node).class == Class::Alu {
                    ready.push((key(node), node));
                } else {
                    heights[node] = height;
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
                heights[node] = height;
                release(node, &mut next);
            }
            ready.extend(passed.drain(..));
        }
        heights
    }
}

/// Decides for the head of each chain whether the chain waits to be fused. Fusing one chain makes
/// its readers ready sooner, so the chains are decided in order.
fn useful_chains(graph: &Graph) -> OpMap<bool> {
    let mut is_held = graph.dependences.table(|_| false);
    let mut starts = graph.dependences.table(|_| 0);
    // This is when the operands from outside a chain have arrived, up to each link.
    let mut operands_at = starts.clone();
    for (id, node) in graph.nodes.iter() {
        for edge in graph.dependences.edges_to(id) {
            let arrival = starts[edge.from] + latency(graph, edge);
            let is_link = graph.node(edge.from).next_link == Some(id);
            starts[id] = starts[id].max(arrival);
            operands_at[id] =
                operands_at[id].max(if is_link { operands_at[edge.from] } else { arrival });
        }
        let ends_chain = node.next_link.is_none() && node.head != id;
        if ends_chain && operands_at[id] < starts[id] {
            (starts[id], is_held[node.head]) = (operands_at[id], true);
        }
    }
    is_held
}

/// How many slots of some unit a node takes.
type Slots = fn(&Node) -> u32;

/// The longest paths of a block when certain chains wait to be fused.
struct Paths {
    is_held: OpMap<bool>,
    timing: Timing,
}

/// What the strategies for one block share. Each part is worked out when it is first needed.
pub struct Analysis<'a> {
    program: &'a Program,
    pub graph: &'a Graph<'a>,
    /// There is an entry for each [`Fusion`].
    paths: [OnceCell<Paths>; 3],
}

impl<'a> Analysis<'a> {
    pub fn new(program: &'a Program, graph: &'a Graph<'a>) -> Self {
        Self { program, graph, paths: Default::default() }
    }

    fn paths(&self, fusion: Fusion) -> &Paths {
        self.paths[fusion as usize].get_or_init(|| {
            let is_held = match fusion {
                Fusion::Never => self.graph.dependences.table(|_| false),
                Fusion::Useful => useful_chains(self.graph),
                Fusion::Critical => self.critical_chains(),
            };
            Paths { timing: timing(self.graph, &is_held), is_held }
        })
    }

    fn critical_chains(&self) -> OpMap<bool> {
        let (unfused, is_useful) =
            (&self.paths(Fusion::Never).timing, &self.paths(Fusion::Useful).is_held);
        let is_critical = |it| unfused.depth(it) + unfused.height(it) + 1 >= unfused.length();
        self.graph
            .dependences
            .table(|head| is_useful[head] && self.graph.chain(head).any(is_critical))
    }

    /// A number of groups that no strategy can be expected to beat. It is not raised beyond `groups`,
    /// since each refinement takes time.
    pub fn target(&self, groups: u32) -> u32 {
        let (nodes, timing) = (&self.graph.nodes, &self.paths(Fusion::Useful).timing);
        let units: [(u32, Slots); 3] = [
            (self.program.chip.slots() as u32, |node| node.width.into()),
            (1, |node| node.needs_trans.into()),
            // No two operations that are wider than two slots fit one group.
            (1, |node| (node.width > 2 && !node.needs_trans).into()),
        ];
        let totals = units
            .map(|(per_word, slots)| Resource::anywhere(per_word, nodes.values().map(slots).sum()));
        let rough = schedule::lower_bound(timing, totals);
        if rough >= groups {
            return rough;
        }
        let with_margins = units.map(|(per_word, slots)| {
            let demand = |(id, node)| Demand {
                slots: slots(node),
                before: timing.depth(id),
                after: timing.height(id) - 1,
            };
            Resource {
                per_word,
                demands: nodes.iter().filter(|it| slots(it.1) > 0).map(demand).collect(),
            }
        });
        let ports = Resource::anywhere(2 * CONSTANT_PORTS as u32, uniform_scalars(self.graph));
        schedule::lower_bound(timing, with_margins.into_iter().chain([ports]))
    }
}

/// How many different scalars of buffer 0 the block reads.
fn uniform_scalars(graph: &Graph) -> u32 {
    let mut indices = FxHashSet::default();
    for source in graph.insts.iter().flat_map(Inst::alus).flat_map(Alu::sources) {
        if let Operand::Constant { buffer: 0, index } = source.operand {
            indices.insert(index);
        }
    }
    indices.len() as u32
}

/// For each node, the first round of fetches that needs it. Round 0 depends on no fetch.
fn fetch_rounds(graph: &Graph) -> OpMap<u32> {
    let is_fetch = |node| graph.node(node).class == Class::Fetch;
    let mut rounds = graph.dependences.table(|_| u32::MAX);
    if !graph.nodes.keys().any(is_fetch) {
        return rounds;
    }
    let fetches_before = Timing::with_distances(
        &graph.dependences,
        |_| Occupancy::words(0),
        |edge| is_fetch(edge.from).into(),
    );
    for node in graph.nodes.keys().rev() {
        let own = if is_fetch(node) { fetches_before.depth(node) } else { u32::MAX };
        rounds[node] = graph.dependences.successors(node).map(|it| rounds[it]).fold(own, u32::min);
    }
    rounds
}

impl Ranking {
    /// The same order, with no chain waiting to be fused.
    pub fn without_holding(mut self) -> Self {
        self.is_held.values_mut().for_each(|is_held| *is_held = false);
        self
    }

    /// `earlier` is the group of each node in the schedule that `Order::Refined` improves on.
    pub fn new(analysis: &Analysis, strategy: Strategy, earlier: &OpMap<u32>) -> Self {
        let (chip, graph) = (analysis.program.chip, analysis.graph);
        let dependences = &graph.dependences;
        let Paths { is_held, timing } = analysis.paths(strategy.fusion);
        let unit = dependences.table(|node| match is_held[graph.node(node).head] {
            true => graph.chain(node).last().unwrap_or(node),
            false => node,
        });
        let units = Units { graph, unit };
        let heights = match strategy.order {
            Order::Source => dependences.table(|it| (graph.nodes.len() as u32 - it.as_u32()) / 4),
            Order::CriticalPath => dependences.table(|node| timing.height(node)),
            Order::Deadline => units.backward_schedule(chip, |node| timing.depth(node)),
            Order::LateSource => units.backward_schedule(chip, OpId::as_u32),
            Order::Refined => units.backward_schedule(chip, |node| earlier[node]),
        };
        let top = heights.values().copied().max().unwrap_or(0);
        let due = dependences.table(|node| top - heights[units.unit[node]]);
        let rounds = strategy.batches_fetches.then(|| fetch_rounds(graph));
        // The keys are packed into one number each, because that sorts much faster than tuples.
        let key = |node: OpId| {
            let (unit, class) = (units.unit[node], graph.node(node).class);
            let round = rounds.as_ref().map_or(0, |rounds| {
                2 * rounds[unit].min(1 << 20) + u32::from(class == Class::Fetch)
            });
            let is_wide = graph.node(unit).width > 1
                || graph.node(unit).needs_trans
                || is_held[graph.node(node).head];
            // Of those that are due together, the ones that need slot t or several slots go first.
            let is_narrow = strategy.order != Order::Source && class == Class::Alu && !is_wide;
            u128::from(round) << 96
                | u128::from(due[node]) << 64
                | u128::from(is_narrow) << 63
                | u128::from(unit.as_u32()) << 32
                | u128::from(node.as_u32())
        };
        let mut keys: Vec<u128> = dependences.nodes().map(key).collect();
        keys.order();
        let by_rank: Vec<OpId> = keys.into_iter().map(|key| OpId::from_u32(key as u32)).collect();
        let mut rank = dependences.table(|_| 0);
        (0..).zip(&by_rank).for_each(|(position, &node)| rank[node] = position);
        Self { due, length: top, by_rank, rank, is_held: is_held.clone() }
    }
}
