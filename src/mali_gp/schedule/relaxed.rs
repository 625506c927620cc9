//! A relaxed scheduler, which knows only the adders, the multipliers, the stores and the distances.
//!
//! It costs a small part of a real schedule, so several orders can be tried, and a good result
//! makes a good order for the list scheduler. A result improves by being pushed as late as it will
//! go and then as early, since each push closes gaps that the other left (forward-backward
//! improvement).

use backend::schedule::{OpId, OpMap};
use view::Sort;

use super::graph::{Graph, Kind, Operation};
use crate::isa::{Destination, Opcode};

/// How far behind the furthest word so far an operation looks for room, which keeps the time
/// linear.
const REACH: usize = 32;
const ROUND_LIMIT: usize = 3;

/// What one word has given out.
#[derive(Clone, Copy, Default)]
struct Load {
    multipliers: u8,
    adders: u8,
    adder_opcode: Option<Opcode>,
    destinations: [Option<Destination>; 2],
}

#[derive(Clone, Copy)]
enum Demand {
    Nothing,
    Adder(Opcode),
    /// The slots that it takes in each word from the operation's first.
    Multipliers(&'static [u8]),
    Store(Destination, usize),
}

impl Demand {
    fn of(operation: &Operation) -> Demand {
        match (operation.kind, operation.kind.adder_opcode(), operation.kind.multiplier_slots()) {
            (Kind::Store { destination, lane }, ..) => {
                Demand::Store(destination, usize::from(lane / 2))
            }
            (_, Some(opcode), _) => Demand::Adder(opcode),
            (_, _, []) => Demand::Nothing,
            (_, _, slots) => Demand::Multipliers(slots),
        }
    }

    fn words(self) -> usize {
        if let Demand::Multipliers(slots) = self { slots.len() } else { 1 }
    }

    /// Takes what it needs from the first of these words on, if that is free.
    fn claim(self, loads: &mut [Load]) -> bool {
        let load = &mut loads[0];
        match self {
            Demand::Nothing => {}
            Demand::Adder(opcode) => {
                if load.adders == 2 || *load.adder_opcode.get_or_insert(opcode) != opcode {
                    return false;
                }
                load.adders += 1;
            }
            Demand::Multipliers(slots) => {
                if loads.iter().zip(slots).any(|(load, slots)| load.multipliers + slots > 2) {
                    return false;
                }
                loads.iter_mut().zip(slots).for_each(|(load, slots)| load.multipliers += slots);
            }
            Demand::Store(destination, half) => {
                return *load.destinations[half].get_or_insert(destination) == destination;
            }
        }
        true
    }
}

pub struct RelaxedScheduler<'a> {
    graph: &'a Graph,
    demands: OpMap<Demand>,
    loads: Vec<Load>,
    /// The operations by their first words. Each comes after its predecessors.
    pub order: Vec<OpId>,
    starts: OpMap<usize>,
}

impl<'a> RelaxedScheduler<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let demands = graph.operations.values().map(Demand::of).collect();
        Self {
            graph,
            demands,
            loads: Vec::new(),
            order: Vec::new(),
            starts: graph.dependences.table(|_| 0),
        }
    }

    /// Schedules the operations in `order`, improves on that until it reaches `bound` or stops
    /// gaining, and gives the length.
    pub fn schedule(&mut self, order: Vec<OpId>, bound: usize) -> usize {
        self.order = order;
        let mut length = self.push_early();
        for _ in 0..ROUND_LIMIT {
            if length <= bound {
                break;
            }
            self.push_late(length);
            if std::mem::replace(&mut length, self.push_early()) <= length {
                break;
            }
        }
        length
    }

    fn push_early(&mut self) -> usize {
        self.starts.values_mut().for_each(|start| *start = 0);
        self.loads.clear();
        let mut length = 0usize;
        for &operation in &self.order {
            let demand = self.demands[operation];
            let mut at = self.starts[operation].max(length.saturating_sub(REACH));
            let needed = at.max(length) + demand.words();
            if self.loads.len() < needed {
                self.loads.resize(2 * needed + REACH, Load::default());
            }
            while !demand.claim(&mut self.loads[at..]) {
                at += 1;
            }
            self.starts[operation] = at;
            length = length.max(at + demand.words());
            for edge in self.graph.dependences.edges_from(operation) {
                let earliest = &mut self.starts[edge.to];
                *earliest = (*earliest).max(at + edge.distance as usize);
            }
        }
        self.sort_by_start();
        length
    }

    /// Only the order that results matters. It has twice the room, since it may come out longer.
    fn push_late(&mut self, length: usize) {
        let end = 2 * length;
        self.loads.clear();
        self.loads.resize(end, Load::default());
        let mut first = end;
        for &operation in self.order.iter().rev() {
            let demand = self.demands[operation];
            let successors = self.graph.dependences.edges_from(operation).iter();
            let deadlines =
                successors.map(|it| self.starts[it.to].saturating_sub(it.distance as usize));
            let mut at = deadlines.fold((end - demand.words()).min(first + REACH), usize::min);
            while !demand.claim(&mut self.loads[at..]) && at > 0 {
                at -= 1;
            }
            self.starts[operation] = at;
            first = first.min(at);
        }
        self.sort_by_start();
    }

    /// The sort is stable, which keeps an operation after a predecessor in the same word.
    fn sort_by_start(&mut self) {
        self.order.order_by_key(|&operation| self.starts[operation]);
    }
}
