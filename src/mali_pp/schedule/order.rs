//! The sequences that the list scheduler starts from. It runs ahead of one only while registers
//! last.

use std::cmp::Reverse;

use backend::schedule::{OpId, OpMap};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use view::Sort;

use super::graph::{Graph, ValueId};
use super::pressure::{Pressure, Remaining};

/// A value with more operations than this is not searched for its last one.
const FEW_OPERATIONS: usize = 8;

/// How many ready operations are weighed at a time, which keeps the time linear.
const WINDOW: usize = 16;

pub type Operands = OpMap<SmallVec<[OpId; 4]>>;

/// All operations but the terminator, each after those that it depends on.
#[derive(Clone)]
pub struct Order {
    pub operations: Vec<OpId>,
    /// What each of them adds to the pressure, in this order.
    pub changes: Vec<Pressure>,
    /// The index of each in `operations`. The terminator counts as after the last.
    pub positions: OpMap<u32>,
}

impl Order {
    pub fn of_source(graph: &Graph, remaining: &Remaining) -> Self {
        Self::of_sequence(graph, remaining, graph.operations.keys())
    }

    pub fn of_sequence(
        graph: &Graph,
        remaining: &Remaining,
        sequence: impl Iterator<Item = OpId>,
    ) -> Self {
        let mut builder = Builder::new(graph, remaining);
        sequence.for_each(|operation| builder.push(operation));
        builder.order
    }

    /// Finishes one expression before it starts the next, the operand that needs most lanes first,
    /// and does at once whatever frees as much as it takes.
    pub fn depth_first(graph: &Graph, remaining: &Remaining, operands: &Operands) -> Self {
        let results = graph.operations.keys().filter(|&operation| graph.is_sink(operation));
        Self::on_demand(graph, remaining, operands, results)
    }

    /// Keeps the order of the operations that free lanes, and puts the others off until those need
    /// them.
    pub fn delayed(&self, graph: &Graph, remaining: &Remaining, operands: &Operands) -> Self {
        let anchors = self.operations.iter().zip(&self.changes);
        let anchors =
            anchors.filter(|(operation, change)| change.lanes < 0 || graph.is_sink(**operation));
        Self::on_demand(
            graph,
            remaining,
            operands,
            anchors.map(|(&operation, _)| operation).chain(graph.terminator),
        )
    }

    /// Works from the end backwards, and always takes the operation that leaves the fewest lanes live.
    /// Among equals, it keeps to this order.
    pub fn bottom_up(&self, graph: &Graph, remaining: &Remaining) -> Self {
        let mut waiting = graph.dependences.table(|it| graph.dependences.edges_from(it).len());
        let mut untaken = SecondaryMap::<ValueId, usize>::with_capacity(graph.values.len());
        graph.values.iter().for_each(|(id, value)| untaken[id] = value.operations.len());
        let mut ready = Vec::from_iter(
            self.operations.iter().copied().chain(graph.terminator).filter(|&it| waiting[it] == 0),
        );
        let mut backwards = Vec::with_capacity(graph.operations.len());
        let growth = |operation: OpId, untaken: &SecondaryMap<ValueId, usize>| {
            let touches = graph.operations[operation].touches.iter();
            touches
                .map(|used| {
                    let value = &graph.values[used.value];
                    let was_live =
                        untaken[used.value] < value.operations.len() || value.live_out != 0;
                    let is_live = untaken[used.value] > 1 || value.entry_place.is_some();
                    let lanes = if value.reload.is_some() {
                        0
                    } else {
                        remaining.live(used.value).count_ones() as i32
                    };
                    lanes * (i32::from(is_live) - i32::from(was_live))
                })
                .sum::<i32>()
        };
        while let Some(index) =
            (0..ready.len()).rev().take(WINDOW).min_by_key(|&it| growth(ready[it], &untaken))
        {
            let operation = ready.remove(index);
            backwards.push(operation);
            graph.operations[operation].touches.iter().for_each(|used| untaken[used.value] -= 1);
            for earlier in graph.dependences.predecessors(operation) {
                waiting[earlier] -= 1;
                if waiting[earlier] == 0 {
                    ready.insert(
                        ready.partition_point(|&it| self.positions[it] < self.positions[earlier]),
                        earlier,
                    );
                }
            }
        }
        Self::of_sequence(graph, remaining, backwards.into_iter().rev())
    }

    fn on_demand(
        graph: &Graph,
        remaining: &Remaining,
        operands: &Operands,
        roots: impl Iterator<Item = OpId>,
    ) -> Self {
        let mut builder = Builder::new(graph, remaining);
        let mut stack: Vec<(OpId, usize)> = Vec::new();
        for root in roots {
            stack.push((root, 0));
            while let Some((operation, visited)) = stack.pop() {
                if builder.is_placed(operation) {
                    continue;
                }
                match operands[operation].get(visited) {
                    Some(&operand) => stack.extend([(operation, visited + 1), (operand, 0)]),
                    None => builder.push_with_neighbours(operation),
                }
            }
        }
        builder.order
    }

    /// The lanes beyond `capacity`, summed over all positions: a measure of the spilling to come.
    pub fn excess(&self, capacity: Pressure) -> i64 {
        let mut pressure = Pressure::default();
        let over = self.changes.iter().map(|&change| {
            pressure += change;
            let over = pressure - capacity;
            i64::from(over.lanes.max(2 * over.halves).max(0))
        });
        over.sum()
    }
}

/// Each operation's predecessors, in Sethi and Ullman's order: the one that needs most lanes first.
pub fn operands_by_need(graph: &Graph, remaining: &Remaining) -> Operands {
    let result = |operation: OpId| {
        graph.operations[operation].writes.map_or(0, |value| remaining.live(value).count_ones())
    };
    let mut needs = OpMap::<u32>::with_capacity(graph.operations.len());
    graph.dependences.table(|id| {
        let mut operands: SmallVec<[OpId; 4]> = graph.dependences.predecessors(id).collect();
        operands.order_by_key(|&operand| Reverse(needs[operand] - result(operand)));
        let (mut need, mut held) = (result(id), 0);
        for &operand in &operands {
            need = need.max(held + needs[operand]);
            held += result(operand);
        }
        needs.push(need);
        operands
    })
}

struct Builder<'a> {
    graph: &'a Graph,
    remaining: Remaining,
    held: SecondaryMap<ValueId, bool>,
    waiting: OpMap<u32>,
    order: Order,
}

impl<'a> Builder<'a> {
    fn new(graph: &'a Graph, remaining: &Remaining) -> Self {
        let mut held = SecondaryMap::with_capacity(graph.values.len());
        graph.values.iter().for_each(|(id, value)| held[id] = value.entry_place.is_some());
        let count = graph.operations.len() - usize::from(graph.terminator.is_some());
        Self {
            graph,
            remaining: remaining.clone(),
            held,
            waiting: graph.dependences.table(|it| graph.dependences.edges_to(it).len() as u32),
            order: Order {
                operations: Vec::with_capacity(count),
                changes: Vec::with_capacity(count),
                positions: graph.dependences.table(|_| count as u32),
            },
        }
    }

    fn is_placed(&self, operation: OpId) -> bool {
        self.order.operations.get(self.order.positions[operation] as usize) == Some(&operation)
    }

    fn change(&self, operation: OpId) -> Pressure {
        self.remaining
            .change(self.graph, &self.graph.operations[operation], |value| self.held[value])
    }

    fn push(&mut self, id: OpId) {
        if self.graph.terminator == Some(id) {
            return;
        }
        let operation = &self.graph.operations[id];
        self.order.positions[id] = self.order.operations.len() as u32;
        self.order.changes.push(self.change(id));
        self.order.operations.push(id);
        self.remaining.take(operation);
        operation.writes.into_iter().for_each(|value| self.held[value] = true);
        self.graph.dependences.successors(id).for_each(|next| self.waiting[next] -= 1);
    }

    /// Pushes an operation, and then each near it that is ready and does not add to the pressure.
    fn push_with_neighbours(&mut self, first: OpId) {
        let mut next = self.order.operations.len();
        self.push(first);
        while let Some(&done) = self.order.operations.get(next) {
            next += 1;
            let operation = &self.graph.operations[done];
            let sharers =
                operation.touches.iter().map(|used| &self.graph.values[used.value].operations);
            let sharers = sharers.filter(|operations| operations.len() <= FEW_OPERATIONS).flatten();
            for neighbour in self.graph.dependences.successors(done).chain(sharers.copied()) {
                let is_ready = self.waiting[neighbour] == 0 && !self.is_placed(neighbour);
                if is_ready && !self.change(neighbour).grows() {
                    self.push(neighbour);
                }
            }
        }
    }
}
