//! Tint's IR goes straight to Metal's transforms, and through NIR to every other target.

use super::{Entry, Target, Wanted};
use crate::backend::metal::{self, Module};
use crate::source::{Failure, FileId, Sources};
use crate::trace::{PassInfo, Runner};

pub fn passes(target: Target) -> impl Iterator<Item = PassInfo> {
    [metal::READ_TINT].into_iter().chain((target != Target::Metal).then_some(metal::TINT_TO_NIR))
}

pub fn read(
    sources: &Sources,
    file: FileId,
    Wanted { target, .. }: Wanted,
    runner: &mut Runner,
) -> Result<Vec<Entry>, Failure> {
    let modules = metal::read(sources, file, &mut runner.context.origins)?;
    let enter = |module: Module| {
        runner.stage = module.interface.stage;
        let module = runner.translate(metal::READ_TINT, |_| Ok(module))?;
        if target == Target::Metal {
            return Ok(Entry::Code(runner.stage, metal::compile_module(module, runner)?));
        }
        let shader = runner.translate(metal::TINT_TO_NIR, |it| metal::to_nir(&module, it))?;
        Ok(Entry::Nir(Box::new(shader)))
    };
    modules.into_iter().map(enter).collect()
}
