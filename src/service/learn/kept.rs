//! Runs a stage's machine words against its source: those of a schedule by hand, or those that a link kept.

use backend::{Code, ImportedWords};
use base::source::Stage;
use driver::exec::invoke::{Assignment, Assignments};
use driver::{Compilation, Product, Target, Targets, compile};
use protocol::Program;
use protocol::learn::{KeptCode, KeptRun};
use protocol::message::Verdict;

pub fn verdict(
    compilation: &Compilation,
    program: &Program,
    (target, stage): (Target, Stage),
) -> Verdict {
    let inputs: Vec<Assignment> =
        program.options.inputs.iter().filter_map(|text| text.parse().ok()).collect();
    let mut verdicts = verify::check(compilation, target, Assignments(&inputs)).into_iter();
    match verdicts.find(|(checked, _)| *checked == stage).map(|(_, verdict)| verdict) {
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
pub fn run(program: &Program, targets: Targets, stage: Stage, kept: &KeptCode) -> Option<KeptRun> {
    let mut request = crate::request(program, targets).ok()?;
    request.settings.record = true;
    let (mut compilation, target) = (compile(&request), request.target);
    Some(match load(&mut compilation, (target, stage), kept) {
        Ok(code) => {
            let assembly = code.assembly();
            let compiled = compilation.stages.iter_mut().find(|it| it.stage == stage)?;
            compiled.product = Some(Product::Code(code));
            KeptRun { assembly, verdict: verdict(&compilation, program, (target, stage)) }
        }
        Err(reason) => {
            let assembly = target.backend(stage)?.disassemble(&kept.dwords).unwrap_or_default();
            KeptRun { assembly, verdict: inconclusive(&reason) }
        }
    })
}

fn load(
    compilation: &mut Compilation,
    (target, stage): (Target, Stage),
    kept: &KeptCode,
) -> Result<Box<dyn Code>, String> {
    let executor = compilation.stage(stage).and_then(|compiled| compiled.executor());
    let interface = executor.ok_or("the source no longer compiles")?.interface().clone();
    let layout = kept.layout().ok_or("the link's data layout cannot be read")?;
    let backend = target.backend(stage).ok_or("this target has no machine words")?;
    let words = ImportedWords { dwords: kept.dwords.clone(), layout, interface };
    backend
        .load(words, &mut |_, _| compilation.origins.synthetic())
        .map_err(|error| error.to_string())
}
