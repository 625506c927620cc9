//! Which ways of scheduling a block are tried, and which result is kept.
//!
//! The first trials start from orders that keep few values live. Each later one starts from the best
//! schedule so far, pushed as late as the units allow, which closes the gaps that a forward pass
//! leaves (forward-backward improvement). The last follow the exact search, in a small block.

use std::cmp::Reverse;
use std::sync::Arc;

use backend::schedule::{OpId, OpMap, Resource, Timing, lower_bound, shorten};
use base::source::Failure;
use base::trace::{Heuristic, Observer, Settings};
use rustc_hash::FxHashMap;
use view::Sort;

use super::deadlines::deadlines;
use super::graph::{Graph, GraphBuilder, PartId};
use super::list::{Schedule, Scheduler, Strategy};
use super::order::{Operands, Order, operands_by_need};
use super::placer::WordPlacer;
use super::pressure::{Pressure, Remaining};
use super::problem::problem;
use super::recorded::Recorded;
use crate::ir::{BlockId, Program};
use crate::isa::{REGISTERS, Unit, UnitSet};
use crate::regalloc::register_limit;

/// Orders are compared by how far they eat into this.
const COMFORTABLE_RESERVE: Pressure = Pressure { lanes: 6, halves: 2 };

/// In a block of up to this many operations, more trials cost little.
const SMALL_BLOCK: usize = 80;

/// What the exact search finds at all, it mostly finds in so many steps.
const SEARCH_STEPS: u32 = 4000;

/// What decides between the operations that are ready.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    Order,
    Height,
    Deadline,
}

/// How much of the register file is left free by running ahead of the order. Varyings need lanes
/// too, and free lanes get scattered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reserve {
    Small,
    /// As `Small`, and nothing is evicted while anything else can be done.
    Patient,
    Large,
}

/// A [`Strategy`] that owns its parts.
#[derive(Clone)]
pub struct Trial {
    order: Arc<Order>,
    pub priority: Priority,
    priorities: Option<OpMap<u32>>,
    reserve: Reserve,
    registers: u8,
}

impl Trial {
    pub fn strategy(&self, one_per_word: bool) -> Strategy<'_> {
        let (lanes, halves, evicts_early) = match self.reserve {
            Reserve::Small => (2, 0, true),
            Reserve::Patient => (2, 0, false),
            Reserve::Large => (5, 1, false),
        };
        Strategy {
            order: &self.order,
            priorities: self.priorities.as_ref(),
            capacity: Pressure::of_registers(self.registers) - Pressure { lanes, halves },
            registers: self.registers,
            evicts_early,
            one_per_word,
        }
    }

    pub fn run(
        &self,
        graph: &Graph,
        remaining: &Remaining,
        one_per_word: bool,
        observer: &mut Observer,
    ) -> Option<Schedule> {
        Scheduler::new(graph, remaining, self.strategy(one_per_word), observer).finish()
    }
}

struct Search<'a> {
    graph: &'a Graph,
    remaining: Remaining,
    operands: Operands,
    timing: Timing<PartId>,
    registers: u8,
    one_per_word: bool,
    /// No schedule has fewer words.
    bound: usize,
    best: Option<(Schedule, Trial)>,
}

/// A spill or a fill rides in a word for free, but goes to memory; it counts as two words.
pub fn cost(schedule: &Schedule) -> usize {
    schedule.words.len() + 2 * schedule.transfers()
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.best
            .as_ref()
            .is_some_and(|(best, _)| best.transfers() == 0 && best.words.len() <= self.bound)
    }

    fn spills(&self) -> bool {
        self.best.as_ref().is_none_or(|(best, _)| best.transfers() > 0)
    }

    fn attempt(&mut self, order: &Arc<Order>, priority: Priority, reserve: Reserve) {
        if self.is_done() {
            return;
        }
        let sequence = order.operations.iter().copied().chain(self.graph.terminator);
        let priorities = match priority {
            Priority::Order => None,
            Priority::Height => Some(self.graph.heights(&self.timing)),
            Priority::Deadline => Some(deadlines(self.graph, sequence)),
        };
        let trial = Trial {
            order: order.clone(),
            priority,
            priorities,
            reserve,
            registers: self.registers,
        };
        let to_beat = self.best.as_ref().map_or(usize::MAX, |(best, _)| cost(best));
        let schedule =
            trial.run(self.graph, &self.remaining, self.one_per_word, &mut Observer::default());
        if let Some(schedule) = schedule.filter(|it| cost(it) <= to_beat) {
            self.best = Some((schedule, trial));
        }
    }

    /// The orders to start from, the most promising first.
    fn orders(&self) -> Vec<Arc<Order>> {
        let Self { graph, remaining, operands, .. } = self;
        let mut orders = vec![
            Order::depth_first(graph, remaining, operands),
            Order::of_source(graph, remaining),
        ];
        let excess = |order: &Order| {
            order.excess(Pressure::of_registers(self.registers) - COMFORTABLE_RESERVE)
        };
        if orders.iter().any(|order| excess(order) > 0) {
            let delayed = [1, 0].map(|index| orders[index].delayed(graph, remaining, operands));
            orders.extend(delayed);
            for index in 0..3 {
                let order = orders[index].bottom_up(graph, remaining);
                orders.extend([order.delayed(graph, remaining, operands), order]);
            }
            let mut rated = Vec::from_iter(orders.into_iter().map(|it| (excess(&it), it)));
            rated.order_by_key(|&(excess, _)| excess);
            orders = rated.into_iter().map(|(_, order)| order).collect();
        }
        orders.dedup_by(|a, b| a.operations == b.operations);
        orders.into_iter().map(Arc::new).collect()
    }

    /// Starts from the order of the best schedule, once that is pushed as late as the units allow.
    fn refine(&mut self, priority: Priority, reserve: Reserve) {
        let Some((best, _)) = self.best.as_ref().filter(|_| !self.is_done()) else { return };
        let sequence = by_deadline(self.graph, best);
        let order = Order::of_sequence(self.graph, &self.remaining, sequence.into_iter());
        self.attempt(&Arc::new(order), priority, reserve);
    }

    fn explore(&mut self) {
        let orders = self.orders();
        self.attempt(&orders[0], Priority::Height, Reserve::Small);
        if orders.len() == 1 || self.spills() {
            self.attempt(&orders[0], Priority::Deadline, Reserve::Patient);
        }
        if let Some(second) = orders.get(1) {
            self.attempt(second, Priority::Deadline, Reserve::Patient);
        }
        self.refine(Priority::Deadline, Reserve::Small);
        if self.best.is_none() {
            self.attempt(&orders[0], Priority::Order, Reserve::Large);
        }
        if self.spills() {
            self.refine(Priority::Height, Reserve::Large);
        } else if self.graph.operations.len() <= SMALL_BLOCK {
            self.refine(Priority::Order, Reserve::Patient);
            self.attempt(&orders[0], Priority::Deadline, Reserve::Small);
        }
        if let Some(order) = self.searched_order().map(Arc::new) {
            self.attempt(&order, Priority::Order, Reserve::Patient);
            self.attempt(&order, Priority::Order, Reserve::Small);
        }
    }

    /// The order of a shorter schedule than the best, if the exact search soon finds one.
    fn searched_order(&self) -> Option<Order> {
        let (best, trial) = self.best.as_ref()?;
        let Self { graph, remaining, .. } = self;
        if self.is_done()
            || self.spills()
            || self.one_per_word
            || graph.operations.len() > SMALL_BLOCK
        {
            return None;
        }
        let (problem, strategy) = (problem(graph, trial.priority), trial.strategy(false));
        let mut placer =
            WordPlacer { graph, remaining: remaining.clone(), strategy, compilers: best };
        let lengths = (problem.simple_bound(), best.length(graph));
        let plan =
            shorten(&problem, &by_deadline(graph, best), &mut placer, lengths, SEARCH_STEPS)?;
        Some(Order::of_sequence(graph, remaining, plan.into_iter().map(|it| it.op)))
    }
}

/// The operations of a schedule in the order that they have if it is pushed as late as it can go.
fn by_deadline(graph: &Graph, schedule: &Schedule) -> Vec<OpId> {
    let mut sequence = schedule.sequence(graph);
    let deadlines = deadlines(graph, sequence.iter().copied());
    sequence.order_by_key(|&operation| Reverse(deadlines[operation]));
    sequence
}

/// The units that bound most blocks.
fn busiest_units(graph: &Graph) -> impl Iterator<Item = Resource> {
    use Unit::*;
    let sets: [&[Unit]; 5] =
        [&[VectorAdd], &[VectorAdd, ScalarAdd], &[Combine], &[VectorMultiply], &[Varying]];
    sets.into_iter().map(|units| {
        let set = UnitSet::from_iter(units.iter().copied());
        let parts = graph.parts.values().filter(|part| part.all_units().without(set).is_empty());
        Resource::anywhere(set.len(), parts.count() as u32)
    })
}

/// Finds the best schedule of each block. Only a schedule shows whether a block spills, so
/// `rematerialize` has them found, and keeps them here for the pass that emits them.
#[derive(Default)]
pub struct Schedules {
    graphs: Option<GraphBuilder>,
    kept: FxHashMap<BlockId, Recorded>,
}

impl Schedules {
    /// A register limit gives way if one operation needs more.
    pub fn take(
        &mut self,
        program: &Program,
        block: BlockId,
        settings: &Settings,
    ) -> Result<Recorded, Failure> {
        if let Some(best) = self.kept.remove(&block) {
            return Ok(best);
        }
        let graphs = self.graphs.get_or_insert_with(|| GraphBuilder::new(program));
        let (graph, mut limits) =
            (graphs.build(program, block), register_limit(settings)..=REGISTERS);
        let best = limits.find_map(|registers| search(&graph, registers, settings));
        let (compilers, trial) =
            best.ok_or_else(|| Failure::internal("an operation fits in no word"))?;
        Ok(Recorded { graph: Arc::new(graph), trial, compilers })
    }

    pub fn keep(&mut self, block: BlockId, best: Recorded) {
        self.kept.insert(block, best);
    }
}

/// Fails only if there are too few registers for some single operation.
fn search(graph: &Graph, registers: u8, settings: &Settings) -> Option<(Schedule, Trial)> {
    let (remaining, timing) = (Remaining::new(graph), graph.timing());
    let operands = operands_by_need(graph, &remaining);
    let bound = lower_bound(&timing, busiest_units(graph)) as usize;
    let one_per_word = settings.one_per_word;
    let mut search =
        Search { graph, remaining, operands, timing, registers, one_per_word, bound, best: None };
    let source = |search: &Search| Arc::new(Order::of_source(graph, &search.remaining));
    match settings.heuristic {
        Heuristic::SourceOrder => search.attempt(&source(&search), Priority::Order, Reserve::Small),
        Heuristic::CriticalPath => {
            search.attempt(&source(&search), Priority::Height, Reserve::Small)
        }
        Heuristic::RegisterPressure => {
            let order = Order::depth_first(graph, &search.remaining, &search.operands);
            search.attempt(&Arc::new(order), Priority::Order, Reserve::Large);
        }
        Heuristic::Best => search.explore(),
    }
    search.best
}
