//! Compares every form of each stage with its first NIR, and names the first that disagrees.

use std::collections::BTreeSet;

use super::expectation::{Difference, Expectation};
use super::trial::Trial;
use crate::driver::{Compilation, CompiledStage, Target};
use crate::exec::invoke::{
    Assignments, Inputs, Key, Outputs, Subject, format_values, key, plain_resources,
};
use crate::machine::{Fault, NumberModel, Port};
use crate::source::Stage;
use crate::trace::{Level, PassRecord};

/// Sets of inputs that are tried, and how many of them must say something, at most and at least.
const TRIALS: usize = 96;
const ENOUGH_TRIALS: usize = 24;
const FEWEST_TRIALS: usize = 4;
/// So many trials run every pass; later ones do only if the final code is wrong.
const TRIALS_OF_EVERY_PASS: usize = 2;
/// Perturbed runs for every trial, and for one in which something seems wrong.
const FIRST_PERTURBATIONS: u32 = 5;
const ALL_PERTURBATIONS: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Agree {
        /// Sets of inputs on which the result is pinned down.
        trials: usize,
    },
    Mismatch(Box<Mismatch>),
    Inconclusive(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// The first wrong pass, as an index into the stage's records. Nothing if every pass is right
    /// and only the machine words are wrong.
    pub record: Option<usize>,
    /// One line that names the pass and the output.
    pub summary: String,
    /// Each a line of the form `name = v v v v`.
    pub inputs: Vec<String>,
    pub expected: Vec<String>,
    pub found: Vec<String>,
}

/// The verdict on each stage that compiled. The compilation must have kept its records.
pub fn check(
    compilation: &Compilation,
    target: Target,
    assignments: Assignments,
) -> Vec<(Stage, Verdict)> {
    let stages = compilation.stages.iter();
    let mut checkers: Vec<_> =
        stages.filter_map(|it| Checker::new(compilation, it, target)).collect();
    let sources: Vec<_> = checkers.iter().map(|it| it.after(0, NumberModel::F32)).collect();
    let Some(table) = sources.first().map(|source| &source.interface().uniforms) else {
        return Vec::new();
    };
    for index in 1..checkers.len() {
        let Some(consumer) = &checkers[index].product else { continue };
        let is_read = |port: &&Port| consumer.inputs.iter().any(|read| key(read) == key(port));
        let reads = sources[index].inputs.iter().filter(is_read);
        let written: Vec<_> =
            reads.filter_map(|port| sources[index - 1].output_feeding(port)).map(key).collect();
        checkers[index - 1].wanted.extend(written);
    }
    let resources = plain_resources(table);
    for seed in 0..TRIALS {
        let Some(last_open) = checkers.iter().rposition(Checker::is_open) else { break };
        let mut trial = Trial::new(seed, table, resources.clone(), assignments);
        let mut earlier = None;
        for (checker, source) in checkers[..=last_open].iter_mut().zip(&sources) {
            let Some(inputs) = trial.inputs(source, earlier.as_ref(), checker.model) else { break };
            let Some(outputs) = checker.try_inputs(source, &trial, &inputs) else { break };
            earlier = Some((source, outputs));
        }
        if checkers.iter().any(|checker| checker.endless_runs > 2) {
            break;
        }
    }
    checkers.into_iter().filter_map(Checker::verdict).collect()
}

/// The findings on one stage so far.
struct Checker<'a> {
    stage: Stage,
    records: Vec<&'a PassRecord>,
    /// The machine code, or the last NIR. Nothing if the stage did not compile.
    product: Option<Subject<'a>>,
    /// The outputs that linking must keep.
    wanted: BTreeSet<Key>,
    model: NumberModel,
    conclusive_trials: usize,
    endless_runs: usize,
    mismatch: Option<Mismatch>,
}

/// A run that disagrees with the source.
enum Wrong {
    Result(Difference, Outputs),
    Fault(Fault),
}

impl<'a> Checker<'a> {
    fn new(
        compilation: &'a Compilation,
        compiled: &'a CompiledStage,
        target: Target,
    ) -> Option<Self> {
        let stage = compiled.stage;
        let records: Vec<_> = compilation.records_of(stage).collect();
        let source = Subject::source(compilation, stage)?;
        let product = compiled.executor().filter(|_| compiled.succeeded).map(Subject::new);
        let keeper = product.as_ref().filter(|_| stage != Stage::Fragment).unwrap_or(&source);
        let wanted = keeper.outputs.iter().map(key).collect();
        let is_half = (target, stage) == (Target::Mali400, Stage::Fragment);
        Some(Self {
            stage,
            records,
            product,
            wanted,
            model: if is_half { NumberModel::F16 } else { NumberModel::F32 },
            conclusive_trials: 0,
            endless_runs: 0,
            mismatch: None,
        })
    }

    fn is_open(&self) -> bool {
        self.product.is_some() && self.mismatch.is_none() && self.conclusive_trials < ENOUGH_TRIALS
    }

    fn after(&self, record: usize, model: NumberModel) -> Subject<'a> {
        Subject::after_pass(&self.records, record, model)
    }

    fn perturbed(
        &self,
        record: usize,
        seeds: std::ops::Range<u32>,
    ) -> impl Iterator<Item = Subject<'a>> {
        let half = self.model == NumberModel::F16;
        seeds.map(move |seed| self.after(record, NumberModel::Perturbed { half, seed }))
    }

    /// Returns the source's outputs, for the next stage.
    fn try_inputs(&mut self, source: &Subject, trial: &Trial, inputs: &Inputs) -> Option<Outputs> {
        let expectation =
            Expectation::new(source, &self.wanted, inputs, &trial.resources, self.model);
        self.endless_runs += usize::from(matches!(expectation, Err(Fault::Endless)));
        let mut expectation = expectation.ok()?;
        if self.is_open() {
            expectation.allow(self.perturbed(0, 0..FIRST_PERTURBATIONS));
            self.mismatch = self.find_mismatch(&mut expectation, trial, inputs);
            self.conclusive_trials += usize::from(expectation.is_conclusive());
        }
        Some(expectation.outputs)
    }

    fn find_mismatch<'b>(
        &self,
        expectation: &mut Expectation<'b>,
        trial: &Trial,
        inputs: &Inputs,
    ) -> Option<Mismatch>
    where
        'a: 'b,
    {
        if !expectation.forbids_faults() {
            return None;
        }
        let product = self.product.as_ref()?;
        let judge = |subject: &Subject, expectation: &Expectation| match subject
            .run(inputs, &trial.resources)
        {
            Ok(outputs) => Some(Wrong::Result(expectation.difference(&outputs)?, outputs)),
            Err(fault) => expectation.forbids_faults().then_some(Wrong::Fault(fault)),
        };
        let tries_every_pass =
            self.conclusive_trials < TRIALS_OF_EVERY_PASS && expectation.is_conclusive();
        if !tries_every_pass && judge(product, expectation).is_none() {
            return None;
        }
        let changed = (1..self.records.len()).filter(|&record| self.records[record].changed);
        let mut last_nir = 0;
        let mut allowed_for = None;
        for record in changed.map(Some).chain([None]) {
            let pass = record.map(|record| self.after(record, NumberModel::F32));
            let subject = pass.as_ref().unwrap_or(product);
            last_nir = record
                .filter(|&it| self.records[it].snapshot.level() == Level::Nir)
                .unwrap_or(last_nir);
            let mut wrong = judge(subject, expectation);
            if wrong.is_some() && allowed_for != Some(last_nir) {
                if allowed_for.replace(last_nir).is_none() {
                    expectation.allow(self.perturbed(0, FIRST_PERTURBATIONS..ALL_PERTURBATIONS));
                }
                let centre = self.after(last_nir, NumberModel::F32);
                expectation
                    .allow_spread_of(&centre, self.perturbed(last_nir, 0..ALL_PERTURBATIONS));
                wrong = judge(subject, expectation);
            }
            if let Some(wrong) = wrong {
                return Some(self.describe(record, wrong, &expectation.outputs, trial, inputs));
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
        let source = self.after(0, NumberModel::F32);
        Mismatch {
            record,
            summary: format!("{what} {place}"),
            inputs: trial
                .describe(&source.interface().uniforms, &inputs.values[row % inputs.values.len()]),
            expected: lines(expected, row),
            found,
        }
    }

    fn verdict(self) -> Option<(Stage, Verdict)> {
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
