//! Compares every form of one stage with its first NIR, and names the first that disagrees.

use std::collections::BTreeSet;

use base::machine::{Fault, NumberModel, Port, Trace};
use base::source::Stage;
use base::trace::Level;
use driver::exec::invoke::{NamedExecutor, Outputs, ScalarKey, format_values, key};

use super::culprit::find_culprit;
use super::expectation::{Difference, Expectation};
use super::harness::{Harness, TestCase, TestVector, are_linked};
use super::inputs::{InputRole, NamedInput};
use super::steer::Steering;
use super::{Coverage, Effort, Mismatch, Verdict};

/// Sets of inputs that pin the result down, without which there is no verdict.
const FEWEST_TRIALS: usize = 4;
/// Sets of inputs that may be generated for each one that is wanted.
const ATTEMPTS_PER_TRIAL: usize = 4;
/// Perturbed runs for a result that is not exact, and for one that still seems wrong.
const FIRST_PERTURBATIONS: u32 = 5;
const ALL_PERTURBATIONS: u32 = 64;
/// Each of these takes as long as many whole checks.
const MOST_ENDLESS_RUNS: usize = 2;

pub struct Checker<'a> {
    harness: &'a Harness<'a>,
    effort: Effort,
    product: NamedExecutor<'a>,
    /// The outputs that linking must keep.
    wanted: BTreeSet<ScalarKey>,
    /// Says which varying the next stage looks for in the wrong place.
    misplaced: Option<String>,
    conclusive_trials: usize,
    endless_runs: usize,
    words_run: BTreeSet<u32>,
}

/// A run that disagrees with the source.
enum Wrong {
    Result(Difference, Outputs),
    Fault(Fault),
}

/// What the source makes of one trial, and how much rounding has been allowed for so far.
struct Judge<'a> {
    harness: &'a Harness<'a>,
    expectation: Expectation<'a>,
    perturbations: u32,
    /// The records whose own rounding has been allowed for.
    later_forms: BTreeSet<usize>,
}

impl Judge<'_> {
    /// Allows for more and more rounding, and stops as soon as that explains the outcome. `forms`
    /// are records that have the same order of operations as the one that had it, or nearly.
    fn wrong(&mut self, outcome: Result<Outputs, Fault>, forms: &[usize]) -> Option<Wrong> {
        let (harness, expectation) = (self.harness, &mut self.expectation);
        let half = harness.model == NumberModel::F16;
        let perturbed =
            |record, seed| harness.after_pass(record, NumberModel::Perturbed { half, seed });
        while expectation.has_fixed_shape() {
            let difference = match &outcome {
                Ok(outputs) => Some(expectation.difference(outputs)?),
                Err(_) => None,
            };
            if self.perturbations < ALL_PERTURBATIONS {
                let end =
                    if self.perturbations == 0 { FIRST_PERTURBATIONS } else { ALL_PERTURBATIONS };
                for seed in std::mem::replace(&mut self.perturbations, end)..end {
                    expectation.allow(&perturbed(harness.reference, seed));
                }
            } else if let Some(&form) = forms.iter().find(|&&form| self.later_forms.insert(form)) {
                let runs = (0..ALL_PERTURBATIONS).map(|seed| perturbed(form, seed));
                expectation.allow_spread_of(&harness.after_pass(form, NumberModel::F32), runs);
            } else {
                return Some(match outcome {
                    Ok(outputs) => Wrong::Result(difference?, outputs),
                    Err(fault) => Wrong::Fault(fault),
                });
            }
        }
        None
    }

    /// The first record that is wrong.
    fn first_wrong_pass(&mut self) -> Option<(usize, Wrong)> {
        let (harness, mut last_nir) = (self.harness, self.harness.reference);
        later_records(harness).find_map(|record| {
            if harness.records[record].snapshot.level() == Level::Nir {
                last_nir = record;
            }
            let outcome = self.expectation.run(&harness.after_pass(record, NumberModel::F32));
            Some((record, self.wrong(outcome, &[last_nir, record])?))
        })
    }
}

/// The records after the reference that hold a program of their own.
pub fn later_records<'a>(harness: &'a Harness) -> impl DoubleEndedIterator<Item = usize> + 'a {
    (harness.reference + 1..harness.records.len()).filter(|&record| {
        harness.records[record].changed && harness.records[record].snapshot.runs()
    })
}

impl<'a> Checker<'a> {
    /// Nothing if the stage did not compile.
    pub fn new(harness: &'a Harness<'a>, effort: Effort) -> Option<Self> {
        let product = harness.final_code()?;
        let keeper =
            if harness.compiled.stage == Stage::Fragment { &harness.source } else { &product };
        let mut checker = Self {
            harness,
            effort,
            wanted: keeper.outputs.iter().map(key).collect(),
            product,
            misplaced: None,
            conclusive_trials: 0,
            endless_runs: 0,
            words_run: BTreeSet::new(),
        };
        checker.serve_next_stage();
        Some(checker)
    }

    /// Makes it a fault to drop an output that the next stage still reads in the end, or to put it
    /// elsewhere than that looks.
    fn serve_next_stage(&mut self) -> Option<()> {
        let Harness { compilation, compiled, source, .. } = self.harness;
        let next = compilation.stages.iter().find(|it| it.stage > compiled.stage)?;
        compiled.imported.is_none().then_some(())?;
        let next_source =
            NamedExecutor::source(compilation, next.stage).filter(|it| are_linked(source, it))?;
        for read in &NamedExecutor::new(next.executor().filter(|_| next.succeeded)?).inputs {
            let declared = next_source.inputs.iter().find(|port| key(port) == key(read));
            let Some(meant) = declared.and_then(|port| source.output_feeding(port)) else {
                continue;
            };
            self.wanted.insert(key(meant));
            if let Some(fed) = self.product.output_feeding(read).filter(|it| key(it) != key(meant))
            {
                let [read, fed] = [read, fed].map(|port: &Port| scalar_name(&key(port)));
                let reader = next.stage.name();
                self.misplaced = Some(format!("the {reader} shader reads {read} where {fed} lies"));
            }
        }
        Some(())
    }

    pub fn verdict(mut self) -> Verdict {
        if let Err(mismatch) = self.try_all() {
            return Verdict::Mismatch(mismatch);
        }
        let stats = self.harness.compiled.code().map(|code| code.stats()).unwrap_or_default();
        let (run, words) = (self.words_run.len() as u32, stats.words.or(stats.alu_groups));
        match self.conclusive_trials {
            trials @ FEWEST_TRIALS.. => {
                Verdict::Agree { trials, coverage: words.map(|words| Coverage { run, words }) }
            }
            _ if self.endless_runs > 0 => {
                Verdict::Inconclusive("the source loops without end on generated inputs")
            }
            _ => Verdict::Inconclusive(
                "on nearly all inputs the result is undefined, or rounding decides it",
            ),
        }
    }

    fn try_all(&mut self) -> Result<(), Box<Mismatch>> {
        if let Some(summary) = self.misplaced.take() {
            return Err(Box::new(Mismatch { summary, ..Mismatch::default() }));
        }
        let mut steering = Steering::new(self.harness, self.effort.steering_runs);
        for seed in 0..(ATTEMPTS_PER_TRIAL * self.effort.trials) as u32 {
            if self.conclusive_trials == self.effort.trials || self.keeps_looping() {
                break;
            }
            self.try_case(&TestCase { seed, ..TestCase::default() }, &mut steering)?;
        }
        while !self.keeps_looping()
            && let Some(case) = steering.next_case()
        {
            self.try_case(&case, &mut steering)?;
        }
        Ok(())
    }

    fn keeps_looping(&self) -> bool {
        self.endless_runs >= MOST_ENDLESS_RUNS
    }

    fn try_case(&mut self, case: &TestCase, steering: &mut Steering) -> Result<(), Box<Mismatch>> {
        let harness = self.harness;
        let Some(trial) = harness.test_vector(case) else { return Ok(()) };
        let outputs = steering.run_source(case, &trial);
        self.endless_runs += usize::from(outputs == Err(Fault::Endless));
        let Ok(outputs) = outputs else { return Ok(()) };
        let expectation =
            Expectation::new(&harness.source, outputs, &self.wanted, &trial, harness.model);
        let mut judge =
            Judge { harness, expectation, perturbations: 0, later_forms: BTreeSet::new() };

        let mut coverage = Trace::default();
        let outcome = judge.expectation.run_traced(&self.product, &mut coverage);
        let is_nir = |&record: &usize| harness.records[record].snapshot.level() == Level::Nir;
        let last_nir = later_records(harness).rfind(is_nir).unwrap_or(harness.reference);
        let in_product = judge.wrong(outcome, &[last_nir]).map(|wrong| (None, wrong));
        let runs_every_pass = self.conclusive_trials < self.effort.trials_of_every_pass
            && judge.expectation.is_conclusive();
        let in_pass = (in_product.is_some() || runs_every_pass).then(|| judge.first_wrong_pass());
        let in_pass = in_pass.flatten().map(|(record, wrong)| (Some(record), wrong));
        // Allowing for an earlier form's rounding may have explained the product too.
        let in_product = in_product.filter(|(_, wrong)| match wrong {
            _ if !judge.expectation.has_fixed_shape() => false,
            Wrong::Result(_, outputs) => judge.expectation.difference(outputs).is_some(),
            Wrong::Fault(_) => true,
        });
        if let Some((record, wrong)) = in_pass.or(in_product) {
            let expected = &judge.expectation.outputs;
            return Err(Box::new(describe(harness, (case, &trial), record, wrong, expected)));
        }
        if judge.expectation.is_conclusive() {
            self.conclusive_trials += 1;
            self.words_run.append(&mut coverage.words_run);
        }
        Ok(())
    }
}

/// Such as `colour.x`.
pub fn scalar_name((name, lane): &ScalarKey) -> String {
    format!("{name}.{}", ['x', 'y', 'z', 'w'][usize::from(lane % 4)])
}

/// The lines of one thread's, or one emitted vertex's, outputs.
pub fn output_lines(stage: Stage, outputs: &Outputs, row: usize) -> Vec<String> {
    match outputs.get(row) {
        Some(Some(values)) => format_values(values),
        Some(None) if stage == Stage::Fragment => vec!["discard".to_owned()],
        _ => vec!["no vertex".to_owned()],
    }
}

fn describe(
    harness: &Harness,
    (case, trial): (&TestCase, &TestVector),
    record: Option<usize>,
    wrong: Wrong,
    expected: &Outputs,
) -> Mismatch {
    let stage = harness.compiled.stage;
    let (row, output, what, found) = match wrong {
        Wrong::Fault(fault) => (0, None, "the run fails".to_owned(), vec![fault.to_string()]),
        Wrong::Result((row, output), outputs) => {
            let what = output.as_ref().map(|output| format!("{} is wrong", scalar_name(output)));
            let what = what.unwrap_or_else(|| "the outcome differs".to_owned());
            (row, output, what, output_lines(stage, &outputs, row))
        }
    };
    let imported = harness.compiled.imported.as_ref();
    let place = match (record, imported) {
        (Some(record), _) => format!("after the pass {}", harness.records[record].info.name),
        (None, Some(_)) => "in the logged words, against the logged NIR".to_owned(),
        (None, None) => "in the machine words, though every pass is right".to_owned(),
    };
    let case = harness.explicit_case(case, trial, row);
    let inputs = harness.named_inputs(&case, trial);
    let is_shown = |input: &&NamedInput| match input.role {
        InputRole::Input { stage: reader, .. } => reader == stage,
        _ => !input.values.is_empty(),
    };
    Mismatch {
        record,
        summary: format!("{what} {place}"),
        inputs: inputs.iter().filter(is_shown).map(NamedInput::line).collect(),
        expected: output_lines(stage, expected, row),
        found,
        culprit: match imported {
            Some(imported) => super::log::blame(harness, imported, trial, row, output.as_ref()),
            None => find_culprit(harness, trial, row, record, output.as_ref()),
        },
        output,
        case,
    }
}
