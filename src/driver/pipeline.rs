//! The NIR passes that every target runs.

use super::{CompiledStage, Target};
use crate::source::Failure;
use crate::trace::{PassInfo, Runner};
use crate::{glsl, nir};

const FROM_GLSL: PassInfo = PassInfo::required(
    "from_glsl",
    "Translates the linked GLSL IR to NIR with variables and calls.",
);

pub fn passes() -> impl Iterator<Item = PassInfo> {
    std::iter::once(FROM_GLSL)
}

/// The optimised NIR of each stage, with the varyings between them settled.
pub fn linked_nir(
    program: &glsl::Program,
    stages: &[CompiledStage],
    target: Target,
    runner: &mut Runner,
) -> Result<Vec<nir::Shader>, Failure> {
    let mut shaders = Vec::new();
    for stage in stages.iter().map(|compiled| compiled.stage) {
        runner.stage = stage;
        let mut shader = runner
            .translate(FROM_GLSL, |context| Ok(program.to_nir(stage, &mut context.origins)?))?;
        shader.options =
            target.backend(stage).map_or(nir::Options::DEFAULT, |it| it.nir_options(stage));
        shaders.push(shader);
    }
    Ok(shaders)
}
