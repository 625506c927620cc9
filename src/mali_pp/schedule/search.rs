//! Which ways of scheduling a block are tried, and which result is kept.

use std::sync::Arc;

use backend::schedule::lower_bound;
use base::trace::{Context, Heuristic, Observer};
use view::Sort;

use super::graph::Graph;
use super::list::{Schedule, Scheduler, Strategy};
use super::order::{Order, operands_by_need};
use super::pressure::{Pressure, Remaining};
use super::recorded::Recorded;

/// Running ahead of the order leaves this much free, since varyings need lanes too and free lanes
/// get scattered.
const AGGRESSIVE_RESERVE: Pressure = Pressure { lanes: 2, halves: 0 };
const CONSERVATIVE_RESERVE: Pressure = Pressure { lanes: 5, halves: 1 };
/// Orders are compared by how far they eat into this.
const COMFORTABLE_RESERVE: Pressure = Pressure { lanes: 6, halves: 2 };

struct Search<'a> {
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
        Scheduler::new(self.graph, self.remaining, strategy, observer).finish()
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
            rated.order_by_key(|&(excess, _)| excess);
            orders = rated.into_iter().map(|(_, order)| order).collect();
        }
        orders.dedup_by(|a, b| a.operations == b.operations);
        orders.truncate(2);
    }
    orders
}

pub struct Best {
    pub schedule: Schedule,
    /// It is present if the compilation is observed.
    pub recorded: Option<Recorded>,
}

/// Fails only if there are too few registers for some single operation.
pub fn best_schedule(graph: &Arc<Graph>, registers: u8, context: &mut Context) -> Option<Best> {
    let (remaining, timing) = (Remaining::new(graph), graph.timing());
    let heights = graph.heights(&timing);
    let (heuristic, file) = (context.settings.heuristic, Pressure::of_registers(registers));
    let orders = orders(graph, &remaining, heuristic, file);
    let one_per_word = context.settings.one_per_word;
    let aggressive = |order, priorities| Strategy {
        order,
        priorities,
        capacity: file - AGGRESSIVE_RESERVE,
        registers,
        evicts_early: true,
        one_per_word,
    };
    let conservative = |order, priorities| Strategy {
        capacity: file - CONSERVATIVE_RESERVE,
        evicts_early: false,
        ..aggressive(order, priorities)
    };
    let bound = lower_bound(&timing, []) as usize;
    let mut search = Search { graph, remaining: &remaining, bound, best: None };
    let by_height = Some(&heights);
    match heuristic {
        Heuristic::SourceOrder => search.try_each([aggressive(&orders[0], None)]),
        Heuristic::CriticalPath => search.try_each([aggressive(&orders[0], by_height)]),
        Heuristic::RegisterPressure => search.try_each([conservative(&orders[0], None)]),
        Heuristic::Best => {
            if orders[0].excess(file - CONSERVATIVE_RESERVE) == 0 {
                search.try_each(orders.iter().map(|order| aggressive(order, by_height)));
            }
            if !search.avoids_spills() {
                search.try_each(orders.iter().map(|order| conservative(order, by_height)));
            }
            if !search.avoids_spills() {
                search.try_each(orders.iter().map(|order| conservative(order, None)));
            }
        }
    }
    let (schedule, strategy) = search.best.take()?;
    if !context.observer.is_attached() {
        return Some(Best { schedule, recorded: None });
    }
    // Trials report nothing, so the best one runs again for the observer.
    let schedule = search.run(strategy, &mut context.observer)?;
    Some(Best { recorded: Some(Recorded::new(graph, strategy, &schedule)), schedule })
}
