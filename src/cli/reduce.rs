//! `slotscope reduce`.

use std::path::{Path, PathBuf};

use base::source::Stage;
use base::trace::Heuristic;
use driver::Request;
use driver::exec::invoke::{Assignment, Assignments};
use indicatif::ProgressBar;
use protocol::{Options, Program, State};
use verify::Reducer;

use super::assignments::check_names;
use super::batch::catch_panic;
use super::options::CompilerOptions;
use super::output::cell;
use super::selection::Selection;
use super::{Error, Outcome, Status, files, link, output};

/// Candidates between two reports of progress.
const SLICE: u32 = 50;
/// Starting a compiler and a check costs as much as this many lines do.
const CHEAPEST: u32 = 40;

/// Shrink a shader to the smallest source that still shows its mismatch or error
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope reduce water.frag -t mali400 > small.frag
  slotscope reduce water.frag -t cayman --fault r600-lost-magnitude --emit test -o small.shader_test")]
pub struct Arguments {
    /// Shaders to link as one program; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Fix the value of a uniform or an input; the others are generated
    #[arg(long, value_name = "NAME=V,V...")]
    set: Vec<Assignment>,
    /// What to print
    #[arg(long, value_enum, default_value = "source")]
    emit: Emit,
    /// Write to this file
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Where the explorer is, for the report's link [default: its public address, or where `slotscope serve` puts it]
    #[arg(long, value_name = "URL")]
    base: Option<String>,
    #[command(flatten)]
    options: CompilerOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// The reduced shader; several are printed as sections of a .shader_test
    Source,
    /// A .shader_test whose probe holds the right value
    Test,
    /// A bug report in Markdown, with a link
    Report,
}

pub fn main(arguments: Arguments) -> Outcome {
    let Arguments { paths, selection, set, emit, output, base, options } = arguments;
    selection.check(&options)?;
    files::protect_inputs(&output, &paths)?;
    let request = selection.request(&options, &paths)?;
    files::protect_inputs(&output, files::included(&request))?;
    if !set.is_empty() {
        let mut recorded = request.clone();
        recorded.settings.record = true;
        // A panic or an error may be the very thing to reduce.
        let compilation = catch_panic(|| Ok(driver::compile(&recorded))).ok();
        if let Some(compilation) = compilation.filter(|it| it.succeeded()) {
            check_names(&compilation, Assignments(&set))?;
        }
    }
    let smallest = reduce(&request, Assignments(&set), u64::MAX)?;
    let text = match emit {
        Emit::Source => source(&smallest),
        Emit::Test => {
            verify::export_shader_test(&smallest, Assignments(&set)).map_err(Error::input)?
        }
        Emit::Report => report(&smallest, &set, base.as_deref())?,
    };
    files::write(&output, text.as_bytes())?;
    Ok(Status::Done)
}

/// A bug report whose link is built on `base`.
pub fn report(request: &Request, set: &[Assignment], base: Option<&str>) -> Result<String, Error> {
    Ok(service::export(
        state(request, set)?,
        &link::page(base),
        request.compiler.as_ref(),
        request.target.known(),
    )
    .report)
}

/// Stops early once the candidates have had `budget` lines in all.
pub fn reduce(request: &Request, fixed: Assignments, mut budget: u64) -> Result<Request, Error> {
    let start = Reducer::start(request, fixed);
    let mut reducer = start.map_err(|why| Error::input(format!("nothing to reduce: {why}")))?;
    let (symptom, lines) = (cell(&reducer.progress.symptom.to_string()), reducer.progress.lines());
    // It draws only on a terminal.
    let bar = ProgressBar::new_spinner();
    while !reducer.progress.is_done && budget > 0 {
        reducer.work(SLICE);
        let progress = &reducer.progress;
        budget =
            budget.saturating_sub(u64::from(SLICE) * u64::from(progress.lines().max(CHEAPEST)));
        bar.set_message(format!(
            "{} of {lines} lines left; trying {}",
            progress.lines(),
            progress.subject
        ));
        bar.tick();
    }
    bar.finish_and_clear();
    let (left, candidates) = (reducer.progress.lines(), reducer.progress.candidates);
    let rest =
        if reducer.progress.is_done { "" } else { ", and `slotscope reduce` would try more" };
    output::remark(&format!(
        "{left} of {lines} lines show {symptom}; {candidates} candidates were tried{rest}\n"
    ));
    Ok(reducer.result())
}

pub fn source(request: &Request) -> String {
    let texts = request.files.iter().map(|file| {
        match file.stage.or(Stage::from_file_name(&file.name)).filter(|_| request.files.len() > 1) {
            Some(stage) => format!("[{} shader]\n{}", stage.name(), file.text),
            None => file.text.clone(),
        }
    });
    texts.collect()
}

/// The page's state for the same program.
fn state(request: &Request, set: &[Assignment]) -> Result<State, Error> {
    let files =
        request.files.iter().map(|file| link::file(Path::new(&file.name), file.text.clone()));
    let (files, settings): (Vec<_>, _) = (files.collect(), &request.settings);
    let sources = service::sources_of(&files, request.files[0].stage, request.target.known())
        .map_err(Error::input)?;
    let options = Options {
        input_kind: request.kind.map(|kind| kind.name().into()),
        defines: request.defines.iter().map(|(name, value)| format!("{name}={value}")).collect(),
        disabled: settings.disabled.clone(),
        register_limit: settings.register_limit,
        unroll: settings.unroll,
        machine: settings.machine.clone(),
        heuristic: Some(settings.heuristic).filter(|&it| it != Heuristic::default()),
        inputs: set.iter().map(ToString::to_string).collect(),
        fault: settings.fault.map(|fault| fault.name.into()),
        one_per_word: settings.one_per_word,
        like_mesa: settings.like_mesa,
        unoptimised: settings.unoptimised,
        // A log cannot be reduced.
        log_shader: None,
        external: request.compiler.is_some(),
        patches: Vec::new(),
    };
    let program =
        Program { sources, target: request.target.name().into(), options, ..Program::default() };
    Ok(State { title: files[0].name.clone(), program, ..State::default() })
}
