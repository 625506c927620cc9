//! Scheduling: each block becomes clauses of groups, and each value gets its channel.
//!
//! Several strategies are tried on a block and the cheapest schedule is kept. A strategy is an order
//! of urgency (`priority.rs`); `list.rs` and `fill.rs` follow it, and `group.rs` keeps the rules.
//! `problem.rs` and `follow.rs` open a block to the shared bounds, search and schedules by hand.

mod emit;
mod fill;
mod follow;
mod graph;
mod group;
mod list;
mod ports;
mod priority;
mod problem;
mod tracker;

use backend::study::{self, Plan};
use base::source::Failure;
use base::trace::{Context, Heuristic, Observer, PassInfo};
pub use group::lock;
use view::Decision;

use self::follow::Desk;
use self::graph::{Graph, ValueFacts};
pub use self::group::Usage;
use self::list::{Attempt, Schedule};
use self::priority::{Fusion, Order, Ranking, Strategy};
use self::tracker::{Checkpoint, Tracker};
use super::ir::{Inst, Phase, Program};

pub const SCHEDULE: PassInfo = PassInfo::required(
    "schedule",
    "Packs operations into groups and clauses, choosing slots and channels together.",
);

const UNLIMITED: u32 = i32::MAX as u32;

const fn strategy(order: Order, fusion: Fusion, batches_fetches: bool) -> Strategy {
    let (pressure_limit, lookahead, one_per_word) = (UNLIMITED, 0, false);
    Strategy { order, fusion, one_per_word, batches_fetches, pressure_limit, lookahead }
}

/// Each is tried only while the best so far is longer than the lower bound.
const TRIALS: &[Strategy] = &[
    strategy(Order::CriticalPath, Fusion::Useful, true),
    strategy(Order::CriticalPath, Fusion::Never, false),
    strategy(Order::Deadline, Fusion::Never, false),
    strategy(Order::Refined, Fusion::Useful, false),
];

/// A block that needs no more registers than this is not scheduled again for pressure.
const FEW_REGISTERS: u32 = 4;

/// Schedules the program, and returns its instructions as they were. `frugal` is a number of live
/// scalars to stay under at any cost in groups.
pub fn schedule(
    program: &mut Program,
    context: &mut Context,
    frugal: Option<u32>,
) -> Result<Vec<Inst>, Failure> {
    let insts = std::mem::take(&mut program.insts);
    let facts = ValueFacts::new(program, &insts);
    let mut scheduler =
        Scheduler { program, tracker: Tracker::new(program, &insts, &facts), frugal, registers: 0 };
    let (mut out, mut start) = (Vec::with_capacity(insts.len()), 0);
    for (block, run) in (0..).zip(insts.split_inclusive(|inst| matches!(inst, Inst::Flow(..)))) {
        let (body, flow) =
            run.split_at(run.len() - usize::from(matches!(run.last(), Some(Inst::Flow(..)))));
        if !body.is_empty() {
            let graph = Graph::new(program, &facts, body, start, &context.settings);
            report_dependences(&graph, block, &mut context.observer);
            let schedule = scheduler.schedule_block(block, &graph, context)?;
            emit::emit(&graph, &schedule, context, &mut out);
        }
        out.extend_from_slice(flow);
        start += run.len() as u32;
    }
    let channels: Vec<_> =
        program.values.keys().map(|value| scheduler.tracker.channel(value)).collect();
    for (info, channel) in program.values.values_mut().zip(channels) {
        (info.channel, info.pinned) = (channel.unwrap_or(info.channel), true);
    }
    (program.insts, program.phase) = (out, Phase::Scheduled);
    Ok(insts)
}

fn report_dependences(graph: &Graph, block: u32, observer: &mut Observer) {
    if !observer.is_attached() {
        return;
    }
    observer.report(|| Decision::Block { block });
    for &edge in &graph.edges {
        let [on, node] = [edge.from, edge.to].map(|node| graph.insts[node as usize].origin());
        let distance = graph.separation(edge);
        if let (Some(on), Some(node)) = (on, node) {
            observer.report(|| Decision::Depends {
                node: node.id(),
                on: on.id(),
                kind: edge.kind,
                distance,
            });
        }
    }
}

struct Scheduler<'p> {
    program: &'p Program,
    tracker: Tracker<'p>,
    frugal: Option<u32>,
    /// What earlier blocks need; a later one may use as many for nothing.
    registers: u32,
}

struct Trial {
    strategy: Strategy,
    /// The times that its strategy refined.
    earlier: Vec<u32>,
    schedule: Schedule,
    end: Checkpoint,
}

impl Scheduler<'_> {
    fn schedule_block(
        &mut self,
        block: u32,
        graph: &Graph,
        context: &mut Context,
    ) -> Result<Schedule, Failure> {
        let start = self.tracker.save(graph);
        let only = match (self.frugal, context.settings.heuristic) {
            (Some(pressure_limit), _) => {
                Some(Strategy { pressure_limit, ..strategy(Order::Source, Fusion::Never, false) })
            }
            (_, Heuristic::Best) => None,
            (_, Heuristic::SourceOrder) => Some(strategy(Order::Source, Fusion::Useful, false)),
            (_, Heuristic::CriticalPath) => {
                Some(strategy(Order::CriticalPath, Fusion::Useful, true))
            }
            (_, Heuristic::RegisterPressure) => Some(Strategy {
                pressure_limit: 8,
                lookahead: 1,
                ..strategy(Order::LateSource, Fusion::Useful, false)
            }),
        };
        let alone = |it| Strategy { one_per_word: true, fusion: Fusion::Never, ..it };
        let only =
            if context.settings.one_per_word { only.or(Some(TRIALS[0])).map(alone) } else { only };
        let mut best = self.try_strategy(graph, &start, only.unwrap_or(TRIALS[0]), &[])?;
        if only.is_none() {
            best = self.improve(graph, &start, best)?;
        }
        if context.observer.is_attached() {
            self.observe(block, graph, &start, &mut best, context)?;
        }
        self.tracker.restore(graph, &best.end);
        self.registers = self.registers.max(best.schedule.registers);
        Ok(best.schedule)
    }

    /// Runs the best trial again for the observer. A study may replace its schedule.
    fn observe(
        &mut self,
        block: u32,
        graph: &Graph,
        start: &Checkpoint,
        best: &mut Trial,
        context: &mut Context,
    ) -> Result<(), Failure> {
        let (program, tracker, strategy) = (self.program, &mut self.tracker, best.strategy);
        let ranking = Ranking::new(program.chip, graph, strategy, &best.earlier);
        tracker.restore(graph, start);
        Attempt::new(program, graph, (strategy, &ranking), tracker, &mut context.observer).run()?;
        if !study::is_studied(context, program.interface.stage) {
            return Ok(());
        }
        let problem = problem::problem(block, program, graph, (strategy, &ranking));
        let desk = Desk::new(program, graph, (strategy, ranking), &best.schedule, start);
        let mut follow = |plan: Plan| Ok(desk.follow(plan, tracker)?.1);
        if let Some(moves) = study::attend(problem, best.schedule.groups, &mut follow, context)
            && let Ok((schedule, _)) = desk.follow(Plan { moves: &moves, is_whole: true }, tracker)
        {
            (best.schedule, best.end) = (schedule, tracker.save(graph));
        }
        Ok(())
    }

    fn try_strategy(
        &mut self,
        graph: &Graph,
        start: &Checkpoint,
        strategy: Strategy,
        earlier: &[u32],
    ) -> Result<Trial, Failure> {
        self.tracker.restore(graph, start);
        let ranking = Ranking::new(self.program.chip, graph, strategy, earlier);
        let (tracker, observer) = (&mut self.tracker, &mut Observer::default());
        let schedule =
            Attempt::new(self.program, graph, (strategy, &ranking), tracker, observer).run()?;
        Ok(Trial { strategy, earlier: earlier.to_vec(), schedule, end: self.tracker.save(graph) })
    }

    fn improve(
        &mut self,
        graph: &Graph,
        start: &Checkpoint,
        mut best: Trial,
    ) -> Result<Trial, Failure> {
        let bound = priority::lower_bound(self.program.chip, graph);
        for &strategy in &TRIALS[1..] {
            if best.schedule.groups > bound {
                let trial = self.try_strategy(graph, start, strategy, &best.schedule.times)?;
                best = self.cheaper(best, trial);
            }
        }
        if best.schedule.registers > self.registers.max(FEW_REGISTERS) {
            let pressure_limit = best.schedule.pressure / 2;
            let strategy = Strategy {
                pressure_limit,
                lookahead: 2,
                ..strategy(Order::LateSource, best.strategy.fusion, false)
            };
            let trial = self.try_strategy(graph, start, strategy, &[])?;
            best = self.cheaper(best, trial);
        }
        Ok(best)
    }

    fn cheaper(&self, first: Trial, second: Trial) -> Trial {
        let cost = |schedule: &Schedule| {
            100 * schedule.groups
                + 60 * schedule.registers.max(self.registers)
                + 20 * schedule.clauses
                + schedule.units
        };
        if cost(&second.schedule) < cost(&first.schedule) { second } else { first }
    }
}
