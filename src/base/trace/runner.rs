//! The one place where passes are switched off, validated and recorded.

use std::sync::Arc;

use view::Decision;

use super::{Context, Ir, Pass, PassInfo, PassResult, Settings, Snapshot, Step};
use crate::source::{Failure, Stage};

/// The limit on rounds of a repeated group of passes. Stopping early costs only code size.
const MAX_ROUNDS: usize = 32;

/// One run of one pass.
#[derive(Clone)]
pub struct PassRecord {
    pub stage: Stage,
    pub info: PassInfo,
    pub changed: bool,
    /// The program after the pass.
    pub snapshot: Arc<dyn Snapshot>,
    pub decisions: Vec<Decision>,
}

/// Runs the passes of one program.
pub struct Runner {
    pub context: Context,
    /// The shader stage that new records belong to.
    pub stage: Stage,
    pub records: Vec<PassRecord>,
}

impl Runner {
    pub fn new(settings: Settings, stage: Stage) -> Self {
        Self { context: Context::new(settings), stage, records: Vec::new() }
    }

    pub fn run_steps<I: Ir>(&mut self, ir: &mut I, steps: &[Step<I>]) -> Result<(), Failure> {
        steps.iter().try_for_each(|step| match step {
            Step::Once(pass) => self.run(ir, pass).map(drop),
            Step::Repeat(passes) => self.repeat(ir, passes),
        })
    }

    pub fn repeat<I: Ir>(&mut self, ir: &mut I, passes: &[Pass<I>]) -> Result<(), Failure> {
        let mut idle_passes = 0;
        for _ in 0..MAX_ROUNDS {
            let mut restarts = false;
            for pass in passes {
                let changed = self.run(ir, pass)?;
                idle_passes = if changed { 0 } else { idle_passes + 1 };
                restarts |= changed && pass.restarts;
                if idle_passes == passes.len() {
                    return Ok(());
                }
            }
            if !restarts {
                break;
            }
        }
        Ok(())
    }

    pub fn run<I: Ir>(&mut self, ir: &mut I, pass: &Pass<I>) -> PassResult {
        self.run_with(ir, pass.info, pass.run)
    }

    /// Runs a pass that needs more than its IR.
    pub fn run_with<I: Ir>(
        &mut self,
        ir: &mut I,
        info: PassInfo,
        run: impl FnOnce(&mut I, &mut Context) -> PassResult,
    ) -> PassResult {
        if !self.is_enabled(info) {
            return Ok(false);
        }
        let changed = run(ir, &mut self.context).map_err(|failure| blame(info, failure))?;
        self.finish(ir, info, changed)?;
        Ok(changed)
    }

    /// Runs a pass that makes a new IR.
    pub fn translate<I: Ir>(
        &mut self,
        info: PassInfo,
        run: impl FnOnce(&mut Context) -> Result<I, Failure>,
    ) -> Result<I, Failure> {
        let ir = run(&mut self.context).map_err(|failure| blame(info, failure))?;
        self.finish(&ir, info, true)?;
        Ok(ir)
    }

    /// Forgets what was decided by the last pass, and by one that failed after it.
    pub fn discard_decisions(&mut self) {
        self.context.observer.take();
        if let Some(record) = self.records.last_mut() {
            record.decisions.clear();
        }
    }

    pub fn is_enabled(&self, info: PassInfo) -> bool {
        let Settings { disabled, unoptimised, .. } = &self.context.settings;
        let is_named = || disabled.iter().any(|name| name == info.name);
        !(info.optional && is_named() || info.simplifies && *unoptimised)
    }

    fn finish<I: Ir>(&mut self, ir: &I, info: PassInfo, changed: bool) -> Result<(), Failure> {
        let decisions = self.context.observer.take();
        if self.context.settings.record {
            let previous = self.records.iter().rfind(|record| record.stage == self.stage);
            let snapshot = match previous {
                Some(previous) if !changed => previous.snapshot.clone(),
                _ => ir.snapshot(),
            };
            self.records.push(PassRecord { stage: self.stage, info, changed, snapshot, decisions });
        }
        if changed && self.context.settings.validate {
            ir.validate().map_err(|error| blame(info, Failure::Internal(error.to_string())))?;
        }
        Ok(())
    }
}

/// Adds the name of the pass to an internal error.
fn blame(info: PassInfo, failure: Failure) -> Failure {
    match failure {
        Failure::Internal(message) => Failure::Internal(format!("pass {}: {message}", info.name)),
        input => input,
    }
}
