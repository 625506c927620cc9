//! Runs a stage's source, its passes and its final code on the same inputs, and reports the first
//! of them that disagrees with the source.
//!
//! The source is the stage's first NIR. Inputs come first from seeds and then from [`Steering`].
//! A *trial* is one set of inputs, and it is *conclusive* if the source's result on it is defined
//! and does not hinge on rounding.

use std::collections::BTreeSet;

use base::machine::{Fault, Port, Trace};
use base::source::Stage;
use driver::exec::invoke::{NamedExecutor, ScalarKey, key};

use super::expectation::Expectation;
use super::harness::{Harness, TestCase, are_linked};
use super::mismatch::{self, scalar_name};
use super::oracle::Oracle;
use super::steer::Steering;
use super::{Coverage, Effort, Mismatch, Verdict};

/// With fewer conclusive trials than this, the verdict is "inconclusive".
const MIN_CONCLUSIVE_TRIALS: usize = 4;
/// Not every seed gives a conclusive trial, so this many are tried for each trial that is wanted.
const SEEDS_PER_TRIAL: usize = 4;
/// The check stops after this many runs reach the step limit, because each takes as long as many
/// whole checks.
const MAX_ENDLESS_RUNS: usize = 2;

/// Returns `None` if the stage did not compile.
pub fn check(harness: &Harness, effort: Effort) -> Option<Verdict> {
    let final_code = harness.final_code()?;
    let required_outputs = match required_outputs(harness, &final_code) {
        Ok(outputs) => outputs,
        Err(mismatch) => return Some(Verdict::Mismatch(mismatch)),
    };
    let mut checker = Checker {
        harness,
        effort,
        final_code,
        required_outputs,
        conclusive_trials: 0,
        endless_runs: 0,
        words_run: BTreeSet::new(),
    };
    Some(match checker.run_trials() {
        Ok(()) => checker.verdict_without_mismatch(),
        Err(mismatch) => Verdict::Mismatch(mismatch),
    })
}

/// The outputs whose values are compared. Linking may remove any other.
///
/// A fragment shader must keep all of its outputs. Any other stage must keep those that the next
/// stage's final code reads, and it is a mismatch if one is not at the location that is read.
fn required_outputs(
    harness: &Harness,
    final_code: &NamedExecutor,
) -> Result<BTreeSet<ScalarKey>, Box<Mismatch>> {
    let Harness { compilation, compiled, source, .. } = harness;
    let kept = if compiled.stage == Stage::Fragment { source } else { final_code };
    let mut required: BTreeSet<_> = kept.outputs.iter().map(key).collect();
    // A log does not say that its stages were linked, so each is checked alone.
    if compiled.imported.is_none()
        && let Some(next) = compilation.stages.iter().find(|it| it.stage > compiled.stage)
        && next.succeeded
        && let Some(next_source) = NamedExecutor::source(compilation, next.stage)
        && are_linked(source, &next_source)
        && let Some(next_code) = next.executor().map(NamedExecutor::new)
    {
        let mut misplaced = None;
        for input in &next_code.inputs {
            let declared = next_source.inputs.iter().find(|port| key(port) == key(input));
            let Some(intended) = declared.and_then(|port| source.output_feeding(port)) else {
                continue;
            };
            required.insert(key(intended));
            if let Some(actual) = final_code.output_feeding(input)
                && key(actual) != key(intended)
            {
                misplaced = Some([input, actual].map(|port: &Port| scalar_name(&key(port))));
            }
        }
        if let Some([input, actual]) = misplaced {
            let reader = next.stage.name();
            let summary = format!("the {reader} shader reads {input} where {actual} lies");
            return Err(Box::new(Mismatch { summary, ..Mismatch::default() }));
        }
    }
    Ok(required)
}

/// The state of the check of one stage.
struct Checker<'a> {
    harness: &'a Harness<'a>,
    effort: Effort,
    final_code: NamedExecutor<'a>,
    required_outputs: BTreeSet<ScalarKey>,
    conclusive_trials: usize,
    /// How many runs of the source have reached the step limit.
    endless_runs: usize,
    /// The machine words that have run in a conclusive trial.
    words_run: BTreeSet<u32>,
}

impl Checker<'_> {
    /// Stops at the first mismatch.
    fn run_trials(&mut self) -> Result<(), Box<Mismatch>> {
        let mut steering = Steering::new(self.harness, self.effort.steering_runs);
        for seed in 0..(SEEDS_PER_TRIAL * self.effort.trials) as u32 {
            if self.conclusive_trials == self.effort.trials || self.source_seems_endless() {
                break;
            }
            self.run_trial(&TestCase { seed, ..TestCase::default() }, &mut steering)?;
        }
        while !self.source_seems_endless()
            && let Some(case) = steering.next_case()
        {
            self.run_trial(&case, &mut steering)?;
        }
        Ok(())
    }

    fn source_seems_endless(&self) -> bool {
        self.endless_runs >= MAX_ENDLESS_RUNS
    }

    /// Inputs on which the source itself fails prove nothing about the compiler, so they pass.
    fn run_trial(&mut self, case: &TestCase, steering: &mut Steering) -> Result<(), Box<Mismatch>> {
        let harness = self.harness;
        let Some(vector) = harness.test_vector(case) else { return Ok(()) };
        let outputs = steering.run_source(case, &vector);
        self.endless_runs += usize::from(outputs == Err(Fault::Endless));
        let Ok(outputs) = outputs else { return Ok(()) };
        let required = &self.required_outputs;
        let expectation =
            Expectation::new(&harness.source, outputs, required, &vector, harness.model);
        let mut oracle = Oracle::new(harness, expectation);

        let mut trace = Trace::default();
        let in_final_code = oracle.check_final_code(&self.final_code, &mut trace);
        let runs_every_pass = self.conclusive_trials < self.effort.trials_of_every_pass
            && oracle.expectation.is_conclusive();
        let in_pass = if in_final_code.is_some() || runs_every_pass {
            oracle.first_wrong_pass()
        } else {
            None
        };
        let (record, disagreement) = match (in_pass, in_final_code) {
            (Some((record, disagreement)), _) => (Some(record), disagreement),
            // Running the passes can widen the tolerance enough to explain the final code's result.
            (None, Some(disagreement)) if oracle.still_rejects(&disagreement) => {
                (None, disagreement)
            }
            (None, _) => {
                if oracle.expectation.is_conclusive() {
                    self.conclusive_trials += 1;
                    self.words_run.append(&mut trace.words_run);
                }
                return Ok(());
            }
        };
        let expected = &oracle.expectation.outputs;
        Err(Box::new(mismatch::describe(harness, case, &vector, record, disagreement, expected)))
    }

    fn verdict_without_mismatch(&self) -> Verdict {
        if self.conclusive_trials >= MIN_CONCLUSIVE_TRIALS {
            let stats = self.harness.compiled.code().map(|code| code.stats());
            let words = stats.and_then(|stats| stats.words.or(stats.alu_groups));
            let coverage = words.map(|words| Coverage { run: self.words_run.len() as u32, words });
            Verdict::Agree { trials: self.conclusive_trials, coverage }
        } else if self.endless_runs > 0 {
            Verdict::Inconclusive("the source loops without end on generated inputs")
        } else {
            Verdict::Inconclusive(
                "on nearly all inputs the result is undefined, or rounding decides it",
            )
        }
    }
}
