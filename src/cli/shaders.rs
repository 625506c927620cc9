//! `slotscope shaders`, and what the other commands do differently for a driver's log.

use std::path::PathBuf;

use super::options::CompilerOptions;
use super::{Error, Outcome, Status, files, output};
use crate::driver::log::{Imported, Log};
use crate::driver::{Compilation, InputKind, Request, Target};

/// List the shaders and variants in a driver's log, the application's own first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  slotscope shaders r600.log
  slotscope compile r600.log -t evergreen --shader 4")]
pub struct Arguments {
    /// What LIMA_DEBUG or R600_DEBUG printed; `-` is standard input
    log: PathBuf,
}

pub fn main(Arguments { log }: Arguments) -> Outcome {
    let why = || format!("{} holds no output of Lima's or r600's back end", files::name(&log));
    let log = Log::of(&files::read_text(&log)?).ok_or_else(|| Error::input(why()))?;
    for (shader, title) in log.choices() {
        let (number, stage, target) = (shader.number, shader.stage.short_name(), log.target.name());
        output::print(format!("{number}\t{target}\t{stage}\t{title}\n"))?;
    }
    Ok(Status::Done)
}

/// For a log, a request for each of the application's shaders and variants; else the request itself.
/// A log names its chip, which is taken unless `target` says otherwise.
pub fn every_variant(mut request: Request, target: Option<Target>) -> Vec<Request> {
    let [file] = &request.files[..] else { return vec![request] };
    let Some(log) = Log::of(&file.text) else { return vec![request] };
    request.target = target.unwrap_or(log.target);
    let is_imported =
        request.target == log.target && request.kind.is_none_or(|it| it == InputKind::Log);
    let wanted = log.application_shaders().into_iter();
    let wanted: Vec<_> =
        wanted.filter(|it| file.stage.is_none_or(|stage| stage == it.stage)).collect();
    if !is_imported || request.log_shader.is_some() || wanted.is_empty() {
        return vec![request];
    }
    wanted.iter().map(|it| Request { log_shader: Some(it.number), ..request.clone() }).collect()
}

/// Says whose code it is, so that it is never taken for what Slotscope would make.
pub fn label(imported: &Imported) -> String {
    format!("{} for the {}", imported.author.label(), imported.title)
}

/// A line for standard error about each stage that was read and not compiled.
pub fn notes(compilation: &Compilation, options: &CompilerOptions) -> String {
    let stages = compilation.stages.iter().filter(|it| options.selects(it.stage));
    let stages = stages.filter_map(|stage| stage.imported.as_ref());
    stages.map(|imported| format!("note: {}\n", label(imported))).collect()
}
