//! Tells the page about a log, or bare words, among its sources.

use driver::log::Log;
use driver::{CompiledStage, Request, Targets};
use protocol::log::{ImportedStage, LogInfo, LogShader};

use super::Analysis;

pub fn log_info(analysis: &Analysis, request: &Request) -> Option<LogInfo> {
    let targets = request.target.known();
    let stages = analysis.compilation.stages.iter();
    let mut imported: Vec<_> =
        stages.filter_map(|stage| imported_stage(analysis, stage, targets)).collect();
    let detected = request.files.iter().zip(&analysis.compilation.detected);
    let mut texts = detected.filter(|(_, input)| !input.kind.is_glsl());
    let Some(log) = texts.find_map(|(file, _)| Log::of(&file.text, targets)) else {
        let target = request.target.name().into();
        return (!imported.is_empty()).then(|| LogInfo { target, shaders: Vec::new(), imported });
    };
    for shader in log.chosen(request.log_shader) {
        let of_stage = imported.iter_mut().find(|it| it.stage == shader.stage);
        of_stage.into_iter().for_each(|it| it.number = Some(shader.number));
    }
    let own = log.application_shaders().len();
    let shaders = log.choices().into_iter().enumerate().map(|(rank, (shader, title))| LogShader {
        number: shader.number,
        stage: shader.stage,
        title,
        is_applications: rank < own,
    });
    Some(LogInfo { target: log.target.name().into(), shaders: shaders.collect(), imported })
}

fn imported_stage(
    analysis: &Analysis,
    stage: &CompiledStage,
    targets: Targets,
) -> Option<ImportedStage> {
    let imported = stage.imported.as_ref()?;
    let needed = imported.needed.iter().filter_map(|&span| analysis.offsets.to_editor(span));
    let trimmed = Log::of(&imported.trimmed(&analysis.compilation.sources), targets);
    let shaders = trimmed.as_ref().map_or(&[][..], |log| &log.shaders);
    let own = shaders.iter().find(|shader| shader.stage == stage.stage);
    Some(ImportedStage {
        stage: stage.stage,
        label: imported.author.label().into(),
        title: imported.title.clone(),
        number: None,
        has_nir: imported.nir.is_some(),
        // If the trimmed text is no longer recognised as a log, the whole text is needed.
        needed: match own {
            Some(_) => needed.map(|span| (span.start, span.end)).collect(),
            None => Vec::new(),
        },
        number_when_trimmed: if shaders.len() > 1 { own.map(|shader| shader.number) } else { None },
        first_origin: imported.first_origin,
    })
}
