//! Runs the list scheduler under several policies, within a budget of steps, and keeps the shortest.

use super::board::Board;
use super::graph::Task;
use super::list::{self, Outcome, Policy};
use super::orders;
use crate::trace::Heuristic;

/// Tasks that the trials of one block may schedule, added up, and the most trials.
const STEP_BUDGET: usize = 4000;
const TRIAL_LIMIT: usize = 16;
/// Limits on the values in flight, to fall back on in turn. The last cannot fail for want of slots.
const IN_FLIGHT_LIMITS: [usize; 2] = [6, 2];
/// Keys are scaled by this, which leaves room for breaking ties.
const KEY_SCALE: i32 = 16;

/// `None` if memory has no room for the spills.
pub fn search(
    board: &mut Board,
    tasks: &[Task],
    heuristic: Heuristic,
    observe: bool,
) -> Option<Outcome> {
    let heights = orders::heights(tasks);
    let live_limit = board.room.lanes.count_ones() as usize * 3 / 4 + 2;
    let bound = orders::lower_bound(tasks, &heights);
    let mut search = Search { board, tasks, live_limit, bound, best: None };
    let critical_path = || heights.iter().map(|height| -height).collect();
    let depth_first = || orders::depth_first_keys(tasks, &heights);
    match heuristic {
        Heuristic::SourceOrder => search.try_keys(orders::source_keys(tasks)),
        Heuristic::CriticalPath => search.try_keys(critical_path()),
        Heuristic::RegisterPressure => search.try_keys(depth_first()),
        Heuristic::Best => {
            search.try_keys(critical_path());
            if !search.is_done() {
                search.try_keys(depth_first());
            }
            search.refine();
        }
    }
    for in_flight_limit in IN_FLIGHT_LIMITS {
        if search.best.is_none() {
            let order = orders::by_key(tasks, orders::source_keys(tasks));
            search.try_policy(Policy { order, live_limit, in_flight_limit }, 0);
        }
    }
    let (policy, outcome) = search.best?;
    if observe { list::run(board, tasks, &policy, usize::MAX, true) } else { Some(outcome) }
}

struct Search<'a> {
    board: &'a mut Board,
    tasks: &'a [Task],
    live_limit: usize,
    bound: usize,
    best: Option<(Policy, Outcome)>,
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.best.as_ref().is_some_and(|(_, best)| best.words.len() <= self.bound)
    }

    fn try_keys(&mut self, keys: Vec<i32>) {
        let order = orders::by_key(self.tasks, keys);
        self.try_policy(
            Policy { order, live_limit: self.live_limit, in_flight_limit: usize::MAX },
            0,
        );
    }

    /// Keeps the result if it is shorter than the best plus `tolerance`.
    fn try_policy(&mut self, policy: Policy, tolerance: usize) {
        let too_long =
            self.best.as_ref().map_or(usize::MAX, |(_, best)| best.words.len() + tolerance);
        if let Some(outcome) = list::run(self.board, self.tasks, &policy, too_long, false) {
            self.best = Some((policy, outcome));
        }
    }

    /// Orders by the deadlines that the best schedule implies, with ties and near ties shuffled.
    fn refine(&mut self) {
        let tasks = self.tasks;
        let mut noise = Noise(1);
        for trial in 0..TRIAL_LIMIT.min(STEP_BUDGET / tasks.len().max(1)) {
            let Some((_, best)) = self.best.as_ref().filter(|_| !self.is_done()) else { return };
            let spread = [1, KEY_SCALE, 2 * KEY_SCALE, 3 * KEY_SCALE][trial % 4];
            let mut keys = orders::deadlines(tasks, &best.starts);
            keys.iter_mut().for_each(|key| *key = noise.below(spread) - *key * KEY_SCALE);
            let order = orders::by_key(tasks, keys);
            // A schedule of equal length is kept too, so that the next trial starts from somewhere new.
            self.try_policy(
                Policy { order, live_limit: self.live_limit, in_flight_limit: usize::MAX },
                1,
            );
        }
    }
}

/// A linear congruential generator with a fixed seed, so the code is the same on every run.
struct Noise(u32);

impl Noise {
    fn below(&mut self, limit: i32) -> i32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 16) as i32 % limit
    }
}
