//! `slotscope reduce`.

use std::path::{Path, PathBuf};

use base::source::Stage;
use base::trace::Heuristic;
use driver::Request;
use driver::exec::invoke::{Assignment, Assignments};
use indicatif::ProgressBar;
use protocol::{Options, Program, State};
use verify::Reducer;

use super::options::{CompilerOptions, TargetOption};
use super::output::cell;
use super::{Error, Outcome, Status, files, link, output};

/// Candidates between two reports of progress.
const SLICE: u32 = 50;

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
    target: TargetOption,
    /// Fix the value of a uniform or an input; the others are generated
    #[arg(long, value_name = "NAME=V,V...")]
    set: Vec<Assignment>,
    /// What to print
    #[arg(long, value_enum, default_value = "source")]
    emit: Emit,
    /// Write to this file
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Where the explorer is, for the report's link [default: where `slotscope serve` puts it]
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
    let Arguments { paths, target: TargetOption { target }, set, emit, output, base, options } =
        arguments;
    options.check(target)?;
    files::protect_inputs(&output, &paths)?;
    let smallest = reduce(&options.request(&paths, target)?, Assignments(&set))?;
    let text = match emit {
        Emit::Source => source(&smallest),
        Emit::Test => {
            verify::export_shader_test(&smallest, Assignments(&set)).map_err(Error::input)?
        }
        Emit::Report => {
            service::export(state(&smallest, &set)?, &link::page(base.as_deref()), target.known())
                .report
        }
    };
    files::write(&output, text.as_bytes())?;
    Ok(Status::Done)
}

fn reduce(request: &Request, fixed: Assignments) -> Result<Request, Error> {
    let start = Reducer::start(request, fixed);
    let mut reducer = start.map_err(|why| Error::input(format!("nothing to reduce: {why}")))?;
    let (symptom, lines) = (cell(&reducer.progress.symptom.to_string()), reducer.progress.lines());
    // It draws only on a terminal.
    let bar = ProgressBar::new_spinner();
    while !reducer.progress.is_done {
        reducer.work(SLICE);
        let progress = &reducer.progress;
        bar.set_message(format!(
            "{} of {lines} lines left; trying {}",
            progress.lines(),
            progress.subject
        ));
        bar.tick();
    }
    bar.finish_and_clear();
    let (left, candidates) = (reducer.progress.lines(), reducer.progress.candidates);
    output::remark(&format!(
        "{left} of {lines} lines show {symptom}; {candidates} candidates were tried\n"
    ));
    Ok(reducer.result())
}

fn source(request: &Request) -> String {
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
    let files = request
        .files
        .iter()
        .map(|file| link::file(Path::new(&file.name), file.text.clone().into()));
    let (files, settings): (Vec<_>, _) = (files.collect(), &request.settings);
    let sources = service::sources_of(&files, request.files[0].stage, request.target.known())
        .map_err(Error::input)?;
    let options = Options {
        input_kind: request.kind.map(|kind| kind.name().into()),
        disabled: settings.disabled.clone(),
        register_limit: settings.register_limit,
        heuristic: Some(settings.heuristic).filter(|&it| it != Heuristic::default()),
        inputs: set.iter().map(ToString::to_string).collect(),
        fault: settings.fault.map(|fault| fault.name.into()),
        one_per_word: settings.one_per_word,
        like_mesa: settings.like_mesa,
        unoptimised: settings.unoptimised,
        // A log cannot be reduced.
        log_shader: None,
    };
    let program = Program { sources, target: request.target.name().into(), options };
    Ok(State { title: files[0].name.clone(), program, ..State::default() })
}
