//! Compares every form of one stage with its first NIR, and names the first that disagrees.

use std::collections::BTreeSet;
use std::ops::Range;

use super::expectation::{Difference, Expectation};
use super::trial::Trial;
use super::{Mismatch, Verdict};
use crate::driver::{Compilation, CompiledStage, Target};
use crate::exec::invoke::{Inputs, Key, Outputs, Subject, format_values, key};
use crate::machine::{Fault, NumberModel, Port};
use crate::source::Stage;
use crate::trace::{Level, PassRecord};

/// Sets of inputs that pin the result down: with so many it stops, and it needs at least so many.
const ENOUGH_TRIALS: usize = 24;
const FEWEST_TRIALS: usize = 4;
/// So many trials run every pass; later ones do only if the final code is wrong.
const TRIALS_OF_EVERY_PASS: usize = 2;
/// Perturbed runs for every trial, and for one in which something seems wrong.
const FIRST_PERTURBATIONS: u32 = 5;
const ALL_PERTURBATIONS: u32 = 64;
/// Each of these takes as long as many whole checks.
const MOST_ENDLESS_RUNS: usize = 2;

pub struct Checker<'a> {
    pub stage: Stage,
    records: Vec<&'a PassRecord>,
    pub source: Subject<'a>,
    perturbed_sources: Vec<Subject<'a>>,
    /// The machine code, or the last NIR. Without it, the stage only feeds the next.
    pub product: Option<Subject<'a>>,
    /// The outputs that linking must keep.
    wanted: BTreeSet<Key>,
    pub model: NumberModel,
    conclusive_trials: usize,
    endless_runs: usize,
    mismatch: Option<Mismatch>,
}

/// A run that disagrees with the source.
enum Wrong {
    Result(Difference, Outputs),
    Fault(Fault),
}

fn judge(subject: &Subject, expectation: &Expectation) -> Option<Wrong> {
    if !expectation.has_fixed_shape() {
        return None;
    }
    match expectation.run(subject) {
        Ok(outputs) => Some(Wrong::Result(expectation.difference(&outputs)?, outputs)),
        Err(fault) => Some(Wrong::Fault(fault)),
    }
}

impl<'a> Checker<'a> {
    pub fn new(
        compilation: &'a Compilation,
        compiled: &'a CompiledStage,
        target: Target,
    ) -> Option<Self> {
        let stage = compiled.stage;
        let source = Subject::source(compilation, stage)?;
        let product = compiled.executor().filter(|_| compiled.succeeded).map(Subject::new);
        let keeper = product.as_ref().filter(|_| stage != Stage::Fragment).unwrap_or(&source);
        let is_half = (target, stage) == (Target::Mali400, Stage::Fragment);
        let mut checker = Self {
            stage,
            records: compilation.records_of(stage).collect(),
            wanted: keeper.outputs.iter().map(key).collect(),
            source,
            perturbed_sources: Vec::new(),
            product,
            model: if is_half { NumberModel::F16 } else { NumberModel::F32 },
            conclusive_trials: 0,
            endless_runs: 0,
            mismatch: None,
        };
        checker.perturbed_sources = checker.perturbed(0, 0..FIRST_PERTURBATIONS).collect();
        Some(checker)
    }

    /// Makes it a fault to drop an output that the next stage still reads in the end.
    pub fn require_inputs_of(&mut self, next: &Checker) {
        let Some(product) = &next.product else { return };
        let is_read = |port: &&Port| product.inputs.iter().any(|read| key(read) == key(port));
        let reads = next.source.inputs.iter().filter(is_read);
        self.wanted.extend(reads.filter_map(|port| self.source.output_feeding(port)).map(key));
    }

    pub fn is_open(&self) -> bool {
        self.product.is_some() && self.mismatch.is_none() && self.conclusive_trials < ENOUGH_TRIALS
    }

    pub fn keeps_looping(&self) -> bool {
        self.endless_runs >= MOST_ENDLESS_RUNS
    }

    fn after(&self, record: usize, model: NumberModel) -> Subject<'a> {
        Subject::after_pass(&self.records, record, model)
    }

    fn perturbed(&self, record: usize, seeds: Range<u32>) -> impl Iterator<Item = Subject<'a>> {
        let half = self.model == NumberModel::F16;
        seeds.map(move |seed| self.after(record, NumberModel::Perturbed { half, seed }))
    }

    /// Returns the source's outputs, for the next stage.
    pub fn try_inputs(&mut self, trial: &Trial, inputs: &Inputs) -> Option<Outputs> {
        let expectation =
            Expectation::new(&self.source, &self.wanted, inputs, &trial.resources, self.model);
        self.endless_runs += usize::from(matches!(expectation, Err(Fault::Endless)));
        let mut expectation = expectation.ok()?;
        if self.is_open() {
            self.perturbed_sources.iter().for_each(|source| expectation.allow(source));
            let found = self.first_wrong(&mut expectation);
            self.mismatch = found.map(|(record, wrong)| {
                self.describe(record, wrong, &expectation.outputs, trial, inputs)
            });
            self.conclusive_trials += usize::from(expectation.is_conclusive());
        }
        Some(expectation.outputs)
    }

    /// The first record that is wrong, or with no record, the product.
    fn first_wrong(&self, expectation: &mut Expectation) -> Option<(Option<usize>, Wrong)> {
        let product = self.product.as_ref()?;
        if self.conclusive_trials >= TRIALS_OF_EVERY_PASS || !expectation.is_conclusive() {
            judge(product, expectation)?;
        }
        let changed = (1..self.records.len()).filter(|&record| self.records[record].changed);
        let mut last_nir = 0;
        let mut allowed_for = None;
        for record in changed.map(Some).chain([None]) {
            let pass = record.map(|record| self.after(record, NumberModel::F32));
            let subject = pass.as_ref().unwrap_or(product);
            let is_nir = |&record: &usize| self.records[record].snapshot.level() == Level::Nir;
            last_nir = record.filter(is_nir).unwrap_or(last_nir);
            let mut wrong = judge(subject, expectation);
            // Before blaming anything, look much harder at what rounding alone can do.
            if wrong.is_some() && allowed_for != Some(last_nir) {
                if allowed_for.replace(last_nir).is_none() {
                    let more = self.perturbed(0, FIRST_PERTURBATIONS..ALL_PERTURBATIONS);
                    more.for_each(|source| expectation.allow(&source));
                }
                let exact = self.after(last_nir, NumberModel::F32);
                expectation.allow_spread_of(&exact, self.perturbed(last_nir, 0..ALL_PERTURBATIONS));
                wrong = judge(subject, expectation);
            }
            if let Some(wrong) = wrong {
                return Some((record, wrong));
            }
        }
        None
    }

    fn describe(
        &self,
        record: Option<usize>,
        wrong: Wrong,
        expected: &Outputs,
        trial: &Trial,
        inputs: &Inputs,
    ) -> Mismatch {
        let lines = |outputs: &Outputs, row: usize| match outputs.get(row) {
            Some(Some(values)) => format_values(values),
            Some(None) if self.stage == Stage::Fragment => vec!["discard".to_owned()],
            _ => vec!["no vertex".to_owned()],
        };
        let (row, what, found) = match wrong {
            Wrong::Fault(fault) => (0, "the run fails".to_owned(), vec![fault.to_string()]),
            Wrong::Result((row, None), outputs) => {
                (row, "the outcome differs".to_owned(), lines(&outputs, row))
            }
            Wrong::Result((row, Some((name, lane))), outputs) => {
                let lane = ['x', 'y', 'z', 'w'][usize::from(lane % 4)];
                (row, format!("{name}.{lane} is wrong"), lines(&outputs, row))
            }
        };
        let place = match record {
            Some(record) => format!("after the pass {}", self.records[record].info.name),
            None => "in the machine words, though every pass is right".to_owned(),
        };
        Mismatch {
            record,
            summary: format!("{what} {place}"),
            inputs: trial.describe(
                &self.source.interface().uniforms,
                &inputs.values[row % inputs.values.len()],
            ),
            expected: lines(expected, row),
            found,
        }
    }

    pub fn verdict(self) -> Option<(Stage, Verdict)> {
        self.product?;
        let verdict = match (self.mismatch, self.conclusive_trials) {
            (Some(mismatch), _) => Verdict::Mismatch(Box::new(mismatch)),
            (None, trials @ FEWEST_TRIALS..) => Verdict::Agree { trials },
            _ if self.endless_runs > 0 => {
                Verdict::Inconclusive("the source loops without end on generated inputs")
            }
            _ => Verdict::Inconclusive(
                "on nearly all inputs the result is undefined, or rounding decides it",
            ),
        };
        Some((self.stage, verdict))
    }
}
