//! Decides whether a result on one set of inputs is wrong, or differs only by rounding.
//!
//! Measuring the effect of rounding takes many runs, so the tolerance starts at almost nothing and
//! is widened in stages, only for as long as a result lies outside it.

use std::collections::BTreeSet;

use base::machine::{Fault, NumberModel, Trace};
use base::trace::Level;
use driver::exec::invoke::{NamedExecutor, Outputs};

use super::expectation::{Difference, Expectation};
use super::harness::Harness;

/// How many runs with perturbed rounding the first widening of the tolerance takes.
const FIRST_PERTURBED_RUNS: u32 = 5;
/// How many are made in all before a result counts as wrong.
const ALL_PERTURBED_RUNS: u32 = 64;

/// A run that does not do what the source does.
pub enum Disagreement {
    WrongResult(Difference, Outputs),
    Fault(Fault),
}

pub struct Oracle<'a> {
    harness: &'a Harness<'a>,
    pub expectation: Expectation<'a>,
    /// How many perturbed runs of the source the tolerance includes so far.
    perturbed_runs: u32,
    /// The pass records whose own sensitivity to rounding the tolerance includes so far.
    perturbed_records: BTreeSet<usize>,
}

impl<'a> Oracle<'a> {
    pub fn new(harness: &'a Harness<'a>, expectation: Expectation<'a>) -> Self {
        Self { harness, expectation, perturbed_runs: 0, perturbed_records: BTreeSet::new() }
    }

    /// Runs the final code, and adds what it does to `trace`.
    pub fn check_final_code(
        &mut self,
        code: &NamedExecutor,
        trace: &mut Trace,
    ) -> Option<Disagreement> {
        let last_nir = self.harness.later_records().rfind(|&record| self.is_nir(record));
        let outcome = self.expectation.run_traced(code, trace);
        self.judge(outcome, &[last_nir.unwrap_or(self.harness.reference)])
    }

    /// Runs the program as each pass left it, and returns the record of the first that is wrong.
    pub fn first_wrong_pass(&mut self) -> Option<(usize, Disagreement)> {
        let harness = self.harness;
        let mut last_nir = harness.reference;
        for record in harness.later_records() {
            if self.is_nir(record) {
                last_nir = record;
            }
            let outcome = self.expectation.run(&harness.after_pass(record, NumberModel::F32));
            if let Some(disagreement) = self.judge(outcome, &[last_nir, record]) {
                return Some((record, disagreement));
            }
        }
        None
    }

    /// Whether an earlier disagreement still lies outside the tolerance, which may have grown since.
    pub fn still_rejects(&self, disagreement: &Disagreement) -> bool {
        self.expectation.has_fixed_shape()
            && match disagreement {
                Disagreement::WrongResult(_, outputs) => {
                    self.expectation.difference(outputs).is_some()
                }
                Disagreement::Fault(_) => true,
            }
    }

    fn is_nir(&self, record: usize) -> bool {
        self.harness.records[record].snapshot.level() == Level::Nir
    }

    /// Returns `None` as soon as rounding explains the outcome of a run.
    ///
    /// `similar_records` hold programs that do their operations in nearly the same order as the one
    /// that ran, and that are therefore about as sensitive to rounding.
    fn judge(
        &mut self,
        outcome: Result<Outputs, Fault>,
        similar_records: &[usize],
    ) -> Option<Disagreement> {
        while self.expectation.has_fixed_shape() {
            if outcome.as_ref().is_ok_and(|it| self.expectation.difference(it).is_none()) {
                return None;
            }
            if !self.widen_tolerance(similar_records) {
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

    /// Takes the next stage of widening. Returns false if none is left.
    fn widen_tolerance(&mut self, similar_records: &[usize]) -> bool {
        let harness = self.harness;
        let half = harness.model == NumberModel::F16;
        let perturbed =
            |record, seed| harness.after_pass(record, NumberModel::Perturbed { half, seed });
        if self.perturbed_runs < ALL_PERTURBED_RUNS {
            let done = self.perturbed_runs;
            self.perturbed_runs = if done == 0 { FIRST_PERTURBED_RUNS } else { ALL_PERTURBED_RUNS };
            for seed in done..self.perturbed_runs {
                self.expectation.allow(&perturbed(harness.reference, seed));
            }
            return true;
        }
        let mut records = similar_records.iter().copied();
        let Some(record) = records.find(|record| !self.perturbed_records.contains(record)) else {
            return false;
        };
        self.perturbed_records.insert(record);
        let runs = (0..ALL_PERTURBED_RUNS).map(|seed| perturbed(record, seed));
        self.expectation.allow_spread_of(&harness.after_pass(record, NumberModel::F32), runs);
        true
    }
}
