//! Decides whether a result on one set of inputs is wrong, or differs only by rounding.
//!
//! Measuring the effect of rounding takes many runs, so the tolerance starts at almost nothing and
//! is widened in stages, only for as long as a result lies outside it. Only the reference is ever
//! run for that, so a suspect cannot widen its own tolerance.

use std::collections::BTreeSet;

use base::machine::{Fault, NumberModel, Trace};
use driver::exec::invoke::{NamedExecutor, Outputs, ScalarKey};

use super::expectation::{Difference, Expectation};
use super::harness::{Harness, TestVector};
use super::ties::possible_ties;

/// How many runs with perturbed rounding the tolerance includes after each stage of widening.
const PERTURBED_RUNS: [u32; 3] = [5, 32, 256];
/// A long program gets fewer runs, which take about this many steps in all.
const PERTURBED_STEPS: u64 = 1 << 23;
/// A program that magnifies rounding gets this many times the runs and steps, as a last stage.
const FOR_RARE_ROUNDING: u32 = 16;

/// A run that does not do what the reference does.
pub enum Disagreement {
    WrongResult(Difference, Outputs),
    Fault(Fault),
}

/// The form of the program that says what is right, and the precision that is allowed for.
#[derive(Clone, Copy)]
pub struct Reference {
    pub record: usize,
    pub is_half: bool,
}

pub struct Oracle<'a> {
    harness: &'a Harness<'a>,
    reference: Reference,
    pub vector: &'a TestVector,
    pub expectation: Expectation,
    perturbed_runs: u32,
    /// The threads whose ties the tolerance includes.
    tied_threads: BTreeSet<usize>,
}

impl<'a> Oracle<'a> {
    /// `outputs` are those of the reference on `vector`. Only the `required` ones are compared.
    pub fn new(
        harness: &'a Harness<'a>,
        (reference, outputs): (Reference, Outputs),
        required: &BTreeSet<ScalarKey>,
        vector: &'a TestVector,
    ) -> Self {
        let environment = &vector.resources.environment;
        let expectation =
            Expectation::new(&harness.source, outputs, required, reference.is_half, environment);
        Self {
            harness,
            reference,
            vector,
            expectation,
            perturbed_runs: 0,
            tied_threads: BTreeSet::new(),
        }
    }

    /// Runs the program as each of these passes left it, and returns the first that is wrong.
    pub fn first_wrong_pass(
        &mut self,
        mut records: impl Iterator<Item = usize>,
    ) -> Option<(usize, Disagreement)> {
        records.find_map(|record| {
            let program = self.harness.after_pass(record, NumberModel::F32);
            Some((record, self.judge(self.vector.run(&program))?))
        })
    }

    /// Returns `None` as soon as rounding explains the outcome of a run.
    pub fn judge(&mut self, outcome: Result<Outputs, Fault>) -> Option<Disagreement> {
        while self.expectation.has_fixed_shape() {
            let row = match &outcome {
                Ok(outputs) => self.expectation.difference(outputs)?.row,
                Err(_) => 0,
            };
            let is_rare =
                outcome.as_ref().is_ok_and(|it| self.expectation.may_lack_rare_rounding(it));
            if !self.widen_tolerance(is_rare) && !self.allow_ties(row) {
                return Some(match outcome {
                    Ok(outputs) => {
                        Disagreement::WrongResult(self.expectation.difference(&outputs)?, outputs)
                    }
                    Err(fault) => Disagreement::Fault(fault),
                });
            }
        }
        None
    }

    /// Whether some result has been further off than the rounding of its last operation explains.
    pub fn was_widened(&self) -> bool {
        self.perturbed_runs > 0
    }

    /// Takes the next stage of widening. Returns false if none is left.
    fn widen_tolerance(&mut self, may_lack_rare_rounding: bool) -> bool {
        let done = self.perturbed_runs;
        let affordable = (PERTURBED_STEPS / (self.vector.source_steps + 1)).max(16) as u32;
        let stages = PERTURBED_RUNS.map(|runs| runs.min(affordable));
        let last = may_lack_rare_rounding.then(|| FOR_RARE_ROUNDING * stages[2]);
        let Some(runs) = stages.into_iter().chain(last).find(|&runs| runs > done) else {
            return false;
        };
        for seed in done..runs {
            if self.expectation.has_fixed_shape() {
                self.expectation.allow(self.vector.run(&self.perturbed(seed)));
            }
        }
        self.perturbed_runs = runs;
        true
    }

    /// Runs the reference with each possible tie of a thread alone, and with all of them. Returns
    /// false if that has been done.
    fn allow_ties(&mut self, thread: usize) -> bool {
        if !self.tied_threads.insert(thread) {
            return false;
        }
        let (mut vector, runs) = (self.vector.clone(), self.perturbed_runs.min(PERTURBED_RUNS[1]));
        let ties = possible_ties((0..runs).map(|seed| {
            let mut trace = Trace::of_thread(thread);
            // Each of these runs has been made before, so its outcome is already allowed for.
            let _ = self.perturbed(seed).run_traced(&vector.inputs, &vector.resources, &mut trace);
            trace
        }));
        let program = self.perturbed(0);
        for chosen in ties.chunks(1).take(runs as usize).chain([&ties[..]]) {
            vector.resources.environment.ties = chosen.to_vec();
            self.expectation.allow(vector.run(&program));
        }
        true
    }

    fn perturbed(&self, seed: u32) -> NamedExecutor<'a> {
        // Merging constants can make an fp16 chip more exact than the source's own steps.
        let half = self.reference.is_half && seed % 32 != 8;
        self.harness.after_pass(self.reference.record, NumberModel::Perturbed { half, seed })
    }
}
