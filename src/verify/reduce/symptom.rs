//! Describes what is wrong with a program in a way that stays the same while the program shrinks.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use base::source::{Severity, Stage};
use driver::exec::invoke::Assignments;
use driver::{Compilation, InputKind, Request};
use view::reduction::Symptom;

use crate::{Effort, Mismatch, Verdict, check_stage};

/// Removing a statement often leaves an endless loop, so this quick check allows the source few
/// steps.
const QUICK: Effort = Effort {
    proves: false,
    hard_trials: 0,
    extra_trials: 0,
    step_budget: 1 << 15,
    steering_runs: 0,
    step_limit: 1 << 12,
    ..Effort::FULL
};

/// Why a reduction cannot start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NothingToReduce {
    NotGlsl(InputKind),
    NoSymptom,
}

impl fmt::Display for NothingToReduce {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotGlsl(kind) => {
                write!(formatter, "only GLSL can be reduced, and this is {}", kind.title())
            }
            Self::NoSymptom => formatter
                .write_str("the program compiles without a word, and the check finds no mismatch"),
        }
    }
}

/// The page shows the reason as text.
impl From<NothingToReduce> for String {
    fn from(reason: NothingToReduce) -> Self {
        reason.to_string()
    }
}

/// Numbers in a message count words or name instructions, and change as the program does.
fn without_numbers(message: &str) -> String {
    let words = message.split(|it: char| it.is_ascii_digit()).filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join("#")
}

/// Turns a panic into an error message. In a browser a panic cannot be caught, and ends the worker.
fn compile(request: &Request) -> Result<Compilation, String> {
    catch_unwind(AssertUnwindSafe(|| driver::compile(request))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        format!("the compiler panics: {text}")
    })
}

fn messages(compilation: &Compilation, severity: Severity) -> impl Iterator<Item = &String> {
    compilation.diagnostics.iter().filter(move |it| it.severity == severity).map(|it| &it.message)
}

/// Finds a stage's mismatch and the name of the pass at fault. The name is empty if only the
/// machine words are wrong.
pub fn mismatch(
    compilation: &Compilation,
    request: &Request,
    stage: Stage,
    fixed: Assignments,
    effort: Effort,
) -> Option<(Box<Mismatch>, &'static str)> {
    let Verdict::Mismatch(mismatch) =
        check_stage(compilation, request.target, stage, fixed, effort)?
    else {
        return None;
    };
    let record = mismatch.record.and_then(|record| compilation.records_of(stage).nth(record));
    Some((mismatch, record.map_or("", |record| record.info.name)))
}

/// Finds the program's most serious symptom.
pub fn diagnose(request: &Request, fixed: Assignments) -> Result<Symptom, NothingToReduce> {
    let compilation = match compile(request) {
        Ok(compilation) => compilation,
        Err(message) => return Ok(Symptom::InternalError(message)),
    };
    if let Some(input) = compilation.detected.iter().find(|it| !it.kind.is_glsl()) {
        return Err(NothingToReduce::NotGlsl(input.kind));
    }
    let first = |severity| messages(&compilation, severity).next().cloned();
    let errors = messages(&compilation, Severity::Error).count() as u32;
    let error = || Some(Symptom::Error { message: first(Severity::Error)?, errors });
    let mismatch = || {
        let stages = || compilation.stages.iter().map(|compiled| compiled.stage);
        let mut ways =
            [false, true].into_iter().flat_map(|it| stages().map(move |stage| (stage, it)));
        ways.find_map(|(stage, is_elusive)| {
            let effort = if is_elusive { Effort::FULL } else { QUICK };
            let (_, pass) = mismatch(&compilation, request, stage, fixed, effort)?;
            let (stage, pass) = (stage.short_name().into(), pass.into());
            Some(Symptom::Mismatch { stage, pass, is_elusive })
        })
    };
    (first(Severity::Internal).map(Symptom::InternalError))
        .or_else(error)
        .or_else(mismatch)
        .or_else(|| first(Severity::Warning).map(Symptom::Warning))
        .ok_or(NothingToReduce::NoSymptom)
}

/// Whether the program has the symptom, and is no less valid than the one that it was found in.
pub fn shows(request: &Request, fixed: Assignments, symptom: &Symptom) -> bool {
    let are_alike = |a: &String, b: &String| without_numbers(a) == without_numbers(b);
    let compilation = match (compile(request), symptom) {
        (Ok(compilation), _) => compilation,
        (Err(found), Symptom::InternalError(wanted)) => return are_alike(&found, wanted),
        (Err(_), _) => return false,
    };
    let has = |severity, wanted| messages(&compilation, severity).any(|it| are_alike(it, wanted));
    match symptom {
        Symptom::InternalError(message) => has(Severity::Internal, message),
        Symptom::Error { message, errors } => {
            has(Severity::Error, message)
                && messages(&compilation, Severity::Error).count() as u32 <= *errors
        }
        _ if !compilation.succeeded() => false,
        Symptom::Warning(message) => has(Severity::Warning, message),
        Symptom::Mismatch { stage, pass, is_elusive } => {
            let effort = if *is_elusive { Effort::FULL } else { QUICK };
            let found = Stage::from_short_name(stage)
                .and_then(|stage| mismatch(&compilation, request, stage, fixed, effort));
            found.is_some_and(|(_, blamed)| blamed == pass)
        }
    }
}
