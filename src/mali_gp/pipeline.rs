//! The back end's passes, in order.

use backend::schedule::Recorder;
use base::source::Failure;
use base::trace::{PassInfo, Runner, pass_infos};

use crate::code::GpCode;
use crate::isa::WORD_LIMIT;
use crate::limits::too_long;
use crate::{ir, isa, nir_passes, passes, schedule, select};

pub fn passes() -> Vec<PassInfo> {
    let lowered = [select::INFO].into_iter().chain(pass_infos(passes::STEPS));
    pass_infos(nir_passes::STEPS).chain(lowered).chain([schedule::INFO]).collect()
}

pub fn compile(mut shader: nir::Shader, runner: &mut Runner) -> Result<GpCode, Failure> {
    runner.run_steps(&mut shader, nir_passes::STEPS)?;
    let mut program = runner.translate(select::INFO, |context| select::select(&shader, context))?;
    runner.run_steps(&mut program, passes::STEPS)?;
    Recorder::run(program, runner, finish)
}

/// Takes a program that is ready for scheduling to machine code.
fn finish(
    program: ir::Program,
    runner: &mut Runner,
    recorder: &mut Recorder,
) -> Result<GpCode, Failure> {
    let mut assembly = runner
        .translate(schedule::INFO, |context| schedule::schedule(&program, context, recorder))?;
    assembly.layout.report_emulation(&assembly.interface);
    assembly.layout.report_conventions(&assembly.interface, 1f32.to_bits());
    // The driver names the last word that fetches an attribute.
    let prefetch =
        assembly.words.iter().rposition(|word| matches!(word.port0(), isa::Port0::Attribute(_)));
    assembly.layout.state.insert("prefetch_word".to_owned(), prefetch.unwrap_or(0) as u32);
    if assembly.words.len() > WORD_LIMIT {
        let error = too_long(&assembly, &runner.context);
        runner.context.diagnostics.push(error);
    } else if let Some(violation) = isa::violations(&assembly.words).into_iter().next() {
        return Err(violation.into());
    }
    let mut code = GpCode::new(assembly);
    code.schedulers = recorder.take_blocks();
    code.unscheduled = runner.context.settings.record.then_some(program);
    Ok(code)
}
