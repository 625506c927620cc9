//! Metal: NIR becomes an IR in the manner of Tint's, transforms remove from it what the Metal
//! Shading Language lacks, and a writer prints what is left.

mod code;
mod from_nir;
mod glossary;
mod import;
mod ir;
#[cfg(test)]
mod tests;
mod to_nir;
mod transforms;
mod writer;

use backend::{Backend, Code, IrReader, Violation};
use base::source::{Failure, Stage};
use base::trace::{PassInfo, Runner, pass_infos};
use nir::VaryingPacking;
use nir::passes::{FLATTEN_CHAINS, LOWER_PROJECTION};
use view::Listing;

use self::ir::Module;

pub struct Metal;

impl Backend for Metal {
    fn stages(&self) -> &'static [Stage] {
        &[Stage::Vertex, Stage::Fragment]
    }

    fn ir_reader(&self) -> Option<&dyn IrReader> {
        Some(self)
    }

    /// Apple's compiler optimises again, so loops, branches and arrays stay as people wrote them.
    fn nir_options(&self, _: Stage) -> nir::Options {
        nir::Options {
            select_limit: 2,
            unroll_limit: 16,
            array_select_limit: 0,
            varying_packing: VaryingPacking::Separate { slots: 32 },
            ..nir::Options::DEFAULT
        }
    }

    fn passes(&self) -> Vec<PassInfo> {
        let translation = [LOWER_PROJECTION.info, FLATTEN_CHAINS.info, from_nir::NIR_TO_TINT];
        translation.into_iter().chain(pass_infos(transforms::PIPELINE)).collect()
    }

    fn compile(
        &self,
        mut shader: nir::Shader,
        runner: &mut Runner,
    ) -> Result<Box<dyn Code>, Failure> {
        runner.run(&mut shader, &LOWER_PROJECTION)?;
        runner.run(&mut shader, &FLATTEN_CHAINS)?;
        let module = runner
            .translate(from_nir::NIR_TO_TINT, |context| from_nir::translate(&shader, context))?;
        compile_module(module, runner)
    }

    fn disassemble(&self, _: &[u32]) -> Result<Listing, String> {
        Err("Metal's code is text, so there are no words to disassemble".to_owned())
    }

    fn violations(&self, _: &[u32]) -> Vec<Violation> {
        Vec::new()
    }
}

/// Transforms a valid module, and writes it as Metal.
fn compile_module(mut module: Module, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
    runner.run_steps(&mut module, transforms::PIPELINE)?;
    Ok(Box::new(code::MetalCode::new(module, &runner.context)?))
}
