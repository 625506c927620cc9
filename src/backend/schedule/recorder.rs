//! Records a [`BlockScheduler`] for each block, and the state from which scheduling can run again.

use std::sync::{Arc, OnceLock};

use base::source::{Diagnostic, Failure, Stage};
use base::trace::{Observer, Origins, PassRecord, Runner, Settings};
use view::Decision;
use view::schedule::Place;

use super::modulo::{HandTable, LoopProblem};
use super::{Accepted, Assignment, BlockScheduler, LoopScheduler, RecordedBlock, Rejection};
use crate::Code;

/// A back end hands this to its schedule pass. The default records nothing.
#[derive(Default)]
pub struct Recorder {
    /// It is present only if the compilation is observed.
    restart: Option<Arc<Restart>>,
    blocks: Vec<BlockScheduler>,
    replacement: Option<Replacement>,
    /// The answer to the replacement when its block was last scheduled.
    verdict: Option<Result<Accepted, Rejection>>,
    is_replaced: bool,
}

/// A schedule to emit in place of the compiler's.
pub(super) enum Replacement {
    Block {
        block: u32,
        /// Spilling changes a block, and the places then no longer apply. The digest tells.
        digest: u32,
        places: Vec<Option<Place>>,
    },
    Loop(HandTable),
}

type Finish = dyn Fn(&mut Runner, &mut Recorder) -> Result<Box<dyn Code>, Failure> + Send + Sync;

/// The state of a stage's compilation just before it was first scheduled.
pub(super) struct Restart {
    settings: Settings,
    stage: Stage,
    origins: Origins,
    records: Vec<PassRecord>,
    had_errors: bool,
    /// It owns the unscheduled program, and takes a copy of it to machine code.
    finish: Box<Finish>,
}

/// A stage that was compiled again with a given schedule for one block.
pub struct Rescheduled {
    /// It is missing after a failure, which is then among the diagnostics.
    pub code: Option<Box<dyn Code>>,
    /// The diagnostics of the passes that ran again.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the compilation had reported an error before those passes.
    pub had_errors: bool,
    /// The origins of the stage. Those of a later stage's back end are not among them.
    pub origins: Origins,
    /// The records of all the stage's passes.
    pub records: Vec<PassRecord>,
    /// The answer to the schedule when its block was last scheduled. There is none if spilling had
    /// changed the block each time.
    pub verdict: Option<Result<Accepted, Rejection>>,
    /// Whether the code has the given schedule of a block. It does not if that needed too many registers, so
    /// that the stage was spilled and scheduled afresh.
    pub is_replaced: bool,
}

impl Recorder {
    /// Runs `finish`, the part of a pipeline from scheduling to machine code. If the compilation is
    /// observed, it first keeps a copy of `program`, so that `finish` can run again.
    pub fn run<P: Clone + Send + Sync + 'static, C: Code + 'static>(
        program: P,
        runner: &mut Runner,
        finish: fn(P, &mut Runner, &mut Recorder) -> Result<C, Failure>,
    ) -> Result<C, Failure> {
        let Runner { context, stage, records } = &*runner;
        let restart = context.observer.is_attached().then(|| {
            let program = program.clone();
            Arc::new(Restart {
                settings: context.settings.clone(),
                stage: *stage,
                origins: context.origins.clone(),
                records: records.iter().filter(|it| it.stage == *stage).cloned().collect(),
                had_errors: context.diagnostics.iter().any(Diagnostic::is_error),
                finish: Box::new(move |runner, recorder| {
                    Ok(Box::new(finish(program.clone(), runner, recorder)?))
                }),
            })
        });
        finish(program, runner, &mut Recorder { restart, ..Recorder::default() })
    }

    pub fn is_recording(&self) -> bool {
        self.restart.is_some()
    }

    /// Forgets the blocks so far, because the whole stage is about to be scheduled.
    pub fn start_over(&mut self) {
        self.blocks.clear();
        self.is_replaced = false;
    }

    /// Records a block that the scheduler has just put into `words` words, reporting to `observer`.
    /// Returns the whole plan that is to be emitted instead, if there is one.
    pub fn record(
        &mut self,
        number: u32,
        words: u32,
        block: Arc<dyn RecordedBlock>,
        observer: &Observer,
    ) -> Option<Vec<Assignment>> {
        let restart = self.restart.clone()?;
        let chosen = observer.this_block().iter().filter_map(|decision| match decision {
            Decision::Chosen { node, .. } => Some(*node),
            _ => None,
        });
        let (chosen, description) = (chosen.collect(), OnceLock::new());
        let scheduler = BlockScheduler { number, words, chosen, block, restart, description };
        let plan = self.replacement_plan(&scheduler);
        self.blocks.push(scheduler);
        plan
    }

    /// The table to emit for one of the loops, in place of the compiler's.
    pub fn hand_table(&self) -> Option<&HandTable> {
        if let Some(Replacement::Loop(table)) = &self.replacement { Some(table) } else { None }
    }

    /// Makes the schedulers that the finished code is to keep for these loops.
    pub fn loop_schedulers(&self, problems: Vec<LoopProblem>) -> Vec<LoopScheduler> {
        let scheduler = |problem| {
            Some(LoopScheduler { problem: Arc::new(problem), restart: self.restart.clone()? })
        };
        problems.into_iter().filter_map(scheduler).collect()
    }

    /// The schedulers that the finished code is to keep.
    pub fn take_blocks(&mut self) -> Vec<BlockScheduler> {
        std::mem::take(&mut self.blocks)
    }

    fn replacement_plan(&mut self, scheduler: &BlockScheduler) -> Option<Vec<Assignment>> {
        let Replacement::Block { block, digest, places } = self.replacement.as_ref()? else {
            return None;
        };
        if *block != scheduler.number || *digest != scheduler.problem().digest() {
            return None;
        }
        let mut checker = scheduler.checker();
        let verdict = self.verdict.insert(checker.check(places));
        let plan = checker.complete(verdict.as_ref().ok()?);
        self.is_replaced = plan.is_some();
        plan
    }
}

impl Restart {
    pub fn run(self: &Arc<Self>, replacement: Replacement) -> Rescheduled {
        let mut runner = Runner::new(self.settings.clone(), self.stage);
        runner.context.origins = self.origins.clone();
        runner.records = self.records.clone();
        let mut recorder = Recorder {
            restart: Some(self.clone()),
            replacement: Some(replacement),
            ..Recorder::default()
        };
        let outcome = (self.finish)(&mut runner, &mut recorder);
        let Runner { context, records, .. } = runner;
        let mut diagnostics = context.diagnostics;
        let code = match outcome {
            Ok(code) => Some(code),
            Err(failure) => {
                diagnostics.push(failure.into());
                None
            }
        };
        Rescheduled {
            is_replaced: recorder.is_replaced && code.is_some(),
            code,
            diagnostics,
            had_errors: self.had_errors,
            origins: context.origins,
            records,
            verdict: recorder.verdict,
        }
    }
}
