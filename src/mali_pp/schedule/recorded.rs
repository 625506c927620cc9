//! What is kept of a scheduled block, so that other schedules can be tried for it afterwards.

use std::sync::Arc;

use backend::schedule::{OpMap, Placer, Problem, RecordedBlock};

use super::graph::Graph;
use super::list::{Schedule, Strategy};
use super::order::Order;
use super::placer::WordPlacer;
use super::pressure::{Pressure, Remaining};
use super::problem::problem;

/// The block, with an owned copy of the [`Strategy`] that scheduled it.
pub struct Recorded {
    graph: Arc<Graph>,
    order: Order,
    priorities: Option<OpMap<u32>>,
    capacity: Pressure,
    registers: u8,
    evicts_early: bool,
    compilers: Schedule,
}

impl Recorded {
    pub fn new(graph: &Arc<Graph>, strategy: Strategy, schedule: &Schedule) -> Self {
        let Strategy { order, priorities, capacity, registers, evicts_early, .. } = strategy;
        Self {
            graph: graph.clone(),
            order: order.clone(),
            priorities: priorities.cloned(),
            capacity,
            registers,
            evicts_early,
            compilers: schedule.clone(),
        }
    }

    fn strategy(&self) -> Strategy<'_> {
        Strategy {
            order: &self.order,
            priorities: self.priorities.as_ref(),
            capacity: self.capacity,
            registers: self.registers,
            evicts_early: self.evicts_early,
            // A given schedule may share words even where the compiler's baseline did not.
            one_per_word: false,
        }
    }

    pub fn word_placer(&self) -> WordPlacer<'_> {
        WordPlacer {
            graph: &self.graph,
            remaining: Remaining::new(&self.graph),
            strategy: self.strategy(),
            compilers: &self.compilers,
        }
    }
}

impl RecordedBlock for Recorded {
    fn problem(&self) -> Problem {
        problem(&self.graph, self.strategy())
    }

    fn placer(&self) -> Box<dyn Placer + '_> {
        Box::new(self.word_placer())
    }
}
