//! The dependence graph of one basic block.

use cranelift_entity::{EntityRef, Keys, PrimaryMap, entity_impl};
use view::DependenceKind;

/// An operation that a scheduler places as a whole. Operations are numbered in program order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(u32);
entity_impl!(OpId, "op");

/// A table with an entry for every operation of a block.
pub type OpMap<T> = PrimaryMap<OpId, T>;

/// The constraint that `to` must not run too soon after `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge<N = OpId> {
    pub from: N,
    pub to: N,
    pub kind: DependenceKind,
    /// The fewest words from the start of `from` to the start of `to`.
    pub distance: u32,
    /// The fewest stages between the two if they share a word. It is 0 on a chip without stages.
    pub gap: i8,
}

impl<N> Edge<N> {
    pub fn new(from: N, to: N, kind: DependenceKind, distance: u32) -> Self {
        Self { from, to, kind, distance, gap: 0 }
    }
}

/// A directed acyclic graph whose nodes are numbered in a topological order.
///
/// Two nodes may have several edges between them. A node's edges keep the order in which they were
/// given, because schedulers break ties by it.
#[derive(Clone, Debug)]
pub struct DependenceGraph<N = OpId> {
    incoming: EdgeLists<N>,
    outgoing: EdgeLists<N>,
}

/// All edges, grouped by one of their ends.
#[derive(Clone, Debug)]
struct EdgeLists<N> {
    edges: Vec<Edge<N>>,
    /// The edges of node `n` are `edges[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
}

impl<N: EntityRef> EdgeLists<N> {
    /// Groups the edges by a stable counting sort.
    fn new(nodes: usize, edges: &[Edge<N>], end: impl Fn(&Edge<N>) -> N) -> Self {
        let mut starts = vec![0u32; nodes + 1];
        for edge in edges {
            starts[end(edge).index()] += 1;
        }
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut sorted = edges.to_vec();
        for edge in edges.iter().rev() {
            let start = &mut starts[end(edge).index()];
            *start -= 1;
            sorted[*start as usize] = *edge;
        }
        Self { edges: sorted, starts }
    }

    fn of(&self, node: N) -> &[Edge<N>] {
        &self.edges[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }
}

impl<N: EntityRef> Default for DependenceGraph<N> {
    fn default() -> Self {
        Self::new(0, &[])
    }
}

impl<N: EntityRef> DependenceGraph<N> {
    pub fn new(nodes: usize, edges: &[Edge<N>]) -> Self {
        debug_assert!(
            edges.iter().all(|edge| edge.from.index() < edge.to.index()),
            "every dependence points forwards"
        );
        Self {
            incoming: EdgeLists::new(nodes, edges, |edge| edge.to),
            outgoing: EdgeLists::new(nodes, edges, |edge| edge.from),
        }
    }

    pub fn nodes(&self) -> Keys<N> {
        Keys::with_len(self.incoming.starts.len() - 1)
    }

    /// All edges, in order of `to`.
    pub fn edges(&self) -> &[Edge<N>] {
        &self.incoming.edges
    }

    pub fn edges_to(&self, node: N) -> &[Edge<N>] {
        self.incoming.of(node)
    }

    pub fn edges_from(&self, node: N) -> &[Edge<N>] {
        self.outgoing.of(node)
    }

    /// The source of each edge to the node.
    pub fn predecessors(&self, node: N) -> impl Iterator<Item = N> + Clone {
        self.edges_to(node).iter().map(|edge| edge.from)
    }

    /// The target of each edge from the node.
    pub fn successors(&self, node: N) -> impl Iterator<Item = N> + Clone {
        self.edges_from(node).iter().map(|edge| edge.to)
    }

    /// Builds a side table with an entry for every node.
    pub fn table<T>(&self, entry: impl FnMut(N) -> T) -> PrimaryMap<N, T> {
        self.nodes().map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_directions_keep_the_order_in_which_edges_were_given() {
        let [a, b, c, d] = [0, 1, 2, 3].map(OpId::new);
        let edge = |(from, to)| Edge::new(from, to, DependenceKind::Order, 0);
        let graph = DependenceGraph::new(4, &[(b, c), (a, c), (a, b), (a, c)].map(edge));
        assert!(graph.predecessors(c).eq([b, a, a]));
        assert!(graph.successors(a).eq([c, b, c]));
        assert!(graph.edges_to(d).is_empty() && graph.edges_from(d).is_empty());
    }
}
