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
mod regalloc;
mod schedule;
mod select;
mod sim;
#[cfg(test)]
mod tests;
mod views;

use backend::log::LogFormat;
use backend::{Backend, Code, ImportedWords, OriginOf, Violation};
use base::machine::NumberModel;
use base::source::{Failure, Stage};
use base::trace::{PassInfo, PlantedFault, Runner};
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

    fn log_format(&self) -> Option<&dyn LogFormat> {
        Some(self)
    }

    fn faults(&self) -> &'static [PlantedFault] {
        faults::ALL
    }

    fn nir_options(&self, _: Stage) -> nir::Options {
        use AluOp::*;
        nir::Options {
            scalar_fp32: false,
            lowered: AluOpSet::of(&[
                Bitcast, Fsub, Fdiv, Fmod, Fpow, Flrp, Ffma, Fsign, FroundEven, Fdot2, Fdot3,
                Fdot4, Fsin, Fcos,
            ]),
            // Every block starts a new instruction, and what crosses one is tied to its lanes.
            select_limit: 64,
            unroll_limit: 800,
            array_select_limit: 16,
            varying_packing: VaryingPacking::Dense { slots: isa::VARYING_SLOTS },
            always_perspective: true,
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        pipeline::passes()
    }

    fn compile(&self, shader: Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        Ok(Box::new(pipeline::compile(shader, runner)?))
    }

    fn disassemble(&self, dwords: &[u32]) -> Result<Listing, String> {
        Ok(isa::disassemble(&decode(dwords)?, |_, _| None))
    }

    fn load(&self, words: ImportedWords, origin: OriginOf) -> Result<Box<dyn Code>, String> {
        let program = decode(&words.dwords)?;
        Ok(Box::new(import::ImportedCode::new(words, program, origin)))
    }

    fn violations(&self, dwords: &[u32]) -> Vec<Violation> {
        isa::violations(dwords)
    }
}

fn decode(dwords: &[u32]) -> Result<Vec<isa::Decoded>, String> {
    isa::decode(dwords).map_err(|offset| {
        format!(
            "the instruction at word {offset} is cut short, or its count does not match its fields"
        )
    })
}
