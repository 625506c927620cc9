//! `slotscope shaders`, and what the other commands do differently for a driver's log.

use std::path::PathBuf;

use driver::Compilation;
use driver::log::{Imported, Log};
use slotscope::targets::TARGETS;

use super::options::CompilerOptions;
use super::{Error, Outcome, Status, files, output};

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
    let text = files::read_text(&log)?;
    let why = || match driver::log::unsupported_chip(&text, TARGETS) {
        Some((_, chips)) => {
            format!("{} is from another chip: {chips} are not targets", files::name(&log))
        }
        None => format!("{} holds no output of Lima's or r600's back end", files::name(&log)),
    };
    let log = Log::of(&text, TARGETS).ok_or_else(|| Error::input(why()))?;
    for (shader, title) in log.choices() {
        let (number, stage, target) = (shader.number, shader.stage.short_name(), log.target.name());
        output::print(format!("{number}\t{target}\t{stage}\t{title}\n"))?;
    }
    Ok(Status::Done)
}

/// Says whose code it is, so that it is never taken for what Slotscope would make.
pub fn label(imported: &Imported) -> String {
    format!("{} for the {}", imported.author.label(), imported.title)
}

/// A line for standard error about each stage that was read and not compiled.
pub fn notes(compilation: &Compilation, options: &CompilerOptions) -> String {
    let stages = compilation.stages.iter().filter(|it| options.selects(it.stage));
    let stages = stages.filter_map(|stage| stage.imported.as_ref());
    stages.map(|imported| output::note(&label(imported))).collect()
}
