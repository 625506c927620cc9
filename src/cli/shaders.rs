//! `slotscope shaders`, and what the other commands do differently for a driver's log.

use std::path::PathBuf;

use driver::Compilation;
use driver::exec::invoke::Assignment;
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

/// Mesa names an input after its location. A value may go by the name that the stage before gives it.
pub fn with_varying_names(compilation: &Compilation, set: &[Assignment]) -> Vec<Assignment> {
    let logged = compilation.stages.iter().filter_map(|it| it.imported.as_ref()?.nir.as_ref());
    let interfaces: Vec<_> = logged.map(|nir| &nir.interface).collect();
    let input_name = |name: &str| {
        interfaces.array_windows().find_map(|[earlier, later]| {
            let mut outputs = earlier.outputs.iter().filter(|port| port.lane == port.component);
            let output = outputs.find(|port| port.name.trim_start_matches("packed:") == name)?;
            Some(
                later.inputs.iter().find(|port| port.location == output.location)?.name.to_string(),
            )
        })
    };
    let renamed = |it: &Assignment| Assignment {
        name: input_name(&it.name).unwrap_or_else(|| it.name.clone()),
        ..it.clone()
    };
    set.iter().map(renamed).collect()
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
