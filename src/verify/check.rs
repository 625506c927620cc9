//! The entry points of the check, and the verdict that it gives on each stage.

use backend::proof::{Proof, Unproved};
use base::source::Stage;
use driver::exec::invoke::{Assignments, ScalarKey};
use driver::{Compilation, Target};
use view::OriginId;

use super::harness::{Harness, TestCase};
use super::log::GlslComparison;
use super::{checker, log};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Agree {
        /// The number of sets of inputs on which the source's result was well defined.
        trials: usize,
        /// This is `None` if the target makes no machine words.
        coverage: Option<Coverage>,
        proof: Proof,
        /// If another compiler made the code, how its NIR compares with the GLSL.
        against_glsl: Option<GlslComparison>,
    },
    Mismatch(Box<Mismatch>),
    Inconclusive {
        reason: String,
        proof: Proof,
    },
}

impl Verdict {
    pub fn proof(&self) -> &Proof {
        match self {
            Verdict::Agree { proof, .. } | Verdict::Inconclusive { proof, .. } => proof,
            Verdict::Mismatch(mismatch) => &mismatch.proof,
        }
    }
}

/// How many machine words ran in conclusive trials, out of how many there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coverage {
    pub run: u32,
    pub words: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mismatch {
    /// The first wrong pass, as an index into the stage's records. It is `None` if every pass is
    /// right and only the machine words are wrong.
    pub record: Option<usize>,
    /// One line that names the pass and the output.
    pub summary: String,
    /// The wrong output, or `None` if the run fails, discards wrongly or emits the wrong vertices.
    pub output: Option<ScalarKey>,

    /// The case that reproduces the failing inputs.
    pub case: TestCase,
    /// This and the next two hold lines of the form `name = v v v v`.
    pub inputs: Vec<String>,
    pub expected: Vec<String>,
    pub found: Vec<String>,
    pub culprit: Option<Culprit>,
    pub proof: Proof,
    /// The failures that the driver reports in its log of this stage.
    pub complaints: Vec<String>,
    /// A rule of the hardware that a log's words break, and by which they lose a value.
    pub broken_rule: Option<String>,
    /// Whether a log's NIR is wrong already, as opposed to its words.
    pub is_in_logged_nir: bool,
}

impl Mismatch {
    /// A phrase that is the same for all programs that show one fault of a driver. It is empty if the
    /// log gives nothing to tell faults apart by.
    pub fn driver_cause(&self) -> String {
        match self.complaints.first() {
            _ if self.is_in_logged_nir => "NIR that differs from the GLSL".to_owned(),
            Some(complaint) => format!("the driver's complaint “{complaint}”"),
            None => self
                .broken_rule
                .iter()
                .map(|it| format!("words that break the rule {it}"))
                .collect(),
        }
    }
}

/// The instruction at which a run first goes wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Culprit {
    /// The origin of the machine operation, or of the IR instruction if it became none.
    pub origin: Option<OriginId>,
    /// The index of the step in the failing thread's machine trace.
    pub step: Option<usize>,
    /// One line that says where the instruction is and what it does wrong.
    pub text: String,
    /// For a log without links, the kind of mistake in a few words. It is empty otherwise.
    pub kind: &'static str,
}

/// How thorough a check is. Inputs come in a fixed order, so a more thorough check finds all that a
/// quicker one does.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub proves: bool,
    /// The seed of the first set of ordinary inputs. Hard inputs are counted from it too.
    pub first_seed: u32,
    /// Ordinary inputs are generated until this many trials have been conclusive.
    pub trials: usize,
    /// The number of sets of hard inputs.
    pub hard_trials: u32,
    /// The most sets of inputs that are added for a program with many comparisons and clamps, or
    /// for words without a proof.
    pub extra_trials: u32,
    /// The first this many trials run every pass. Later ones do so only if the final code is wrong.
    pub trials_of_every_pass: usize,
    /// How many runs may be spent on reaching the missing outcomes of comparisons and clamps.
    pub steering_runs: usize,
    /// A run of the source is given up after this many steps.
    pub step_limit: u64,
    /// Once the source has run this many steps in all, only the trials that a verdict needs are made.
    pub step_budget: u64,
}

impl Effort {
    pub const FULL: Self = Self {
        proves: true,
        first_seed: 0,
        trials: 18,
        hard_trials: 24,
        extra_trials: 1440,
        step_budget: 1 << 21,
        trials_of_every_pass: 2,
        steering_runs: 600,
        step_limit: 1 << 23,
    };
}

/// Checks each stage that compiled. The compilation must have kept its pass records.
pub fn check(
    compilation: &Compilation,
    target: Target,
    assignments: Assignments,
) -> Vec<(Stage, Verdict)> {
    let stages = compilation.stages.iter().map(|compiled| compiled.stage);
    let verdict = |stage| check_stage(compilation, target, stage, assignments, Effort::FULL);
    stages.filter_map(|stage| Some((stage, verdict(stage)?))).collect()
}

/// Returns `None` if the stage did not compile, or if its log's assembly contradicts words that show
/// no mismatch.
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
        return Some(Verdict::Inconclusive {
            reason: reason.to_owned(),
            proof: Proof::Missing(Unproved::NoIr),
        });
    }
    let mut verdict =
        checker::check(&Harness::new(compilation, target, stage, assignments)?, effort)?;
    if let Verdict::Mismatch(_) = verdict {
        return Some(verdict);
    }
    // The hex is right, but the reader of the log sees other code.
    if compilation.stage(stage)?.imported.as_ref().is_some_and(|it| it.has_wrong_text) {
        return None;
    }
    if compilation.external.as_ref().is_some_and(|it| it.is_whole_program) {
        match (
            log::compare_with_glsl(compilation, target, stage, assignments, effort),
            &mut verdict,
        ) {
            (Err(mismatch), _) => return Some(Verdict::Mismatch(mismatch)),
            (Ok(clause), Verdict::Agree { against_glsl, .. }) => *against_glsl = Some(clause),
            (Ok(_), _) => {}
        }
    }
    Some(verdict)
}

/// Gives a phrase such as `24 sets of inputs, which ran 19 of 20 words (95%)`.
pub fn describe_agreement(
    trials: usize,
    coverage: Option<Coverage>,
    against_glsl: &Option<GlslComparison>,
) -> String {
    let words = coverage.filter(|it| it.words > 0).map(|Coverage { run, words }| {
        format!(", which ran {run} of {words} words ({}%)", 100 * run / words)
    });
    let glsl = against_glsl.as_ref().map(|clause| format!("; {clause}"));
    format!("{trials} sets of inputs{}{}", words.unwrap_or_default(), glsl.unwrap_or_default())
}
