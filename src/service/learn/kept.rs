//! Runs the machine words that a link holds against the stage's source.

use backend::{Code, ImportedWords};
use base::trace::Origins;
use protocol::Program;
use protocol::learn::{KeptCode, KeptRun};

use super::scheduled::ScheduledStage;
use crate::check::{check_stage, no_verdict};

/// Puts the kept words in place of those that this compiler emits.
pub fn run(program: &Program, compiled: &ScheduledStage, kept: &KeptCode) -> Option<KeptRun> {
    let ScheduledStage { target, stage, .. } = *compiled;
    let mut origins = compiled.compilation.origins.clone();
    Some(match load(compiled, kept, &mut origins) {
        Ok(code) => {
            let (assembly, succeeded) =
                (code.assembly(), compiled.compilation.stage(stage)?.succeeded);
            let mut compilation = compiled.compilation.with_code(stage, Some(code), succeeded);
            compilation.origins = origins;
            KeptRun { assembly, verdict: check_stage(&compilation, program, target, stage) }
        }
        Err(reason) => {
            // Words from a damaged link may not be a program at all, and then there is nothing to
            // list.
            let assembly = target.backend(stage)?.disassemble(&kept.dwords).unwrap_or_default();
            KeptRun { assembly, verdict: no_verdict(&reason) }
        }
    })
}

/// The error is a clause for the verdict, which says why the words cannot be run.
fn load(
    compiled: &ScheduledStage,
    kept: &KeptCode,
    origins: &mut Origins,
) -> Result<Box<dyn Code>, String> {
    let executor = compiled.compilation.stage(compiled.stage).and_then(|it| it.executor());
    let interface = executor.ok_or("the source no longer compiles")?.interface().clone();
    let layout = kept.layout().ok_or("the link's data layout cannot be read")?;
    let backend =
        compiled.target.backend(compiled.stage).ok_or("this target has no machine words")?;
    let words = ImportedWords { dwords: kept.dwords.clone(), layout, interface };
    backend.load(words, &mut |_, _| origins.synthetic()).map_err(|error| error.to_string())
}
