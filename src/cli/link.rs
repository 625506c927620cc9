//! `slotscope link`.

use std::path::{Path, PathBuf};

use base::source::Stage;
use driver::log::Log;
use driver::{Target, compile};
use protocol::learn::lesson::Lesson;
use protocol::message::{File, Opened};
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
    /// Define a macro, as 1 if no value is given
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = driver::parse_define)]
    defines: Vec<(String, String)>,
    /// Look in this folder for included files, which the link then holds
    #[arg(short = 'I', value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,
    #[command(flatten)]
    machine: MachineOption,
    /// Open with a pass going wrong on purpose; `passes --faults` lists the names
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// Where the explorer is [default: its public address, or where `slotscope serve` puts it]
    #[arg(long, value_name = "URL")]
    base: Option<String>,
    /// Print a link's state as JSON; `-` reads the link from standard input
    #[arg(long, value_name = "URL", conflicts_with_all = ["files", "defines", "include_folders", "target", "stage", "machine", "fault", "base"])]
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
    let read = |path: &PathBuf| Ok(File { name: files::name(path), text: files::read_text(path)? });
    let files: Vec<_> = arguments.files.iter().map(read).collect::<Result<_, Error>>()?;
    let link = |state| Ok(format!("{}#{}", page(arguments.base.as_deref()), link::encode(&state)));
    let bare = Vec::from_iter(files.iter().map(|it| file(Path::new(&it.name), it.text.clone())));
    if let Some(state) = Lesson::open_file(&bare) {
        return link(state.map_err(Error::input)?);
    }
    let texts = files.iter().map(|it| (&*it.name, &*it.text));
    let library = files::read_library(texts, &arguments.include_folders)?.files.into_iter();
    let library = Vec::from_iter(library.map(|it| File { name: it.name, text: it.text }));
    let Opened { sources, includes, title, .. } =
        service::program_of(&files, &library, arguments.stage, TARGETS).map_err(Error::input)?;
    let stage = arguments.stage.or(sources.last().map(|source| source.stage));
    let logged = || sources.iter().find_map(|source| Some(Log::of(&source.text, TARGETS)?.target));
    let target = arguments.target.or_else(logged).unwrap_or(MALI400);
    let mut program =
        Program { sources, includes, target: target.name().into(), ..Program::default() };
    let fault = options::find_fault(target, arguments.fault.as_deref())?;
    program.options.fault = fault.map(|fault| fault.name.to_owned());
    program.options.defines =
        arguments.defines.iter().map(|(name, value)| format!("{name}={value}")).collect();
    program.options.machine = arguments.machine.read(target)?;
    let mut state = State {
        title,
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
