//! The back end for the Mali-400's pixel processor, which runs fragment shaders.

mod code;
mod encode;
mod faults;
mod import;
mod ir;
mod isa;
mod nir_passes;
mod passes;
mod pipeline;
mod proof;
mod regalloc;
mod schedule;
mod select;
mod sim;
#[cfg(test)]
mod tests;
mod views;

use backend::assembly::Assembled;
use backend::log::{Line, LogFormat};
use backend::{Backend, Code, DecodeError, ImportedWords, OriginOf, Violation};
use base::machine::{NumberModel, WindowY};
use base::source::{Diagnostic, Failure, Stage};
use base::trace::{PassInfo, PlantedFault, Runner, Settings};
use nir::{AluOp, AluOpSet, Shader, VaryingPacking};
use view::Listing;

pub struct PixelProcessor;

impl Backend for PixelProcessor {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Fragment]
    }

    fn number_model(&self) -> NumberModel {
        NumberModel::F16
    }

    fn exact_integers(&self) -> Option<u32> {
        Some(1 << 11)
    }

    fn log_format(&self) -> Option<&dyn LogFormat> {
        Some(self)
    }

    fn faults(&self) -> &'static [PlantedFault] {
        faults::ALL
    }

    fn mesa_window_y(&self) -> WindowY {
        WindowY::ReversedAndTransformed
    }

    fn driver(&self) -> Option<backend::Driver> {
        Some(backend::Driver::LIMA)
    }

    fn nir_options(&self, settings: &Settings) -> nir::Options {
        use AluOp::*;
        nir::Options {
            scalar_fp32: false,
            lowered: AluOpSet::of(&[
                Bitcast, Fsub, Fdiv, Fmod, Fpow, Flrp, Ffma, Fsign, FroundEven, Fdot2, Fdot3,
                Fdot4, Fsin, Fcos,
            ]),
            // Branches are costly: every block starts a new instruction, and a value that crosses
            // blocks must keep its lanes.
            select_limit: 64,
            unroll_limit: 800,
            // Mesa never indexes the stack.
            array_select_limit: if settings.like_mesa { u32::MAX } else { 16 },
            indexes_uniforms: true,
            varying_packing: VaryingPacking::Dense { slots: isa::VARYING_SLOTS },
            always_perspective: true,
            interpolates_in_code: false,
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        pipeline::passes()
    }

    fn compile(&self, shader: Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        Ok(Box::new(pipeline::compile(shader, runner)?))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, DecodeError> {
        Ok(isa::disassemble(&isa::decode(dwords)?, dwords, |_, _| None))
    }

    fn assemble(&self, lines: &[Line]) -> Result<Assembled, Diagnostic> {
        Ok(Assembled { dwords: isa::assemble(lines)?, ..Assembled::default() })
    }

    fn load(&self, words: ImportedWords, origin: OriginOf) -> Result<Box<dyn Code>, DecodeError> {
        Ok(Box::new(code::PixelCode::import(words, origin)?))
    }

    fn rare_forms(&self, dwords: &[u32]) -> Vec<Violation> {
        isa::rare_forms(&isa::decode_prefix(dwords).0)
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        isa::violations(dwords)
    }
}
