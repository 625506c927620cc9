//! Orders in which to offer a block's operations to the list scheduler, and a bound on its length.

use std::cmp::Reverse;

use backend::schedule::{self, Demand, OpId, OpMap, Resource, Timing};
use view::Sort;

use super::graph::{Graph, Kind};
use crate::isa::Destination;

/// Sorts the operations by rising key, except that none comes before a predecessor. A store follows
/// its last predecessor at once, whatever its key.
fn by_key(graph: &Graph, mut keys: OpMap<i32>) -> Vec<OpId> {
    for (id, operation) in graph.operations.iter() {
        if let Some(latest) = graph.dependences.predecessors(id).map(|it| keys[it]).max() {
            keys[id] = if operation.kind.is_store() { latest } else { latest.max(keys[id]) };
        }
    }
    let mut order: Vec<OpId> = graph.operations.keys().collect();
    order.order_by_key(|&id| (keys[id], id));
    order
}

pub fn source(graph: &Graph) -> Vec<OpId> {
    by_key(graph, graph.dependences.table(|id| id.as_u32() as i32))
}

pub fn critical_path(graph: &Graph, timing: &Timing) -> Vec<OpId> {
    by_key(graph, graph.dependences.table(|id| -(timing.height(id) as i32)))
}

/// Orders by critical path, as if each output were due at a random one of `words` words. That
/// finishes some outputs before others start, so that they do not all compete for the last words.
pub fn staggered(graph: &Graph, words: usize, random: &mut Random) -> Vec<OpId> {
    let mut deadlines = graph.dependences.table(|_| 0);
    for id in graph.operations.keys().rev() {
        let edges = graph.dependences.edges_from(id).iter();
        let before = edges.map(|edge| deadlines[edge.to] - edge.distance as i32);
        deadlines[id] = before.min().unwrap_or_else(|| random.below(words));
    }
    by_key(graph, deadlines)
}

/// A linear congruential generator with a fixed seed, so the code is the same on every run.
#[derive(Default)]
pub struct Random(u32);

impl Random {
    fn below(&mut self, limit: usize) -> i32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((self.0 >> 16) as usize % limit) as i32
    }
}

/// Finishes one result before starting the next, and the deeper input of each operation first,
/// which keeps few values live.
pub fn depth_first(graph: &Graph, timing: &Timing) -> Vec<OpId> {
    let operations = &graph.operations;
    let mut roots: Vec<OpId> = operations.keys().filter(|&id| operations[id].uses == 0).collect();
    roots.order_by_key(|&id| (timing.height(id), Reverse(id)));
    let mut stack: Vec<(OpId, bool)> = roots.into_iter().map(|id| (id, false)).collect();
    let (mut keys, mut count) = (graph.dependences.table(|_| -1), 0);
    while let Some((id, are_inputs_done)) = stack.pop() {
        if are_inputs_done {
            (keys[id], count) = (count, count + 1);
        } else if keys[id] < 0 {
            stack.push((id, true));
            let first_input = stack.len();
            stack.extend(operations[id].values_read().map(|input| (input, false)));
            stack[first_input..].order_by_key(|&(input, _)| timing.depth(input));
        }
    }
    by_key(graph, keys)
}

/// No schedule has fewer words. The multipliers and the adders each count twice: with the words
/// that must come before their slots, and with those that must come after.
pub fn lower_bound(graph: &Graph, timing: &Timing) -> usize {
    let from_both_ends = |slots: fn(Kind) -> &'static [u8]| {
        let (mut late, mut early) = (Vec::new(), Vec::new());
        for (id, operation) in graph.operations.iter() {
            for (offset, &slots) in (0..).zip(slots(operation.kind)).filter(|it| *it.1 > 0) {
                let demand = Demand { slots: slots.into(), before: 0, after: 0 };
                late.push(Demand { before: timing.depth(id) + offset, ..demand });
                early
                    .push(Demand { after: timing.height(id).saturating_sub(offset + 1), ..demand });
            }
        }
        [late, early].map(|demands| Resource { per_word: 2, demands })
    };
    let units = [Kind::multiplier_slots, Kind::adder_slots].into_iter().flat_map(from_both_ends);
    let stores = destinations(graph).map(|count| Resource::anywhere(1, count));
    schedule::lower_bound(timing, units.chain(stores)) as usize
}

/// How many registers and varyings each of the two store units writes. It writes one in a word.
fn destinations(graph: &Graph) -> [u32; 2] {
    let mut written = [0u32; 2];
    for operation in graph.operations.values() {
        if let Kind::Store { destination, lane } = operation.kind {
            written[usize::from(lane / 2)] |= match destination {
                Destination::Register(number) => 1 << number,
                Destination::Varying(number) => 1 << (16 + number),
                Destination::Temporary => 0,
            };
        }
    }
    written.map(u32::count_ones)
}
