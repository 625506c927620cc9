//! Sorts the files of a request into GLSL units and texts for the other readers.

use base::source::{Diagnostic, FileId, Sources, Span, Stage, check_text};
use glsl::{Dialect, Unit, clues};

use super::{DetectedInput, Hints, InputKind, Parameter, libretro};
use crate::Request;
use crate::readers::{self, ReadOptions};

/// A file that is not GLSL, and goes to one of the other readers.
pub struct OtherText {
    pub file: FileId,
    pub kind: InputKind,
    pub options: ReadOptions,
}

/// What the files of a request hold.
#[derive(Default)]
pub struct Inputs {
    pub units: Vec<Unit>,
    pub texts: Vec<OtherText>,
    /// Every stage that some file holds, in pipeline order.
    pub stages: Vec<Stage>,
    pub detected: Vec<DetectedInput>,
    pub parameters: Vec<Parameter>,
}

/// The version of a stage's GLSL, unless a `#version` line says otherwise.
pub fn default_version(request: &Request, stage: Stage) -> glsl::Version {
    let units = find_inputs(request, &mut Sources::default(), &mut Vec::new()).units;
    let unit = units.iter().find(|unit| unit.stage == stage);
    unit.and_then(|unit| unit.default_version).unwrap_or(glsl::Version::DESKTOP_110)
}

pub fn find_inputs(
    request: &Request,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Inputs {
    let files: Vec<_> = request
        .files
        .iter()
        .map(|it| sources.add(&it.name, readers::log::without_prefixes(&it.text)))
        .collect();
    let library = &request.library.add_to(sources);
    let (mut inputs, mut recognised) = (Inputs::default(), Vec::new());
    for (id, file) in files.into_iter().zip(&request.files) {
        if let Err(cause) = check_text(&sources[id].text) {
            let span = Span::new(id, cause.offset..cause.offset + 1);
            diagnostics.push(Diagnostic::error(span, format!("cannot read this text: {cause}")));
            inputs.detected.push(DetectedInput { kind: InputKind::Glsl, stages: Vec::new() });
            continue;
        }
        let Request { kind, target, log_shader: shader, .. } = *request;
        let options = ReadOptions { kind, target, shader, stage: file.stage };
        let input = match (readers::recognise_for(&sources[id].text, options), request.kind) {
            (Some((kind, stages)), _) => {
                recognised.push((OtherText { file: id, kind, options }, stages.clone()));
                DetectedInput { kind, stages }
            }
            (None, Some(kind)) if !kind.is_glsl() => {
                diagnostics.push(not_of_kind(id, kind));
                DetectedInput { kind, stages: Vec::new() }
            }
            (None, kind) => {
                let hints = Hints { stage: file.stage, kind, defines: &request.defines, library };
                inputs.add_glsl(sources, id, hints, diagnostics)
            }
        };
        inputs.detected.push(input);
    }
    // One stage of a Vulkan program may use nothing that OpenGL lacks.
    if inputs.units.iter().any(|unit| unit.dialect == Dialect::Vulkan) {
        let plain = inputs.units.iter_mut().filter(|unit| unit.dialect == Dialect::Standard);
        plain.for_each(|unit| unit.dialect = Dialect::Vulkan);
        let plain = inputs.detected.iter_mut().filter(|input| input.kind == InputKind::Glsl);
        plain.for_each(|input| input.kind = InputKind::Vulkan);
    }
    if clues::assume_webgl(&mut inputs.units, sources) {
        let plain = inputs.detected.iter_mut().filter(|input| input.kind == InputKind::Glsl);
        plain.for_each(|input| input.kind = InputKind::WebGl);
    }
    let mut present: Vec<_> = inputs.units.iter().map(|unit| unit.stage).collect();
    for (text, stages) in recognised {
        if let Some(repeated) = stages.iter().find(|stage| present.contains(stage)) {
            let message = format!("another file already holds the {} stage", repeated.name());
            diagnostics.push(Diagnostic::error(Span::new(text.file, 0..0), message));
        } else {
            present.extend(stages);
            inputs.texts.push(text);
        }
    }
    inputs.stages = in_pipeline_order(&present);
    inputs
}

impl Inputs {
    fn add_glsl(
        &mut self,
        sources: &mut Sources,
        file: FileId,
        hints: Hints,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> DetectedInput {
        let (kind, units) = super::units(sources, file, hints);
        let units = units.unwrap_or_else(|diagnostic| {
            diagnostics.push(diagnostic);
            Vec::new()
        });
        let stages: Vec<_> = units.iter().map(|unit| unit.stage).collect();
        if matches!(kind, InputKind::Libretro | InputKind::Slang) {
            let files = hints.library.reached_from(file).into_iter();
            self.parameters.extend(files.flat_map(|it| libretro::parameters(&sources[it].text)));
        }
        self.units.extend(units);
        DetectedInput { kind, stages: in_pipeline_order(&stages) }
    }
}

fn in_pipeline_order(stages: &[Stage]) -> Vec<Stage> {
    Stage::ALL.into_iter().filter(|stage| stages.contains(stage)).collect()
}

fn not_of_kind(file: FileId, kind: InputKind) -> Diagnostic {
    Diagnostic::error(
        Span::new(file, 0..0),
        format!("no shader in this text reads as {}", kind.title()),
    )
    .with_help("let the kind of text be recognised, or choose another")
}
