//! The back end's passes, in order.

use backend::Code;
use base::source::Failure;
use base::trace::{PassInfo, Runner, pass_infos};
use nir::passes::{FLATTEN_CHAINS, LOWER_PROJECTION};

use crate::ir::Module;
use crate::{code, passes, select};

pub fn passes() -> Vec<PassInfo> {
    let translation = [LOWER_PROJECTION.info, FLATTEN_CHAINS.info, select::NIR_TO_TINT];
    translation.into_iter().chain(pass_infos(passes::PIPELINE)).collect()
}

pub fn compile(mut shader: nir::Shader, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
    runner.run(&mut shader, &LOWER_PROJECTION)?;
    runner.run(&mut shader, &FLATTEN_CHAINS)?;
    let module =
        runner.translate(select::NIR_TO_TINT, |context| select::translate(&shader, context))?;
    compile_module(module, runner)
}

/// Transforms a valid module, and writes it as Metal.
pub fn compile_module(mut module: Module, runner: &mut Runner) -> Result<Box<dyn Code>, Failure> {
    runner.run_steps(&mut module, passes::PIPELINE)?;
    Ok(Box::new(code::MetalCode::new(module, &runner.context)?))
}
