//! Which ways of scheduling a block are tried, and which result is kept.

use std::ops::Range;
use std::sync::Arc;

use backend::schedule::{Assignment, MAX_SEARCHED, OpMap, Plan, report_searched, shorten};
use base::source::Failure;
use base::trace::{Context, Heuristic, Observer};
use view::Sort;

use super::graph::{Class, Graph};
use super::list::{ListScheduler, Schedule};
use super::placer::{GroupPlacer, NonAlu};
use super::priority::{Analysis, Fusion, Order, Ranking, Strategy};
use super::problem::problem;
use super::recorded::{PassInput, Recorded};
use super::tracker::{Checkpoint, Tracker};
use crate::ir::Program;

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

/// The exact search gets the small blocks that the trials leave at most this far above the bound.
const NEAR: u32 = 3;
/// What the search finds at all, it nearly always finds in so many steps.
const SEARCH_STEPS: u32 = 1500;

/// A block that needs no more registers than this is not scheduled again for pressure.
const FEW_REGISTERS: u32 = 4;

pub struct Scheduler<'p> {
    program: &'p Program,
    pub tracker: Tracker<'p>,
    pressure_limit: Option<u32>,
    /// The registers that earlier blocks need. A later block may use as many at no cost.
    registers: u32,
}

pub struct Trial {
    strategy: Strategy,
    /// The schedule that its strategy refined, as the group of each node.
    earlier: OpMap<u32>,
    /// The plan of the exact search, if the schedule is that and not the strategy's own.
    plan: Option<Vec<Assignment>>,
    pub schedule: Schedule,
    /// The state of the tracker after the block.
    end: Checkpoint,
}

impl Trial {
    pub fn recorded(
        &self,
        input: &Arc<PassInput>,
        body: Range<usize>,
        start: Checkpoint,
    ) -> Recorded {
        Recorded {
            input: input.clone(),
            body,
            strategy: self.strategy,
            earlier: self.earlier.clone(),
            start,
            non_alu: NonAlu::all_of(&self.schedule),
            is_searched: self.plan.is_some(),
        }
    }

    /// Takes a plan that the placer has accepted in place of the trial's own schedule.
    pub fn replace(&mut self, recorded: &Recorded, plan: Plan) -> Result<(), Failure> {
        let mut rebuilt = recorded.rebuild();
        let mut placer = rebuilt.placer();
        (self.schedule, _) = placer.lay_out(plan)?;
        self.end = placer.tracker.save(placer.graph);
        Ok(())
    }
}

impl<'p> Scheduler<'p> {
    pub fn new(program: &'p Program, tracker: Tracker<'p>, pressure_limit: Option<u32>) -> Self {
        Self { program, tracker, pressure_limit, registers: 0 }
    }

    pub fn best_trial(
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
            self.report(analysis, start, &best, &mut context.observer)?;
        }
        Ok(best)
    }

    /// Trials report nothing, so the best one runs again for the observer.
    fn report(
        &mut self,
        analysis: &Analysis,
        start: &Checkpoint,
        best: &Trial,
        observer: &mut Observer,
    ) -> Result<(), Failure> {
        let (graph, ranking) =
            (analysis.graph, Ranking::new(analysis, best.strategy, &best.earlier));
        let Some(plan) = &best.plan else {
            self.tracker.restore(graph, start);
            let (ranked, tracker) = ((best.strategy, &ranking), &mut self.tracker);
            return ListScheduler::new(self.program, graph, ranked, tracker, observer)
                .run()
                .map(drop);
        };
        let others = NonAlu::all_of(&best.schedule).into_iter().map(|it| (it.node, it.due));
        let mut taken = Vec::from_iter(others.chain(plan.iter().map(|it| (it.op, it.word))));
        taken.order_by_key(|&(_, word)| word);
        let problem = problem(self.program, graph, best.strategy, &ranking);
        report_searched(&problem, &taken, best.schedule.groups, observer);
        Ok(())
    }

    /// Makes a trial the block's schedule, from which the next block goes on.
    pub fn adopt(&mut self, graph: &Graph, trial: Trial) -> Schedule {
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
        Ok(Trial {
            strategy,
            earlier: earlier.clone(),
            plan: None,
            schedule,
            end: self.tracker.save(graph),
        })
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
        if (bound + 1..=bound + NEAR).contains(&best.schedule.groups)
            && let Some(trial) = self.search(analysis, start, &best, bound)
        {
            best = self.cheaper(best, trial);
        }
        Ok(best)
    }

    /// A shorter schedule than the trial's, if the exact search soon finds one.
    fn search(
        &mut self,
        analysis: &Analysis,
        start: &Checkpoint,
        best: &Trial,
        bound: u32,
    ) -> Option<Trial> {
        let (&Trial { strategy, .. }, graph, program) = (best, analysis.graph, self.program);
        let mut order =
            Vec::from_iter(graph.nodes.keys().filter(|&it| graph.node(it).class == Class::Alu));
        // The search would refuse too, but only after the problem has been built.
        if order.len() > MAX_SEARCHED {
            return None;
        }
        order.order_by_key(|&it| best.schedule.times[it]);
        let ranking = &Ranking::new(analysis, strategy, &best.earlier).without_holding();
        let problem = problem(program, graph, strategy, ranking);
        let (tracker, non_alu) = (&mut self.tracker, &NonAlu::all_of(&best.schedule));
        let mut placer = GroupPlacer { program, graph, strategy, ranking, tracker, start, non_alu };
        let plan =
            shorten(&problem, &order, &mut placer, (bound, best.schedule.groups), SEARCH_STEPS)?;
        let (schedule, _) = placer.lay_out(Plan { assignments: &plan, is_whole: true }).ok()?;
        let (earlier, end) = (best.earlier.clone(), self.tracker.save(graph));
        Some(Trial { strategy, earlier, plan: Some(plan), schedule, end })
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
