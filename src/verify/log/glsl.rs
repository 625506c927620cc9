//! Compares the NIR in another compiler's log with our reading of the GLSL that it was given.
//!
//! The other compiler may regroup arithmetic, which changes results at the extremes of the range. So
//! only ordinary inputs are used.

use std::fmt;

use backend::proof::{Proof, Unproved};
use base::machine::{Direction, Fault, Location, NumberModel, WindowY, varying};
use base::source::Stage;
use base::trace::Settings;
use driver::exec::invoke::{Assignments, Inputs, NamedExecutor, Outputs, Resources, key};
use driver::external::SEPARABLE;
use driver::{Compilation, Request, Target};
use view::IntoTree;

use super::pairing::{self, Order};
use crate::expectation::{Difference, Expectation};
use crate::inputs::NamedInput;
use crate::mismatch::{output_lines, scalar_name};
use crate::{Effort, Harness, Mismatch, TestCase};

/// The runs with perturbed rounding that must fail to explain a difference.
const PERTURBED_RUNS: u32 = 256;
/// Then this many more allow for regrouped sums, and as many for other approximations.
const LOOSE_RUNS: u32 = 32;
/// Each compiler has polynomials of its own for these. GLSL ES lets them be 4,096 ulps off, which is
/// the precision of fp16.
const APPROXIMATED: [&str; 3] = ["asin", "acos", "atan"];
/// A channel of an exported test may be off by a little less than this.
const VISIBLE: f64 = 0.02;

/// Our own compilation of what the other compiler was given.
pub fn own_compilation(theirs: &Compilation, target: Target) -> Option<Compilation> {
    let files = vec![theirs.external.as_ref()?.test.clone()];
    let settings = Settings { record: true, ..Settings::default() };
    Some(driver::compile(&Request { settings, ..Request::new(files, target.known().nir()) }))
}

/// What came of a comparison that found no difference.
#[derive(Clone, Debug, PartialEq)]
pub enum GlslComparison {
    Agrees { trials: usize },
    NotMade { reason: String },
}

impl fmt::Display for GlslComparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agrees { trials } => {
                write!(formatter, "its NIR agrees with the GLSL on {trials} sets")
            }
            Self::NotMade { reason } => {
                write!(formatter, "its NIR is not compared with the GLSL, as {reason}")
            }
        }
    }
}

pub fn compare_with_glsl(
    theirs: &Compilation,
    target: Target,
    stage: Stage,
    fixed: Assignments,
    effort: Effort,
) -> Result<GlslComparison, Box<Mismatch>> {
    let ours = own_compilation(theirs, target)
        .expect("the caller has seen that the code is another compiler's");
    let not_compared = |reason| Ok(GlslComparison::NotMade { reason });
    let pair = match Pair::new(&ours, theirs, target, stage, fixed) {
        Ok(pair) => pair,
        Err(why) => return not_compared(why),
    };
    let cases =
        || (0..3 * effort.trials as u32).map(|seed| TestCase { seed, ..TestCase::default() });
    let compare = |order| {
        cases().try_fold(0, |count, case| Ok(count + usize::from(pair.compare(&case, order)?)))
    };
    let mut orders = [Order::Same, Order::Reversed].into_iter();
    match orders
        .find_map(|order| compare(order).ok().filter(|&count| count > 0))
        .map_or_else(|| compare(Order::Any), Ok)
    {
        Ok(0) => not_compared("no input gave a well defined result".to_owned()),
        Ok(trials) => Ok(GlslComparison::Agrees { trials }),
        Err(mismatch) => Err(mismatch),
    }
}

/// Whether the other compiler's words give a visibly wrong colour, for inputs that are all `fixed`.
pub fn draws_wrongly(theirs: &Compilation, target: Target, fixed: Assignments) -> bool {
    let Some(ours) = own_compilation(theirs, target) else { return false };
    let Ok(pair) = Pair::new(&ours, theirs, target, Stage::Fragment, fixed) else { return false };
    let Some(words) = theirs
        .stages
        .iter()
        .map(|it| it.executor().map(NamedExecutor::new))
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let is_wrong = |order| {
        let trial = pair.trial(&TestCase::default(), order)?;
        let right = pair.run_ours(&trial, NumberModel::F32).ok()?.swap_remove(0);
        let Ok(drawn) = pair.run_theirs(&trial, &words) else { return Some(true) };
        let (Some(right), Some(drawn)) = (&right, &drawn[0]) else {
            return Some(right.is_some() != drawn[0].is_some());
        };
        let is_off = |right: f64, drawn: f64| {
            (right.clamp(0.0, 1.0) - drawn.clamp(0.0, 1.0)).abs() >= VISIBLE
        };
        Some(right.iter().any(|(key, right)| {
            right.is_some_and(|right| drawn[key].is_none_or(|it| is_off(right, it)))
        }))
    };
    // If the attributes could lie in either order, the colour must be wrong in both.
    let verdicts = Vec::from_iter([Order::Same, Order::Reversed].into_iter().filter_map(is_wrong));
    !verdicts.is_empty() && verdicts.into_iter().all(|it| it)
}

/// Both compilers' stages, from the first up to the one whose outputs are compared.
struct Pair<'a> {
    ours: Vec<Harness<'a>>,
    theirs: Vec<NamedExecutor<'a>>,
    /// The locations that our first stage still reads after optimisation.
    used: Vec<Location>,
    window_y: WindowY,
    calls_approximation: bool,
}

/// One set of inputs, in the terms of both sides.
struct Trial {
    our_inputs: Inputs,
    our_resources: Resources,
    their_inputs: Inputs,
    their_resources: Vec<Resources>,
    pixels: Inputs,
    lines: Vec<String>,
}

impl<'a> Pair<'a> {
    /// The error says why the two cannot be compared.
    fn new(
        ours: &'a Compilation,
        theirs: &'a Compilation,
        target: Target,
        last: Stage,
        fixed: Assignments<'a>,
    ) -> Result<Self, String> {
        if let Some(error) = ours.first_error() {
            return Err(format!("Slotscope does not compile that: {}", error.message));
        }
        if let Some(other) =
            ours.stages.iter().find(|it| !matches!(it.stage, Stage::Vertex | Stage::Fragment))
        {
            return Err(format!("the program has a {} shader", other.stage.name()));
        }
        let text = theirs.external.as_ref().map_or("", |it| &it.test.text);
        let is_separable = text.contains(SEPARABLE);
        let calls_approximation = text
            .split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
            .any(|word| APPROXIMATED.contains(&word));
        let stages = || ours.stages.iter().map(|it| it.stage).filter(|&it| it <= last);
        let harnesses =
            stages().map(|stage| Harness::new(ours, target.known().nir(), stage, fixed));
        let logged = stages().map(|stage| {
            theirs
                .stage(stage)?
                .imported
                .as_ref()?
                .nir
                .as_ref()
                .and(NamedExecutor::source(theirs, stage))
        });
        let both = harnesses.collect::<Option<Vec<_>>>().zip(logged.collect::<Option<Vec<_>>>());
        let (harnesses, theirs) =
            both.filter(|it| !it.0.is_empty()).ok_or("the log lacks the NIR of a stage")?;
        let used = harnesses[0]
            .final_code()
            .map(|it| it.interface().locations(Direction::Input))
            .unwrap_or_default();
        let has_varyings = harnesses[0].compiled.stage == Stage::Fragment
            && used.iter().any(|&it| it >= varying::GENERIC);
        if has_varyings && !is_separable {
            return Err("no stage writes its varyings".to_owned());
        }
        let window_y =
            target.backend(Stage::Fragment).map_or(WindowY::Upwards, |it| it.mesa_window_y());
        let pair = Self { ours: harnesses, theirs, used, window_y, calls_approximation };
        let plain = driver::exec::invoke::plain_resources(pair.last().uniforms());
        pair.their_resources(&plain)
            .map_err(|name| format!("nothing in the GLSL stands for its uniform `{name}`"))?;
        Ok(pair)
    }

    fn last(&self) -> &Harness<'a> {
        &self.ours[self.ours.len() - 1]
    }

    fn their_resources(&self, given: &Resources) -> Result<Vec<Resources>, String> {
        let of = |(theirs, ours): (&NamedExecutor, &Harness)| {
            pairing::resources(
                &theirs.interface().uniforms,
                (ours.uniforms(), given),
                &ours.domain.constants,
                self.window_y,
            )
        };
        self.theirs.iter().zip(&self.ours).map(of).collect()
    }

    fn trial(&self, case: &TestCase, order: Order) -> Option<Trial> {
        let (first, last) = (&self.ours[0], self.last().test_vector(case)?);
        let mut vector = first.test_vector(case)?;
        let their_inputs = pairing::first_inputs(
            order,
            (&first.source, &self.used),
            &self.theirs[0],
            &mut vector.inputs,
        )?;
        vector.resources = last.resources;
        let named = first.named_inputs(case, &vector);
        Some(Trial {
            lines: named.iter().filter(|it| !it.values.is_empty()).map(NamedInput::line).collect(),
            their_resources: self.their_resources(&vector.resources).ok()?,
            our_inputs: vector.inputs,
            our_resources: vector.resources,
            their_inputs,
            pixels: last.inputs,
        })
    }

    fn run_ours(&self, trial: &Trial, model: NumberModel) -> Result<Outputs, Fault> {
        let programs = Vec::from_iter(self.ours.iter().map(|it| it.after_pass(0, model)));
        let stages = Vec::from_iter(programs.iter().map(|it| (it, &trial.our_resources)));
        pairing::run(&stages, &trial.our_inputs, &trial.pixels)
    }

    /// `programs` are their stages in any form.
    fn run_theirs(&self, trial: &Trial, programs: &[NamedExecutor]) -> Result<Outputs, Fault> {
        let stages = Vec::from_iter(programs.iter().zip(&trial.their_resources));
        let outputs = pairing::run(&stages, &trial.their_inputs, &trial.pixels)?;
        Ok(pairing::renamed(outputs, stages[stages.len() - 1].0, &self.last().source))
    }

    /// Returns whether anything was compared.
    fn compare(&self, case: &TestCase, order: Order) -> Result<bool, Box<Mismatch>> {
        let Some(mut trial) = self.trial(case, order) else { return Ok(false) };
        let Ok(expected) = self.run_ours(&trial, NumberModel::F32) else { return Ok(false) };
        let (source, stage) = (&self.last().source, self.last().compiled.stage);
        // The linker may move or drop any other output of a vertex shader.
        let is_fixed = |location| stage == Stage::Fragment || location == varying::POSITION;
        let required = source.outputs.iter().filter(|it| is_fixed(it.location)).map(key).into_set();
        let environment = &trial.our_resources.environment;
        let mut expectation = Expectation::new(source, expected, &required, false, environment);
        let found = self.run_theirs(&trial, &self.theirs);
        let mut difference = Difference { row: 0, output: None };
        let regrouped = PERTURBED_RUNS..PERTURBED_RUNS + LOOSE_RUNS;
        for seed in 0..=regrouped.end + LOOSE_RUNS * u32::from(self.calls_approximation) {
            match found.as_ref().map(|it| expectation.difference(it)) {
                _ if !expectation.has_fixed_shape() => return Ok(false),
                Ok(None) => return Ok(expectation.is_conclusive()),
                Ok(Some(place)) => difference = place,
                Err(_) => {}
            }
            trial.our_resources.environment.may_regroup = regrouped.contains(&seed);
            let half = self.calls_approximation && seed >= regrouped.end;
            expectation.allow(self.run_ours(&trial, NumberModel::Perturbed { half, seed }));
        }
        let what = difference
            .output
            .as_ref()
            .map_or("the outcome differs".to_owned(), |it| format!("{} is wrong", scalar_name(it)));
        let whose = if self.ours.len() > 1 { " of this stage or the one before" } else { "" };
        Err(Box::new(Mismatch {
            summary: format!("{what} in the logged NIR{whose}, against the GLSL"),
            expected: output_lines(stage, &expectation.outputs, difference.row),
            found: found.map_or_else(
                |fault| vec![fault.to_string()],
                |it| output_lines(stage, &it, difference.row),
            ),
            output: difference.output,
            case: case.clone(),
            inputs: trial.lines,
            proof: Proof::Missing(Unproved::NoIr),
            is_in_logged_nir: true,
            ..Mismatch::default()
        }))
    }
}
