//! The back end for the Mali-400's geometry processor, which runs vertex shaders.

mod code;
mod faults;
mod import;
mod ir;
mod isa;
mod limits;
mod nir_passes;
mod passes;
mod pipeline;
mod proof;
mod schedule;
mod select;
mod sim;
#[cfg(test)]
mod tests;
mod views;

use backend::assembly::Assembled;
use backend::log::{Line, LogFormat};
use backend::{Backend, Code, DecodeError, ImportedWords, OriginOf, Violation};
use base::source::{Diagnostic, Failure, Stage};
use base::trace::{PassInfo, PlantedFault, Runner, Settings};
use nir::{AluOp, AluOpSet};
use view::Listing;

use self::isa::rules;

pub struct GeometryProcessor;

impl Backend for GeometryProcessor {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Vertex]
    }

    fn dwords_per_address(&self) -> usize {
        4
    }

    fn exact_integers(&self) -> Option<u32> {
        Some(1 << 24)
    }

    fn log_format(&self) -> Option<&dyn LogFormat> {
        Some(self)
    }

    fn faults(&self) -> &'static [PlantedFault] {
        faults::ALL
    }

    fn driver(&self) -> Option<backend::Driver> {
        Some(backend::Driver::LIMA)
    }

    fn nir_options(&self, settings: &Settings) -> nir::Options {
        use AluOp::*;
        nir::Options {
            lowered: AluOpSet::of(&[
                Fdiv, Fmod, Fpow, Flrp, Ffma, Ffract, Ftrunc, FroundEven, Fsat, Fsin, Fcos, Fdot2,
                Fdot3, Fdot4, Fsum3, Fsum4,
            ]),
            // A branch drains the pipeline, and sends every live value through a register.
            select_limit: 64,
            unroll_limit: 512,
            // Mesa never uses the address registers.
            array_select_limit: if settings.like_mesa { u32::MAX } else { 3 },
            indexes_uniforms: !settings.like_mesa,
            ..nir::Options::DEFAULT
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        pipeline::passes()
    }

    fn compile(&self, shader: nir::Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        Ok(Box::new(pipeline::compile(shader, runner)?))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, DecodeError> {
        Ok(isa::disassemble(&isa::decode(dwords)?, &[]))
    }

    fn assemble(&self, lines: &[Line]) -> Result<Assembled, Diagnostic> {
        Ok(Assembled { dwords: isa::assemble(lines)?, ..Assembled::default() })
    }

    fn load(&self, words: ImportedWords, origin: OriginOf) -> Result<Box<dyn Code>, DecodeError> {
        Ok(Box::new(code::GpCode::import(words, origin)?))
    }

    fn rare_forms(&self, dwords: &[u32]) -> Vec<Violation> {
        isa::decode(dwords).map_or_else(|_| Vec::new(), |program| isa::forms::of_program(&program))
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        match isa::decode(dwords) {
            Ok(program) => isa::violations(&program),
            Err(_) => vec![Violation { at: 0, rule: rules::PROGRAM_LENGTH.clone() }],
        }
    }
}
