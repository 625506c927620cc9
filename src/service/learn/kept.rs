//! Runs a stage's machine words against its source: those of a schedule by hand, or those that a
//! link kept.

use backend::{Code, ImportedWords};
use base::source::Stage;
use base::trace::Origins;
use driver::exec::invoke::{Assignment, Assignments};
use driver::{Compilation, Target};
use protocol::Program;
use protocol::learn::{KeptCode, KeptRun};
use protocol::message::Verdict;

use super::scheduled::ScheduledStage;

pub fn verdict(
    compilation: &Compilation,
    program: &Program,
    target: Target,
    stage: Stage,
) -> Verdict {
    let inputs: Vec<Assignment> =
        program.options.inputs.iter().filter_map(|text| text.parse().ok()).collect();
    match verify::check_stage(
        compilation,
        target,
        stage,
        Assignments(&inputs),
        verify::Effort::FULL,
    ) {
        Some(verify::Verdict::Agree { trials, .. }) => Verdict::Agrees(format!(
            "The machine words gave the source's results on {trials} sets of inputs."
        )),
        Some(verify::Verdict::Mismatch(mismatch)) => {
            Verdict::Differs(format!("Against the source, {}.", mismatch.summary))
        }
        Some(verify::Verdict::Inconclusive(reason)) => inconclusive(reason),
        None => inconclusive("the stage does not fit its chip"),
    }
}

fn inconclusive(reason: &str) -> Verdict {
    Verdict::Inconclusive(format!("No verdict: {reason}."))
}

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
            KeptRun { assembly, verdict: verdict(&compilation, program, target, stage) }
        }
        Err(reason) => {
            // Words from a damaged link may not be a program at all, and then there is nothing to
            // list.
            let assembly = target.backend(stage)?.disassemble(&kept.dwords).unwrap_or_default();
            KeptRun { assembly, verdict: inconclusive(&reason) }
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
