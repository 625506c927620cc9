//! Longest paths through a dependence graph: when each node could run if no unit were ever busy.
//!
//! A time is a word and a stage in it, so that a chain of units within one word counts exactly.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::{DependenceGraph, Edge, OpId};

/// The ticks in a word. A word has at most eight stages, so no gap reaches into another word.
const TICKS: i32 = 16;

/// When in a word a node can start, and how long it lasts.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    /// A bit for each stage in which it can run. There is at least one.
    pub stages: u8,
    /// The words that it covers. An operation that runs between words covers none.
    pub span: u32,
}

impl Occupancy {
    /// The occupancy of a node on a chip whose units all run side by side.
    pub fn words(span: u32) -> Self {
        Self { stages: 1, span }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time(i32);

impl Time {
    pub fn start_of(word: i32) -> Self {
        Self(word * TICKS)
    }

    pub fn end_of(word: i32) -> Self {
        Self(word * TICKS + TICKS - 1)
    }

    pub fn word(self) -> i32 {
        self.0.div_euclid(TICKS)
    }

    fn stage(self) -> u32 {
        self.0.rem_euclid(TICKS) as u32
    }

    /// The first time that is so many words and stages after this one.
    pub fn after(self, distance: u32, gap: i8) -> Self {
        Self(self.0 + i32::from(gap)).max(Self::start_of(self.word() + distance as i32))
    }

    /// The last time that is so many words and stages before this one.
    pub fn before(self, distance: u32, gap: i8) -> Self {
        Self(self.0 - i32::from(gap)).min(Self::end_of(self.word() - distance as i32))
    }

    /// The first time from this one on that is in one of the stages.
    pub fn round_up(self, stages: u8) -> Self {
        let this_word_and_next = u32::from(stages) | u32::from(stages) << TICKS;
        Self(self.0 + (this_word_and_next >> self.stage()).trailing_zeros() as i32)
    }

    /// The last time up to this one that is in one of the stages.
    pub fn round_down(self, stages: u8) -> Self {
        let last_word_and_this = u32::from(stages) | u32::from(stages) << TICKS;
        let later_ticks = TICKS as u32 - 1 - self.stage();
        Self(self.0 - (last_word_and_this << later_ticks).leading_zeros() as i32)
    }
}

#[derive(Clone, Copy)]
struct NodeTiming<N> {
    occupancy: Occupancy,
    earliest: Time,
    /// The predecessor that decides `earliest`.
    cause: Option<N>,
    /// Counted back from the end of the block, which is the start of word 0.
    latest: Time,
}

/// The depth and the height of every node, and the critical path.
pub struct Timing<N: EntityRef = OpId> {
    nodes: PrimaryMap<N, NodeTiming<N>>,
    /// The node that ends the critical path.
    last: Option<N>,
}

impl<N: EntityRef + Ord> Timing<N> {
    pub fn new(graph: &DependenceGraph<N>, occupancy: impl Fn(N) -> Occupancy) -> Self {
        Self::with_distances(graph, occupancy, |edge| edge.distance)
    }

    /// As [`Timing::new`], with other distances than those that the edges have.
    pub fn with_distances(
        graph: &DependenceGraph<N>,
        occupancy: impl Fn(N) -> Occupancy,
        distance: impl Fn(&Edge<N>) -> u32,
    ) -> Self {
        let mut nodes = PrimaryMap::<N, NodeTiming<N>>::with_capacity(graph.nodes().len());
        for node in graph.nodes() {
            let occupancy = occupancy(node);
            debug_assert!(occupancy.stages != 0, "every node can run in some stage");
            let allowed =
                |edge: &Edge<N>| nodes[edge.from].earliest.after(distance(edge), edge.gap);
            let tightest = graph.edges_to(node).iter().map(|it| (allowed(it), it.from)).max();
            let ready = tightest.map_or(Time::default(), |(time, _)| time);
            nodes.push(NodeTiming {
                occupancy,
                earliest: ready.round_up(occupancy.stages),
                cause: tightest.map(|(_, from)| from),
                latest: Time::end_of(-(occupancy.span as i32)),
            });
        }
        for node in graph.nodes().rev() {
            let latest = nodes[node].latest.round_down(nodes[node].occupancy.stages);
            nodes[node].latest = latest;
            for edge in graph.edges_to(node) {
                let earlier = &mut nodes[edge.from].latest;
                *earlier = latest.before(distance(edge), edge.gap).min(*earlier);
            }
        }
        let mut timing = Self { nodes, last: None };
        timing.last = graph.nodes().max_by_key(|&node| timing.end(node));
        timing
    }

    /// The words that must come before the node's first.
    pub fn depth(&self, node: N) -> u32 {
        self.nodes[node].earliest.word() as u32
    }

    /// The words from the node's first to the end of the block.
    pub fn height(&self, node: N) -> u32 {
        self.nodes[node].latest.word().unsigned_abs()
    }

    /// The last stage in which the node can run without adding to its height.
    pub fn latest_stage(&self, node: N) -> u32 {
        self.nodes[node].latest.stage()
    }

    /// The words that the critical path takes.
    pub fn length(&self) -> u32 {
        self.last.map_or(0, |last| self.end(last))
    }

    /// One longest chain of dependences, from first to last.
    pub fn critical_path(&self) -> Vec<N> {
        let mut path: Vec<N> =
            std::iter::successors(self.last, |&it| self.nodes[it].cause).collect();
        path.reverse();
        path
    }

    /// The last time at which the node can run in a block of so many words.
    pub(super) fn deadline(&self, node: N, words: u32) -> Time {
        Time(self.nodes[node].latest.0 + Time::start_of(words as i32).0)
    }

    fn end(&self, node: N) -> u32 {
        self.depth(node) + self.nodes[node].occupancy.span
    }
}

#[cfg(test)]
mod tests {
    use view::DependenceKind;

    use super::*;

    fn graph(nodes: usize, edges: &[(usize, usize, u32, i8)]) -> DependenceGraph {
        let edge = |&(from, to, distance, gap)| Edge {
            gap,
            ..Edge::new(OpId::new(from), OpId::new(to), DependenceKind::ReadAfterWrite, distance)
        };
        DependenceGraph::new(nodes, &edges.iter().map(edge).collect::<Vec<_>>())
    }

    #[test]
    fn the_longer_side_of_a_diamond_is_critical() {
        let graph = graph(4, &[(0, 1, 1, 0), (0, 2, 1, 0), (1, 3, 3, 0), (2, 3, 1, 0)]);
        let timing = Timing::new(&graph, |_| Occupancy::words(1));
        assert!(graph.nodes().map(|it| timing.depth(it)).eq([0, 1, 1, 4]));
        assert!(graph.nodes().map(|it| timing.height(it)).eq([5, 4, 2, 1]));
        assert_eq!((timing.length(), timing.critical_path()), (5, [0, 1, 3].map(OpId::new).into()));
    }

    #[test]
    fn a_chain_shares_a_word_only_in_the_order_of_the_stages() {
        let graph = graph(2, &[(0, 1, 0, 1)]);
        let timing = |stages: [u8; 2]| {
            Timing::new(&graph, |node| Occupancy { stages: stages[node.index()], span: 1 })
        };
        let (forwards, backwards) = (timing([0b0110, 0b0100]), timing([0b0100, 0b0110]));
        assert_eq!((forwards.length(), forwards.latest_stage(OpId::new(0))), (1, 1));
        assert_eq!((backwards.length(), backwards.height(OpId::new(0))), (2, 2));
    }
}
