//! Runs the list scheduler under several orders, within a budget of steps, and keeps the shortest.

use backend::schedule::{OpId, Timing};
use base::trace::{Heuristic, Settings};

use super::graph::Graph;
use super::list::{self, Policy, Schedule};
use super::orders::{self, Random};
use super::relaxed::RelaxedScheduler;
use super::table::ReservationTable;

/// The most relaxed and real schedules for one block. Only a promising relaxed one is made real.
const RELAXED_LIMIT: usize = 24;
const RUN_LIMIT: usize = 12;
/// How many operations the relaxed schedules of one block may add up to. Every block gets two.
const STEP_BUDGET: usize = 2400;
/// The search stops within one word in this many of the lower bound.
const TOLERANCE: usize = 80;
/// Limits on the values in flight, to fall back on in turn. The last cannot fail for want of slots.
const IN_FLIGHT_LIMITS: [usize; 2] = [6, 2];

/// The best schedule, and the policy that gave it. `None` if memory has no room for the spills.
pub fn search(
    table: &mut ReservationTable,
    graph: &Graph,
    settings: &Settings,
) -> Option<(Policy, Schedule)> {
    let timing = graph.timing();
    let mut search = Search { table, graph, one_per_word: settings.one_per_word, best: None };
    match settings.heuristic {
        Heuristic::SourceOrder => search.try_order(orders::source(graph)),
        Heuristic::CriticalPath => search.try_order(orders::critical_path(graph, &timing)),
        Heuristic::RegisterPressure => search.try_order(orders::depth_first(graph, &timing)),
        Heuristic::Best => search.explore(&timing),
    }
    for in_flight_limit in IN_FLIGHT_LIMITS {
        if search.best.is_none() {
            search.try_policy(orders::source(graph), in_flight_limit);
        }
    }
    search.best
}

struct Search<'a> {
    table: &'a mut ReservationTable,
    graph: &'a Graph,
    one_per_word: bool,
    best: Option<(Policy, Schedule)>,
}

impl Search<'_> {
    fn length(&self) -> usize {
        self.best.as_ref().map_or(usize::MAX, |(_, best)| best.words.len())
    }

    fn try_order(&mut self, order: Vec<OpId>) {
        self.try_policy(order, usize::MAX);
    }

    fn try_policy(&mut self, order: Vec<OpId>, in_flight_limit: usize) {
        let policy = Policy { order, in_flight_limit, one_per_word: self.one_per_word };
        let too_long = self.length();
        if let Some(schedule) = list::run(self.table, self.graph, &policy, too_long, false) {
            self.best = Some((policy, schedule));
        }
    }

    fn explore(&mut self, timing: &Timing) {
        let graph = self.graph;
        let bound = orders::lower_bound(graph, timing);
        let goal = bound + bound / TOLERANCE;
        let (mut relaxed, mut random) = (RelaxedScheduler::new(graph), Random::default());
        let (mut shortest_relaxed, mut runs) = (usize::MAX, 0);
        for trial in 0..(STEP_BUDGET / graph.operations.len()).clamp(2, RELAXED_LIMIT) {
            let order = match trial {
                0 => orders::depth_first(graph, timing),
                1 => orders::critical_path(graph, timing),
                _ => orders::staggered(graph, shortest_relaxed, &mut random),
            };
            let length = relaxed.schedule(order, goal);
            shortest_relaxed = shortest_relaxed.min(length);
            if length == shortest_relaxed && length < self.length() {
                self.try_order(std::mem::take(&mut relaxed.order));
                runs += 1;
            }
            if self.length() <= goal || runs == RUN_LIMIT {
                break;
            }
        }
        // Relaxed schedules know nothing of registers. Where that has cost much, these two orders
        // keep fewer values live.
        let acceptable = shortest_relaxed + shortest_relaxed / 8 + 1;
        if self.length() > acceptable {
            self.try_order(orders::depth_first(graph, timing));
        }
        if self.length() > acceptable {
            self.try_order(orders::source(graph));
        }
    }
}
