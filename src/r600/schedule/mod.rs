//! Scheduling: each block becomes clauses of groups, and each value gets its channel.
//!
//! Several strategies are tried on a block and the cheapest schedule is kept. A strategy is an
//! order of urgency (`priority.rs`); `list.rs` and `fill.rs` follow it, and `group.rs` keeps the
//! rules. In an observed compilation each block is also kept (`recorded.rs`), so that it can later
//! describe itself (`problem.rs`) and lay out someone else's schedule (`placer.rs`).

mod emit;
mod fill;
mod graph;
mod group;
mod list;
mod placer;
mod ports;
mod priority;
mod problem;
mod recorded;
mod tracker;

use std::ops::Range;
use std::sync::Arc;

use backend::schedule::{OpMap, Plan, Recorder};
use base::source::Failure;
use base::trace::{Context, Heuristic, Observer, PassInfo};
pub use group::lock;
use view::Decision;

use self::graph::{Graph, ValueFacts};
pub use self::group::Usage;
use self::list::{Issue, ListScheduler, Schedule};
use self::placer::NonAlu;
use self::priority::{Analysis, Fusion, Order, Ranking, Strategy};
use self::recorded::{PassInput, Recorded};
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

/// Each is tried only while the best so far is above [`Analysis::target`] by more than the tolerance.
const TRIALS: &[Strategy] = &[
    strategy(Order::CriticalPath, Fusion::Critical, true),
    strategy(Order::Refined, Fusion::Never, false),
    strategy(Order::Deadline, Fusion::Useful, false),
    strategy(Order::Deadline, Fusion::Never, false),
    strategy(Order::Refined, Fusion::Critical, false),
    strategy(Order::CriticalPath, Fusion::Never, false),
];

/// The trials of one block may add up to this many operations, though every block gets two. In a
/// large block, a trial costs the most and gains the smallest share.
const TRIAL_BUDGET: usize = 400;
/// Beyond the budget, each trial that is made accepts one more group in this many above the bound.
const TOLERANCE: u32 = 32;

/// A block that needs no more registers than this is not scheduled again for pressure.
const FEW_REGISTERS: u32 = 4;

/// Schedules the program, and returns its instructions as they were. With a `pressure_limit`, it
/// keeps fewer scalars than that live, whatever that costs in groups.
pub fn schedule(
    program: &mut Program,
    context: &mut Context,
    recorder: &mut Recorder,
    pressure_limit: Option<u32>,
) -> Result<Vec<Inst>, Failure> {
    let insts = std::mem::take(&mut program.insts);
    let facts = ValueFacts::new(program, &insts);
    recorder.start_over();
    let input = recorder.is_recording().then(|| {
        let (program, settings) = (program.clone(), context.settings.clone());
        Arc::new(PassInput { program, insts: insts.clone(), facts: facts.clone(), settings })
    });
    let tracker = Tracker::new(program, &insts, &facts);
    let mut scheduler = Scheduler { program, tracker, pressure_limit, registers: 0 };
    let (mut out, mut start) = (Vec::with_capacity(insts.len()), 0);
    for (block, run) in (0..).zip(insts.split_inclusive(|inst| matches!(inst, Inst::Flow(..)))) {
        let (body, flow) =
            run.split_at(run.len() - usize::from(matches!(run.last(), Some(Inst::Flow(..)))));
        if !body.is_empty() {
            let graph = Graph::new(program, &facts, body, start as u32, &context.settings);
            report_dependences(&graph, block, &mut context.observer);
            let entry = scheduler.tracker.save(&graph);
            let mut best = scheduler.best_trial(&graph, &entry, context)?;
            if let Some(input) = &input {
                let recorded = Arc::new(best.recorded(input, start..start + body.len(), entry));
                let groups = best.schedule.groups;
                if let Some(plan) =
                    recorder.record(block, groups, recorded.clone(), &context.observer)
                {
                    best.replace(&recorded, Plan { assignments: &plan, is_whole: true })?;
                }
            }
            let schedule = scheduler.adopt(&graph, best);
            emit::emit(&graph, &schedule, context, &mut out);
        }
        out.extend_from_slice(flow);
        start += run.len();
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
    for &edge in graph.dependences.edges() {
        let [on, node] = [edge.from, edge.to].map(|node| graph.inst(node).origin());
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
    pressure_limit: Option<u32>,
    /// The registers that earlier blocks need. A later block may use as many at no cost.
    registers: u32,
}

struct Trial {
    strategy: Strategy,
    /// The schedule that its strategy refined, as the group of each node.
    earlier: OpMap<u32>,
    schedule: Schedule,
    /// The state of the tracker after the block.
    end: Checkpoint,
}

impl Trial {
    fn recorded(&self, input: &Arc<PassInput>, body: Range<usize>, start: Checkpoint) -> Recorded {
        let non_alu = self.schedule.issues.iter().filter_map(|issue| match *issue {
            Issue::Other(node) => Some(NonAlu { node, due: self.schedule.times[node] }),
            _ => None,
        });
        Recorded {
            input: input.clone(),
            body,
            strategy: self.strategy,
            earlier: self.earlier.clone(),
            start,
            non_alu: non_alu.collect(),
        }
    }

    /// Takes a plan that the placer has accepted in place of the trial's own schedule.
    fn replace(&mut self, recorded: &Recorded, plan: Plan) -> Result<(), Failure> {
        let mut placer = recorded.group_placer();
        (self.schedule, _) = placer.lay_out(plan)?;
        self.end = placer.tracker.save(&placer.graph);
        Ok(())
    }
}

impl Scheduler<'_> {
    fn best_trial(
        &mut self,
        graph: &Graph,
        start: &Checkpoint,
        context: &mut Context,
    ) -> Result<Trial, Failure> {
        let analysis = &Analysis::new(self.program, graph);
        let only = match (self.pressure_limit, context.settings.heuristic) {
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
        let mut best =
            self.try_strategy(analysis, start, only.unwrap_or(TRIALS[0]), &OpMap::new())?;
        if only.is_none() {
            best = self.improve(analysis, start, best)?;
        }
        if context.observer.is_attached() {
            // Trials report nothing, so the best one runs again for the observer.
            let ranking = Ranking::new(analysis, best.strategy, &best.earlier);
            let (tracker, observer) = (&mut self.tracker, &mut context.observer);
            tracker.restore(graph, start);
            ListScheduler::new(self.program, graph, (best.strategy, &ranking), tracker, observer)
                .run()?;
        }
        Ok(best)
    }

    /// Makes a trial the block's schedule, from which the next block goes on.
    fn adopt(&mut self, graph: &Graph, trial: Trial) -> Schedule {
        self.tracker.restore(graph, &trial.end);
        self.registers = self.registers.max(trial.schedule.registers);
        trial.schedule
    }

    fn try_strategy(
        &mut self,
        analysis: &Analysis,
        start: &Checkpoint,
        strategy: Strategy,
        earlier: &OpMap<u32>,
    ) -> Result<Trial, Failure> {
        let graph = analysis.graph;
        self.tracker.restore(graph, start);
        let ranking = Ranking::new(analysis, strategy, earlier);
        let (tracker, observer) = (&mut self.tracker, &mut Observer::default());
        let schedule =
            ListScheduler::new(self.program, graph, (strategy, &ranking), tracker, observer)
                .run()?;
        Ok(Trial { strategy, earlier: earlier.clone(), schedule, end: self.tracker.save(graph) })
    }

    fn improve(
        &mut self,
        analysis: &Analysis,
        start: &Checkpoint,
        mut best: Trial,
    ) -> Result<Trial, Failure> {
        let bound = analysis.target(best.schedule.groups);
        let affordable = (TRIAL_BUDGET / analysis.graph.nodes.len()).max(2);
        for (made, &strategy) in TRIALS.iter().enumerate().skip(1) {
            let tolerance = if made < affordable { 0 } else { bound * made as u32 / TOLERANCE };
            if best.schedule.groups > bound + tolerance {
                let trial = self.try_strategy(analysis, start, strategy, &best.schedule.times)?;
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
            let trial = self.try_strategy(analysis, start, strategy, &OpMap::new())?;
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
