//! Metal: NIR becomes an IR in the manner of Tint's, transforms remove from it what the Metal
//! Shading Language lacks, and a writer prints what is left.

mod code;
mod encode;
mod import;
mod ir;
mod passes;
mod pipeline;
mod select;
#[cfg(test)]
mod tests;
mod views;

use backend::{Backend, Code, IrReader};
use base::source::{Failure, Stage};
use base::trace::{PassInfo, Runner};
use nir::VaryingPacking;

pub struct Metal;

impl Backend for Metal {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Vertex, Stage::Fragment]
    }

    fn ir_reader(&self) -> Option<&dyn IrReader> {
        Some(self)
    }

    /// Apple's compiler optimises again, so loops, branches and arrays stay as people wrote them.
    fn nir_options(&self, _: &base::trace::Settings) -> nir::Options {
        nir::Options {
            lowered: nir::AluOpSet::BIT_FUNCTIONS
                .with(nir::AluOp::UmulHigh)
                .with(nir::AluOp::BitfieldSelect),
            select_limit: 2,
            unroll_limit: 16,
            array_select_limit: 0,
            varying_packing: VaryingPacking::Separate { slots: 32 },
            ..nir::Options::DEFAULT
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        pipeline::passes()
    }

    fn compile(&self, shader: nir::Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
        pipeline::compile(shader, runner)
    }
}
