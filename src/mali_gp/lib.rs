//! The Mali-400 geometry processor, which runs vertex shaders.

mod assembly;
mod budget;
mod faults;
mod foreign;
mod glossary;
mod ir;
mod isa;
mod log;
mod lower;
mod nir_passes;
mod passes;
mod schedule;
mod sim;
#[cfg(test)]
mod tests;
mod views;

use backend::log::LogFormat;
use backend::{Backend, Code, Foreign, OriginOf, Violation};
use base::source::{Diagnostic, Failure, Span, Stage};
use base::trace::{Context, PassInfo, PlantedFault, Runner, Settings, pass_infos};
use nir::{AluOp, AluOpSet};
use view::Listing;

use self::assembly::{Assembly, GpCode};
use self::isa::{MEMORY_SLOTS, REGISTERS, WORD_LIMIT, rules};

pub struct GeometryProcessor;

impl Backend for GeometryProcessor {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Vertex]
    }

    fn dwords_per_address(&self) -> usize {
        4
    }

    fn log_format(&self) -> Option<&dyn LogFormat> {
        Some(self)
    }

    fn faults(&self) -> &'static [PlantedFault] {
        faults::ALL
    }

    fn nir_options(&self, _: Stage) -> nir::Options {
        use AluOp::*;
        nir::Options {
            lowered: AluOpSet::of(&[
                Fdiv, Fmod, Fpow, Flrp, Ffma, Ffract, Ftrunc, FroundEven, Fsat, Fsin, Fcos, Fdot2,
                Fdot3, Fdot4, Fsum3, Fsum4,
            ]),
            // A branch drains the pipeline, and sends every live value through a register.
            select_limit: 64,
            unroll_limit: 512,
            array_select_limit: 3,
            ..nir::Options::DEFAULT
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        let lowered = [lower::INFO].into_iter().chain(pass_infos(passes::STEPS));
        pass_infos(nir_passes::STEPS).chain(lowered).chain([schedule::INFO]).collect()
    }

    fn compile(
        &self,
        mut shader: nir::Shader,
        runner: &mut Runner,
    ) -> Result<Box<dyn Code>, Failure> {
        runner.run_steps(&mut shader, nir_passes::STEPS)?;
        let program = runner.translate(lower::INFO, |context| lower::lower(&shader, context))?;
        Ok(Box::new(GpCode::new(assemble(program, runner)?)))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, String> {
        Ok(isa::disassemble(&isa::decode(dwords)?, &[]))
    }

    fn load(&self, words: Foreign, origin: OriginOf) -> Result<Box<dyn Code>, String> {
        let program = isa::decode(&words.dwords)?;
        Ok(Box::new(foreign::ForeignCode::new(words, program, origin)))
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        match isa::decode(dwords) {
            Ok(program) => isa::violations(&program),
            Err(_) => vec![Violation { at: 0, rule: rules::PROGRAM_LENGTH.clone() }],
        }
    }
}

fn assemble(mut program: ir::Program, runner: &mut Runner) -> Result<Assembly, Failure> {
    runner.run_steps(&mut program, passes::STEPS)?;
    let mut assembly =
        runner.translate(schedule::INFO, |context| schedule::schedule(&program, context))?;
    assembly.layout.report_emulation(&assembly.interface);
    if assembly.words.len() > WORD_LIMIT {
        let error = too_long(&assembly, &runner.context);
        runner.context.diagnostics.push(error);
    } else if let Some(violation) = isa::violations(&assembly.words).into_iter().next() {
        return Err(violation.into());
    }
    Ok(assembly)
}

/// Points at the first operation that does not fit.
fn too_long(assembly: &Assembly, context: &Context) -> Diagnostic {
    let mut excess = assembly.notes[WORD_LIMIT..].iter().flat_map(|notes| notes.cells());
    let span = excess.find_map(|(_, note)| context.origins.span(note.origin));
    let words = assembly.words.len();
    let message =
        format!("the vertex shader takes {words} words, but the Mali-400 GP holds {WORD_LIMIT}");
    Diagnostic::error(span, message)
        .with_help("do less for each vertex, or repeat work in a loop whose count is a uniform")
}

fn out_of_memory(span: Option<Span>) -> Diagnostic {
    let message = format!(
        "uniforms, constants and temporaries need more than the {MEMORY_SLOTS} vec4s of the Mali-400 GP's memory"
    );
    Diagnostic::error(span, message)
        .with_help("use smaller arrays; each element takes a whole vec4")
}

/// The register components that the settings allow.
fn register_lanes(settings: &Settings) -> usize {
    4 * settings.register_limit.map_or(REGISTERS, |limit| (limit as usize).clamp(1, REGISTERS))
}
