//! The verdict on each stage of a program.

use base::source::Stage;
use driver::exec::invoke::{Assignments, ScalarKey};
use driver::{Compilation, Target};
use view::OriginId;

use super::checker::Checker;
use super::harness::{Harness, TestCase};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Agree {
        /// Sets of inputs on which the result is pinned down.
        trials: usize,
        /// Absent without machine words.
        coverage: Option<Coverage>,
    },
    Mismatch(Box<Mismatch>),
    Inconclusive(&'static str),
}

/// The machine words that ran on inputs which pin the result down, and all that there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coverage {
    pub run: u32,
    pub words: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mismatch {
    /// The first wrong pass, as an index into the stage's records. Nothing if every pass is right
    /// and only the machine words are wrong.
    pub record: Option<usize>,
    /// One line that names the pass and the output.
    pub summary: String,
    /// The wrong scalar, unless the run as a whole goes wrong.
    pub output: Option<ScalarKey>,
    /// Makes the failing inputs again.
    pub case: TestCase,
    /// Each a line of the form `name = v v v v`.
    pub inputs: Vec<String>,
    pub expected: Vec<String>,
    pub found: Vec<String>,
    pub culprit: Option<Culprit>,
}

/// The instruction at which a run first goes wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Culprit {
    /// What to select: the machine operation, or the instruction if it fills no slot.
    pub origin: Option<OriginId>,
    /// In the machine's trace of the failing thread.
    pub step: Option<usize>,
    /// Says where it is and what it does, in a line.
    pub text: String,
}

/// How hard to look. Inputs come in one order, so more effort finds all that less does.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// It stops at so many sets of generated inputs that pin the result down.
    pub trials: usize,
    /// So many of them run every pass; later ones do only if the final code is wrong.
    pub trials_of_every_pass: usize,
    /// Runs of the source that may go into reaching the other sides of comparisons.
    pub steering_runs: usize,
    /// The steps after which the source counts as endless.
    pub step_limit: u64,
}

impl Effort {
    pub const FULL: Self =
        Self { trials: 24, trials_of_every_pass: 2, steering_runs: 240, step_limit: 1 << 20 };
}

/// The verdict on each stage that compiled. The compilation must have kept its records.
pub fn check(
    compilation: &Compilation,
    target: Target,
    assignments: Assignments,
) -> Vec<(Stage, Verdict)> {
    let stages = compilation.stages.iter().map(|compiled| compiled.stage);
    let verdict = |stage| check_stage(compilation, target, stage, assignments, Effort::FULL);
    stages.filter_map(|stage| Some((stage, verdict(stage)?))).collect()
}

/// Nothing if the stage did not compile.
pub fn check_stage(
    compilation: &Compilation,
    target: Target,
    stage: Stage,
    assignments: Assignments,
    effort: Effort,
) -> Option<Verdict> {
    if let Some(reason) =
        compilation.stage(stage)?.imported.as_ref().and_then(|it| it.why_unrunnable)
    {
        return Some(Verdict::Inconclusive(reason));
    }
    let mut harness = Harness::new(compilation, target, stage, assignments)?;
    harness.limit_steps(effort.step_limit);
    Some(Checker::new(&harness, effort)?.verdict())
}

/// Such as `24 sets of inputs, which ran 19 of 20 words (95%)`.
pub fn describe_agreement(trials: usize, coverage: Option<Coverage>) -> String {
    let words = coverage.filter(|it| it.words > 0).map(|Coverage { run, words }| {
        format!(", which ran {run} of {words} words ({}%)", 100 * run / words)
    });
    format!("{trials} sets of inputs{}", words.unwrap_or_default())
}
