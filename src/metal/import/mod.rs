//! Tint's IR goes straight to Metal's transforms, and through NIR to every other target.

pub mod text;
mod to_nir;

use backend::{Code, IrLanguage, IrReader};
use base::source::{Failure, FileId, Sources, Stage};
use base::trace::{PassInfo, Runner};

use self::text::{READ_TINT, read, stages_in};
use self::to_nir::{TINT_TO_NIR, to_nir};
use crate::Metal;
use crate::ir::Module;
use crate::pipeline::compile_module;

impl IrReader for Metal {
    fn language(&self) -> &'static IrLanguage {
        &IrLanguage { name: "tint-ir", title: "Tint IR" }
    }

    fn stages(&self, text: &str) -> Vec<Stage> {
        stages_in(text)
    }

    fn compile_passes(&self) -> &'static [PassInfo] {
        &[READ_TINT]
    }

    fn compile(
        &self,
        sources: &Sources,
        file: FileId,
        runner: &mut Runner,
    ) -> Result<Vec<(Stage, Box<dyn Code>)>, Failure> {
        read_each(sources, file, runner, |module, runner| {
            Ok((runner.stage, compile_module(module, runner)?))
        })
    }

    fn to_nir_passes(&self) -> &'static [PassInfo] {
        &[READ_TINT, TINT_TO_NIR]
    }

    fn to_nir(
        &self,
        sources: &Sources,
        file: FileId,
        runner: &mut Runner,
    ) -> Result<Vec<nir::Shader>, Failure> {
        read_each(sources, file, runner, |module, runner| {
            runner.translate(TINT_TO_NIR, |context| to_nir(&module, context))
        })
    }
}

/// Records the reading of each entry point's module as a pass, and hands the module to `finish`.
fn read_each<T>(
    sources: &Sources,
    file: FileId,
    runner: &mut Runner,
    finish: fn(Module, &mut Runner) -> Result<T, Failure>,
) -> Result<Vec<T>, Failure> {
    let modules = read(sources, file, &mut runner.context.origins)?;
    let enter = |module: Module| {
        runner.stage = module.interface.stage;
        finish(runner.translate(READ_TINT, |_| Ok(module))?, runner)
    };
    modules.into_iter().map(enter).collect()
}
