//! The Debug mode: running a program, stepping through its words, and shrinking a failure.

mod report;
mod run;
mod steps;
#[cfg(test)]
mod tests;
mod values;

use driver::Targets;
use driver::exec::invoke::Assignments;
use protocol::debug::{MachineStep, Progress, Reduced, Setup};
use protocol::{Patch, Program, Stage};
use verify::Reducer;

pub use self::report::{export, open_log};
use self::run::Recording;
pub use self::run::run;
pub use self::values::run_values;
use crate::explore::Analysis;
use crate::external::{self, Live};
use crate::program::assignments;

/// How many candidates one slice of a reduction tries.
const SLICE: u32 = 24;

/// The cache is valid for one compilation, so the service replaces it whenever it compiles.
#[derive(Default)]
pub struct Debug {
    /// The last run of the machine words, which every step through them is read from.
    recording: Option<(Setup, Recording)>,
}

impl Debug {
    pub fn step(
        &mut self,
        analysis: Option<&Analysis>,
        setup: &Setup,
        index: u32,
    ) -> Option<MachineStep> {
        let recording = match self.recording.take().filter(|(recorded, _)| recorded == setup) {
            Some(recording) => recording,
            None => (setup.clone(), run::record(analysis, setup)?),
        };
        steps::step(&self.recording.insert(recording).1, index)
    }
}

pub fn unpatched(analysis: &Analysis, stage: Stage) -> Option<Patch> {
    let compiled = analysis.compilation.stage(stage)?;
    let code =
        compiled.unpatched.as_deref().or(compiled.code()).filter(|it| !it.dwords().is_empty())?;
    Some(Patch { stage, text: code.editable_assembly(), base: driver::patch::digest(code) })
}

/// Does one slice of a reduction, starting it if there is no `progress`.
pub fn reduce(
    original: &Program,
    progress: Option<Progress>,
    live: Live,
    targets: Targets,
) -> Result<Reduced, String> {
    let request = external::request(original, live, targets)?;
    let fixed = assignments(&original.options.inputs)?;
    let mut reducer = match progress {
        Some(progress) => Reducer::resume(&request, Assignments(&fixed), progress),
        None => Reducer::start(&request, Assignments(&fixed))?,
    };
    reducer.work(SLICE);
    // The reducer has written the included text into the sources.
    let mut program = Program { includes: Vec::new(), ..original.clone() };
    for source in &mut program.sources {
        let file = request.files.iter().position(|file| file.text == source.text);
        if let Some(text) = file.and_then(|file| reducer.progress.texts.get(file)) {
            source.text.clone_from(text);
        }
    }
    Ok(Reduced { progress: reducer.progress, program })
}
