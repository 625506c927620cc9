//! `slotscope link`.

use std::path::{Path, PathBuf};

use base::source::Stage;
use driver::log::Log;
use driver::{Target, compile};
use protocol::learn::lesson::Lesson;
use protocol::message::File;
use protocol::{Program, State, link};
use slotscope::targets::{MALI400, TARGETS};

use super::machine::MachineOption;
use super::{Error, Outcome, Status, files, options, output, serve};

/// Make a link that opens these shaders in the explorer, or print what a link holds
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  slotscope link water.vert water.frag -t cayman\n  \
                        slotscope link --decode 'http://127.0.0.1:8400/#v1.…'")]
pub struct Arguments {
    /// The stages of one program, or a lesson file; `-` is standard input
    #[arg(value_name = "FILE", required_unless_present = "decode")]
    files: Vec<PathBuf>,
    /// The chip to open on [default: a log's own, or mali400]
    #[arg(short, long, value_parser = options::target_parser())]
    target: Option<Target>,
    /// The stage to open on, and that of a file whose name does not say
    #[arg(short, long, value_parser = options::stage_parser())]
    stage: Option<Stage>,
    #[command(flatten)]
    machine: MachineOption,
    /// Open with a pass going wrong on purpose; `passes --faults` lists the names
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// Where the explorer is [default: its public address, or where `slotscope serve` puts it]
    #[arg(long, value_name = "URL")]
    base: Option<String>,
    /// Print a link's state as JSON; `-` reads the link from standard input
    #[arg(long, value_name = "URL", conflicts_with_all = ["files", "target", "stage", "machine", "fault", "base"])]
    decode: Option<String>,
}

pub fn main(arguments: Arguments) -> Outcome {
    let text = match arguments.decode.as_deref() {
        Some("-") => decode(&files::read_text(Path::new("-"))?)?,
        Some(address) => decode(address)?,
        None => encode(&arguments)?,
    };
    output::print(text + "\n")?;
    Ok(Status::Done)
}

fn decode(address: &str) -> Result<String, Error> {
    let state = link::decode(address).map_err(|error| Error::input(error.to_string()))?;
    serde_json::to_string_pretty(&state).map_err(|error| Error::input(error.to_string()))
}

/// A shader with errors gets its link too, since that is one to ask for help with.
fn encode(arguments: &Arguments) -> Result<String, Error> {
    let read = |path: &PathBuf| Ok(file(path, files::read_text(path)?));
    let files: Vec<_> = arguments.files.iter().map(read).collect::<Result<_, Error>>()?;
    let link = |state| Ok(format!("{}#{}", page(arguments.base.as_deref()), link::encode(&state)));
    if let Some(state) = Lesson::open_file(&files) {
        return link(state.map_err(Error::input)?);
    }
    let sources = service::sources_of(&files, arguments.stage, TARGETS).map_err(Error::input)?;
    let stage = arguments.stage.or(sources.last().map(|source| source.stage));
    let logged = || sources.iter().find_map(|source| Some(Log::of(&source.text, TARGETS)?.target));
    let target = arguments.target.or_else(logged).unwrap_or(MALI400);
    let mut program = Program { sources, target: target.name().into(), ..Program::default() };
    let fault = options::find_fault(target, arguments.fault.as_deref())?;
    program.options.fault = fault.map(|fault| fault.name.to_owned());
    program.options.machine = arguments.machine.read(target)?;
    let mut state = State {
        title: files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", "),
        build: Some(service::build(&compile(
            &service::request(&program, TARGETS).map_err(Error::input)?,
        ))),
        program,
        stage,
        ..State::default()
    };
    if arguments.stage.is_none() {
        service::open_log(&mut state, TARGETS);
    }
    link(state)
}

/// Only the last part of the path is kept, so that a link does not give away its sender's folders.
pub fn file(path: &Path, text: String) -> File {
    File { name: files::name(path.file_name().map_or(path, Path::new)), text }
}

/// The explorer's address: `--base` without any fragment, or else the build's public address, or
/// else where `serve` puts it.
pub fn page(base: Option<&str>) -> String {
    match base.or(link::PUBLIC_ADDRESS).and_then(|base| base.split('#').next()) {
        Some(base) => base.to_owned(),
        None => format!("http://127.0.0.1:{}/", serve::DEFAULT_PORT),
    }
}
