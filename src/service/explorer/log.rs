//! Tells the page about a log, or bare words, among its sources.

use driver::log::Log;
use driver::{CompiledStage, Request, Targets};
use protocol::log::{ImportedStage, LogInfo, LogShader};

use super::Compiled;

pub fn log_info(compiled: &Compiled, request: &Request) -> Option<LogInfo> {
    let targets = request.target.known();
    let stages = compiled.compilation.stages.iter();
    let imported: Vec<_> =
        stages.filter_map(|stage| imported_stage(compiled, stage, targets)).collect();
    let readings = request.files.iter().zip(&compiled.compilation.detected);
    let mut texts = readings.filter(|(_, reading)| !reading.kind.is_glsl());
    let Some(log) = texts.find_map(|(file, _)| Log::of(&file.text, targets)) else {
        let target = request.target.name().into();
        return (!imported.is_empty()).then(|| LogInfo { target, shaders: Vec::new(), imported });
    };
    let own = log.application_shaders().len();
    let shaders = log.choices().into_iter().enumerate().map(|(rank, (shader, title))| LogShader {
        number: shader.number,
        stage: shader.stage.short_name().into(),
        title,
        is_applications: rank < own,
    });
    Some(LogInfo { target: log.target.name().into(), shaders: shaders.collect(), imported })
}

fn imported_stage(
    compiled: &Compiled,
    stage: &CompiledStage,
    targets: Targets,
) -> Option<ImportedStage> {
    let imported = stage.imported.as_ref()?;
    let needed = imported.needed.iter().filter_map(|&span| compiled.offsets.to_editor(span));
    let trimmed = Log::of(&imported.trimmed(&compiled.compilation.sources), targets);
    let shaders = trimmed.as_ref().map_or(&[][..], |log| &log.shaders);
    let own = shaders.iter().find(|shader| shader.stage == stage.stage);
    Some(ImportedStage {
        stage: stage.stage.short_name().into(),
        label: imported.author.label().into(),
        title: imported.title.clone(),
        has_nir: imported.nir.is_some(),
        // What is left of a log that was cut off early may no longer be known as one.
        needed: needed.filter(|_| own.is_some()).map(|span| (span.start, span.end)).collect(),
        number_when_trimmed: own.filter(|_| shaders.len() > 1).map(|shader| shader.number),
        first_origin: imported.first_origin,
    })
}
