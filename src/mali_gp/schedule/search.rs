//! Runs the list scheduler under several orders, within a budget of steps, and keeps the shortest.

use base::trace::{Heuristic, Settings};

use super::board::Board;
use super::graph::Task;
use super::list::{self, Outcome, Policy};
use super::orders::{self, Noise};
use super::plan::Planner;

/// The most plans and schedules for one block. A schedule is made only from a promising plan.
const PLAN_LIMIT: usize = 12;
const RUN_LIMIT: usize = 4;
/// Tasks that the plans of one block may add up to, though every block gets two.
const STEP_BUDGET: usize = 1500;
/// The search stops within one word in this many of the lower bound.
const TOLERANCE: usize = 40;
/// Limits on the values in flight, to fall back on in turn. The last cannot fail for want of slots.
const IN_FLIGHT_LIMITS: [usize; 2] = [6, 2];

/// The best schedule, and the policy that gave it. `None` if memory has no room for the spills.
pub fn search(board: &mut Board, tasks: &[Task], settings: &Settings) -> Option<(Policy, Outcome)> {
    let heights = orders::heights(tasks);
    let mut search = Search { board, tasks, one_per_word: settings.one_per_word, best: None };
    match settings.heuristic {
        Heuristic::SourceOrder => search.try_order(orders::source(tasks)),
        Heuristic::CriticalPath => search.try_order(orders::critical_path(tasks, &heights)),
        Heuristic::RegisterPressure => search.try_order(orders::depth_first(tasks, &heights)),
        Heuristic::Best => search.explore(&heights),
    }
    for in_flight_limit in IN_FLIGHT_LIMITS {
        if search.best.is_none() {
            search.try_policy(orders::source(tasks), in_flight_limit);
        }
    }
    search.best
}

struct Search<'a> {
    board: &'a mut Board,
    tasks: &'a [Task],
    one_per_word: bool,
    best: Option<(Policy, Outcome)>,
}

impl Search<'_> {
    fn length(&self) -> usize {
        self.best.as_ref().map_or(usize::MAX, |(_, best)| best.words.len())
    }

    fn try_order(&mut self, order: Vec<u32>) {
        self.try_policy(order, usize::MAX);
    }

    fn try_policy(&mut self, order: Vec<u32>, in_flight_limit: usize) {
        let policy = Policy { order, in_flight_limit, one_per_word: self.one_per_word };
        let too_long = self.length();
        if let Some(outcome) = list::run(self.board, self.tasks, &policy, too_long, false) {
            self.best = Some((policy, outcome));
        }
    }

    fn explore(&mut self, heights: &[i32]) {
        let tasks = self.tasks;
        let bound = orders::lower_bound(tasks, heights);
        let goal = bound + bound / TOLERANCE;
        let (mut planner, mut noise) = (Planner::new(tasks), Noise::default());
        let (mut shortest_plan, mut runs) = (usize::MAX, 0);
        for plan in 0..(STEP_BUDGET / tasks.len()).clamp(2, PLAN_LIMIT) {
            let order = match plan {
                0 => orders::depth_first(tasks, heights),
                1 => orders::critical_path(tasks, heights),
                _ => orders::staggered(tasks, shortest_plan, &mut noise),
            };
            let length = planner.plan(order, goal);
            shortest_plan = shortest_plan.min(length);
            if length == shortest_plan && length < self.length() {
                self.try_order(std::mem::take(&mut planner.order));
                runs += 1;
            }
            if self.length() <= goal || runs == RUN_LIMIT {
                break;
            }
        }
        // Plans know nothing of registers. Where that has cost much, these orders keep fewer values live.
        for order in [orders::depth_first, |tasks: &[Task], _: &[i32]| orders::source(tasks)] {
            if self.length() > shortest_plan + shortest_plan / 8 + 1 {
                self.try_order(order(tasks, heights));
            }
        }
    }
}
