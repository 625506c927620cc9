//! Describes what is wrong with a program in a way that stays the same while the program shrinks.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use base::source::{Severity, Stage};
use driver::exec::invoke::Assignments;
use driver::{Compilation, DetectedInput, InputKind, Request};
use view::reduction::{Search, Symptom};

use crate::{Effort, Mismatch, Verdict, check_stage};

/// Removing a statement often leaves an endless loop, so this quick check allows the source few
/// steps.
const QUICK: Effort = Effort { hard_trials: 0, step_budget: 1 << 15, step_limit: 1 << 12, ..HARD };
const HARD: Effort = Effort {
    extra_trials: 0,
    step_budget: 1 << 18,
    steering_runs: 0,
    step_limit: 1 << 16,
    ..THOROUGH
};
const THOROUGH: Effort = Effort { proves: false, trials_of_every_pass: 0, ..Effort::FULL };

fn effort(search: Search) -> Effort {
    match search {
        Search::Quick => QUICK,
        Search::Hard => HARD,
        Search::Thorough => THOROUGH,
        Search::EveryPass => Effort::FULL,
    }
}

/// Why a reduction cannot start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NothingToReduce {
    NotGlsl(InputKind),
    NoSymptom,
    /// The code is from a log or a patch, which hold only for this very program.
    CannotRecompile,
}

impl fmt::Display for NothingToReduce {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotGlsl(kind) => {
                write!(
                    formatter,
                    "only GLSL can be reduced, and this is read as “{}”",
                    kind.title()
                )
            }
            Self::CannotRecompile => formatter.write_str(
                "a patch, or the log of a compiler that is not at hand, holds only for this \
                 very program",
            ),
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

pub fn why_no_reduction(detected: &[DetectedInput]) -> Option<NothingToReduce> {
    detected.iter().find(|it| !it.kind.is_glsl()).map(|it| NothingToReduce::NotGlsl(it.kind))
}

/// Numbers in a message count words or name instructions, and change as the program does.
pub fn without_numbers(message: &str) -> String {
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

/// A request for Slotscope's own NIR of the same GLSL.
fn as_nir(request: &Request) -> Request {
    Request { compiler: None, target: request.target.known().nir(), ..request.clone() }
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
    search: Search,
) -> Option<(Box<Mismatch>, &'static str)> {
    let Verdict::Mismatch(mismatch) =
        check_stage(compilation, request.target, stage, fixed, effort(search))?
    else {
        return None;
    };
    let record = mismatch.record.and_then(|record| compilation.records_of(stage).nth(record));
    Some((mismatch, record.map_or("", |record| record.info.name)))
}

/// Finds the program's most serious symptom.
pub fn diagnose(request: &Request, fixed: Assignments) -> Result<Symptom, NothingToReduce> {
    if !request.patches.is_empty() || request.compiler.as_ref().is_some_and(|it| !it.is_live()) {
        return Err(NothingToReduce::CannotRecompile);
    }
    let compilation = match compile(request) {
        Ok(compilation) => compilation,
        Err(message) => return Ok(Symptom::InternalError(message)),
    };
    if let Some(reason) = why_no_reduction(&compilation.detected) {
        return Err(reason);
    }
    let first = |severity| messages(&compilation, severity).next().cloned();
    let errors = messages(&compilation, Severity::Error).count() as u32;
    let error = || Some(Symptom::Error { message: first(Severity::Error)?, errors });
    let mismatch = || {
        let stages = || compilation.stages.iter().map(|compiled| compiled.stage);
        let searches =
            [Search::Quick, Search::Hard, Search::Thorough, Search::EveryPass].into_iter();
        searches.flat_map(|it| stages().map(move |stage| (stage, it))).find_map(
            |(stage, search)| {
                let (found, pass) = mismatch(&compilation, request, stage, fixed, search)?;
                let (stage, pass) = (stage.short_name().into(), pass.into());
                Some(Symptom::Mismatch { stage, pass, cause: found.driver_cause(), search })
            },
        )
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
    // Most candidates are not GLSL, which is found far sooner than another compiler starts. A
    // refusal is only of interest for GLSL that is valid, too.
    if request.compiler.is_some() && !driver::compile(&as_nir(request)).succeeded() {
        return false;
    }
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
        Symptom::Mismatch { stage, pass, cause, search } => {
            let found = Stage::from_short_name(stage)
                .and_then(|stage| mismatch(&compilation, request, stage, fixed, *search));
            found.is_some_and(|(found, blamed)| {
                blamed == pass && are_alike(&found.driver_cause(), cause)
            })
        }
    }
}
