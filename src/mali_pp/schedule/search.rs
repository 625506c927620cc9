//! Which ways of scheduling a block are tried, and which result is kept.

use backend::study::{self, Plan};
use base::trace::{Context, Heuristic, Observer};

use super::follow::Desk;
use super::graph::Graph;
use super::list::{Schedule, Scheduler, Strategy};
use super::order::{Order, operands_by_need};
use super::pressure::{Pressure, Remaining};
use super::problem::problem;
use crate::ir::Program;

/// What running ahead leaves free, since varyings pass through and lanes get scattered.
const BOLD_RESERVE: Pressure = Pressure { lanes: 2, halves: 0 };
const CAREFUL_RESERVE: Pressure = Pressure { lanes: 5, halves: 1 };
/// Orders are compared by how far they eat into this.
const COMFORTABLE_RESERVE: Pressure = Pressure { lanes: 6, halves: 2 };

struct Search<'a> {
    program: &'a Program,
    graph: &'a Graph,
    remaining: &'a Remaining,
    /// No schedule has fewer words.
    bound: usize,
    best: Option<(Schedule, Strategy<'a>)>,
}

/// A spill or a fill rides in a word for free, but goes to memory; it is counted as a word.
fn cost(schedule: &Schedule) -> usize {
    schedule.words.len() + schedule.transfers()
}

impl<'a> Search<'a> {
    fn run(&self, strategy: Strategy, observer: &mut Observer) -> Option<Schedule> {
        Scheduler::new(self.program, (self.graph, self.remaining), strategy, observer).finish()
    }

    /// Runs the best strategy again for the observer. A study may replace its schedule.
    fn observe(&self, strategy: Strategy, context: &mut Context) -> Option<Schedule> {
        let Self { program, graph, remaining, .. } = *self;
        let schedule = self.run(strategy, &mut context.observer)?;
        if !study::is_studied(context, program.interface.stage) {
            return Some(schedule);
        }
        let strategy = Strategy { one_per_word: false, ..strategy };
        let desk = Desk { program, graph, remaining, strategy, compiled: &schedule };
        let (problem, words) = (problem(program, graph, strategy), desk.length(&schedule));
        let moves = study::attend(problem, words, &mut |plan| Ok(desk.follow(plan)?.1), context);
        let planned = moves.and_then(|it| desk.follow(Plan { moves: &it, is_whole: true }).ok()?.0);
        planned.or(Some(schedule))
    }

    fn try_each(&mut self, strategies: impl IntoIterator<Item = Strategy<'a>>) {
        for strategy in strategies {
            let to_beat = self.best.as_ref().map_or(usize::MAX, |(best, _)| cost(best));
            if to_beat <= self.bound {
                return;
            }
            let trial = self.run(strategy, &mut Observer::default());
            if let Some(schedule) = trial.filter(|schedule| cost(schedule) < to_beat) {
                self.best = Some((schedule, strategy));
            }
        }
    }

    fn avoids_spills(&self) -> bool {
        self.best.as_ref().is_some_and(|(schedule, _)| schedule.transfers() == 0)
    }
}

/// The orders to start from, the most promising first.
fn orders(
    graph: &Graph,
    remaining: &Remaining,
    heuristic: Heuristic,
    file: Pressure,
) -> Vec<Order> {
    if matches!(heuristic, Heuristic::SourceOrder | Heuristic::CriticalPath) {
        return vec![Order::of_source(graph, remaining)];
    }
    let operands = operands_by_need(graph, remaining);
    let mut orders = vec![Order::depth_first(graph, remaining, &operands)];
    if heuristic == Heuristic::Best {
        orders.push(Order::of_source(graph, remaining));
        let excess = |order: &Order| order.excess(file - COMFORTABLE_RESERVE);
        if orders.iter().any(|order| excess(order) > 0) {
            let delayed = [1, 0].map(|index| orders[index].delayed(graph, remaining, &operands));
            orders.extend(delayed);
            let mut rated: Vec<_> = orders.into_iter().map(|it| (excess(&it), it)).collect();
            rated.sort_by_key(|&(excess, _)| excess);
            orders = rated.into_iter().map(|(_, order)| order).collect();
        }
        orders.dedup_by(|a, b| a.tasks == b.tasks);
        orders.truncate(2);
    }
    orders
}

/// Fails only if there are too few registers for some single operation.
pub fn best_schedule(
    program: &Program,
    graph: &Graph,
    registers: u8,
    context: &mut Context,
) -> Option<Schedule> {
    let (remaining, heights) = (Remaining::new(graph), graph.heights());
    let (heuristic, file) = (context.settings.heuristic, Pressure::of_registers(registers));
    let orders = orders(graph, &remaining, heuristic, file);
    let one_per_word = context.settings.one_per_word;
    let bold = |order, priorities| Strategy {
        order,
        priorities,
        capacity: file - BOLD_RESERVE,
        registers,
        evicts_early: true,
        one_per_word,
    };
    let careful = |order, priorities| Strategy {
        capacity: file - CAREFUL_RESERVE,
        evicts_early: false,
        ..bold(order, priorities)
    };
    let bound = heights.iter().max().map_or(0, |height| height / 8 + 1) as usize;
    let mut search = Search { program, graph, remaining: &remaining, bound, best: None };
    let by_height = Some(&heights[..]);
    match heuristic {
        Heuristic::SourceOrder => search.try_each([bold(&orders[0], None)]),
        Heuristic::CriticalPath => search.try_each([bold(&orders[0], by_height)]),
        Heuristic::RegisterPressure => search.try_each([careful(&orders[0], None)]),
        Heuristic::Best => {
            if orders[0].excess(file - CAREFUL_RESERVE) == 0 {
                search.try_each(orders.iter().map(|order| bold(order, by_height)));
            }
            if !search.avoids_spills() {
                search.try_each(orders.iter().map(|order| careful(order, by_height)));
            }
            if !search.avoids_spills() {
                search.try_each(orders.iter().map(|order| careful(order, None)));
            }
        }
    }
    let (schedule, strategy) = search.best.take()?;
    if context.observer.is_attached() { search.observe(strategy, context) } else { Some(schedule) }
}
