//! The sequences that the list scheduler starts from. It runs ahead of one only while registers last.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::graph::{Graph, TaskId, ValueId};
use super::pressure::{Pressure, Remaining};

/// A value with more tasks than this is not searched for its last one.
const FEW_TASKS: usize = 8;

type Operands = Vec<SmallVec<[TaskId; 4]>>;

/// All tasks but the terminator, each after those that it depends on.
pub struct Order {
    pub tasks: Vec<TaskId>,
    /// What each of them adds to the pressure, in this order.
    pub changes: Vec<Pressure>,
    /// The inverse of `tasks`; the terminator is at the end.
    pub positions: Vec<u32>,
}

impl Order {
    pub fn of_source(graph: &Graph, remaining: &Remaining) -> Self {
        let mut builder = Builder::new(graph, remaining);
        graph.tasks.keys().for_each(|task| builder.push(task));
        builder.order
    }

    /// Finishes one expression before it starts the next, the hungriest operand first, and does at
    /// once whatever frees as much as it takes.
    pub fn depth_first(graph: &Graph, remaining: &Remaining, operands: &Operands) -> Self {
        let results = graph.tasks.keys().filter(|&task| graph.tasks[task].successors.is_empty());
        Self::on_demand(graph, remaining, operands, results)
    }

    /// Keeps the order of the tasks that free lanes, and puts the others off until those need them.
    pub fn delayed(&self, graph: &Graph, remaining: &Remaining, operands: &Operands) -> Self {
        let anchors = self.tasks.iter().zip(&self.changes);
        let anchors = anchors
            .filter(|(task, change)| change.lanes < 0 || graph.tasks[**task].successors.is_empty());
        Self::on_demand(
            graph,
            remaining,
            operands,
            anchors.map(|(&task, _)| task).chain(graph.terminator),
        )
    }

    fn on_demand(
        graph: &Graph,
        remaining: &Remaining,
        operands: &Operands,
        roots: impl Iterator<Item = TaskId>,
    ) -> Self {
        let mut builder = Builder::new(graph, remaining);
        let mut stack: Vec<(TaskId, usize)> = Vec::new();
        for root in roots {
            stack.push((root, 0));
            while let Some((task, visited)) = stack.pop() {
                if builder.is_placed(task) {
                    continue;
                }
                match operands[task.index()].get(visited) {
                    Some(&operand) => stack.extend([(task, visited + 1), (operand, 0)]),
                    None => builder.push_with_followers(task),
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

/// Each task's predecessors, in Sethi and Ullman's order: the one that needs most lanes first.
pub fn operands_by_need(graph: &Graph, remaining: &Remaining) -> Operands {
    let result = |task: TaskId| {
        graph.tasks[task].writes.map_or(0, |value| remaining.live(value).count_ones())
    };
    let mut needs: Vec<u32> = Vec::with_capacity(graph.tasks.len());
    let sorted = graph.tasks.iter().map(|(id, task)| {
        let mut operands = task.predecessors.clone();
        operands.sort_by_key(|&operand| Reverse(needs[operand.index()] - result(operand)));
        let (mut need, mut held) = (result(id), 0);
        for &operand in &operands {
            need = need.max(held + needs[operand.index()]);
            held += result(operand);
        }
        needs.push(need);
        operands
    });
    sorted.collect()
}

struct Builder<'a> {
    graph: &'a Graph,
    remaining: Remaining,
    held: SecondaryMap<ValueId, bool>,
    waiting: Vec<u32>,
    order: Order,
}

impl<'a> Builder<'a> {
    fn new(graph: &'a Graph, remaining: &Remaining) -> Self {
        let mut held = SecondaryMap::with_capacity(graph.values.len());
        graph.values.iter().for_each(|(id, value)| held[id] = value.arrives.is_some());
        let count = graph.tasks.len() - usize::from(graph.terminator.is_some());
        Self {
            graph,
            remaining: remaining.clone(),
            held,
            waiting: graph.tasks.values().map(|task| task.predecessors.len() as u32).collect(),
            order: Order {
                tasks: Vec::with_capacity(count),
                changes: Vec::with_capacity(count),
                positions: vec![count as u32; graph.tasks.len()],
            },
        }
    }

    fn is_placed(&self, task: TaskId) -> bool {
        self.order.tasks.get(self.order.positions[task.index()] as usize) == Some(&task)
    }

    fn change(&self, task: TaskId) -> Pressure {
        self.remaining.change(self.graph, &self.graph.tasks[task], |value| self.held[value])
    }

    fn push(&mut self, id: TaskId) {
        if self.graph.terminator == Some(id) {
            return;
        }
        let task = &self.graph.tasks[id];
        self.order.positions[id.index()] = self.order.tasks.len() as u32;
        self.order.changes.push(self.change(id));
        self.order.tasks.push(id);
        self.remaining.take(task);
        task.writes.into_iter().for_each(|value| self.held[value] = true);
        task.successors.iter().for_each(|next| self.waiting[next.index()] -= 1);
    }

    fn push_with_followers(&mut self, first: TaskId) {
        let mut next = self.order.tasks.len();
        self.push(first);
        while let Some(&done) = self.order.tasks.get(next) {
            next += 1;
            let task = &self.graph.tasks[done];
            let sharers = task.touches.iter().map(|used| &self.graph.values[used.value].tasks);
            let sharers = sharers.filter(|tasks| tasks.len() <= FEW_TASKS).flatten();
            for &follower in task.successors.iter().chain(sharers) {
                let is_ready = self.waiting[follower.index()] == 0 && !self.is_placed(follower);
                if is_ready && !self.change(follower).grows() {
                    self.push(follower);
                }
            }
        }
    }
}
