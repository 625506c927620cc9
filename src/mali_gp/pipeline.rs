//! The back end's passes, in order.

use backend::schedule::Recorder;
use base::source::{Diagnostic, Failure, Span};
use base::trace::{Context, PassInfo, Runner, Settings, pass_infos};

use crate::code::GpCode;
use crate::ir::assembly::Assembly;
use crate::isa::{MEMORY_SLOTS, REGISTERS, WORD_LIMIT};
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

/// The error for a program that is too long, located at the first operation that does not fit.
fn too_long(assembly: &Assembly, context: &Context) -> Diagnostic {
    let mut excess = assembly.notes[WORD_LIMIT..].iter().flat_map(|notes| notes.cells());
    let span = excess.find_map(|(_, note)| context.origins.span(note.origin));
    let words = assembly.words.len();
    let message =
        format!("the vertex shader takes {words} words, but the Mali-400 GP holds {WORD_LIMIT}");
    Diagnostic::error(span, message)
        .with_help("do less for each vertex, or repeat work in a loop whose count is a uniform")
}

pub fn out_of_memory(span: Option<Span>) -> Diagnostic {
    let message = format!(
        "uniforms, constants and temporaries need more than the {MEMORY_SLOTS} vec4s of the Mali-400 GP's memory"
    );
    Diagnostic::error(span, message)
        .with_help("use smaller arrays; each element takes a whole vec4")
}

pub fn cannot_spill(span: Option<Span>) -> Diagnostic {
    let message = "the vertex shader is over the limit of the Mali-400 GP's registers or memory, and code like Mesa's cannot spill";
    Diagnostic::error(span, message)
        .with_help("keep fewer values live at once, or use smaller arrays")
}

/// The register components that the settings allow.
pub fn register_lanes(settings: &Settings) -> usize {
    4 * settings.register_limit.map_or(REGISTERS, |limit| (limit as usize).clamp(1, REGISTERS))
}
