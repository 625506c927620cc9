//! Recognises what a file is, and finds the compilation units in it.

mod files;
mod kind;
mod libretro;
mod shader_test;

use backend::Targets;
use base::source::{Diagnostic, FileId, Sources, Span, Stage, limits};
pub use files::default_version;
pub(super) use files::{Inputs, OtherText, find_inputs};
use glsl::{Dialect, Unit, Version, clues};
pub use kind::InputKind;
pub use libretro::Parameter;
pub use shader_test::{Section, test_sections};

use self::shader_test::{Shaders, sections};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    pub name: String,
    pub text: String,
    /// If set, this overrides the stage that the name's extension implies. A file that holds a
    /// whole program names its own stages.
    pub stage: Option<Stage>,
}

/// The kind that a file was detected as, and the stages that were found in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DetectedInput {
    pub kind: InputKind,
    pub stages: Vec<Stage>,
}

/// What the user has said about a file of GLSL.
#[derive(Clone, Copy, Default)]
struct Hints<'a> {
    stage: Option<Stage>,
    kind: Option<InputKind>,
    defines: &'a [(String, String)],
}

/// Finds the kind of a GLSL file and its compilation units. A test's passthrough shader is added to
/// `sources` as a file.
fn units(
    sources: &mut Sources,
    file: FileId,
    hints: Hints,
) -> (InputKind, Result<Vec<Unit>, Diagnostic>) {
    let (name, text) = (&sources[file].name, &sources[file].text);
    if text.len() > limits::SOURCE_BYTES {
        let message = format!("{name} is over the limit of {} MiB", limits::SOURCE_BYTES >> 20);
        return (InputKind::Glsl, Err(Diagnostic::error(None, message)));
    }
    let test = match hints.kind {
        None => test_sections(name, text),
        Some(kind) => (kind == InputKind::ShaderTest).then(|| sections(text)),
    };
    // A compile-only test means GLSL 1.10 when it names no version, whatever else it holds.
    let stated_kind = hints
        .kind
        .or_else(|| (test.is_none() && text.contains("[config]")).then_some(InputKind::Glsl));
    let kind = match test {
        Some(_) => InputKind::ShaderTest,
        None => stated_kind.unwrap_or_else(|| guess_kind(text, hints.defines)),
    };
    let whole = sources.whole(file);
    let mut units = match (test, kind) {
        (Some(sections), _) => Shaders::of(&sections, text, file).into_units(sources),
        (_, InputKind::Libretro) => Ok(libretro::units(sources, whole, hints.defines)),
        (_, InputKind::Shadertoy) => Ok(vec![shadertoy_unit(whole)]),
        _ => lone_unit(sources, file, Hints { kind: stated_kind, ..hints }).map(|unit| vec![unit]),
    };
    for unit in units.iter_mut().flatten() {
        unit.defines.extend_from_slice(hints.defines);
    }
    (kind, units)
}

/// Detects the kind of a GLSL text, but reports WebGL as plain GLSL. Returns `None` if the text is
/// not GLSL.
pub fn glsl_kind(name: &str, text: &str, targets: Targets) -> Option<InputKind> {
    super::readers::recognise(text, None, targets).is_none().then(|| {
        match test_sections(name, text) {
            Some(_) => InputKind::ShaderTest,
            None => guess_kind(text, &[]),
        }
    })
}

/// WebGL is detected later, because a clue in one stage decides it for the whole program.
fn guess_kind(text: &str, defines: &[(String, String)]) -> InputKind {
    if libretro::holds_both_stages(text, defines) {
        InputKind::Libretro
    } else if clues::is_shadertoy(text) {
        InputKind::Shadertoy
    } else {
        InputKind::Glsl
    }
}

fn shadertoy_unit(span: Span) -> Unit {
    Unit {
        default_version: Some(Version::ES_300),
        defines: vec![("HW_PERFORMANCE".to_owned(), "0".to_owned())],
        dialect: Dialect::Shadertoy,
        ..Unit::new(Stage::Fragment, span)
    }
}

fn lone_unit(sources: &Sources, file: FileId, hints: Hints) -> Result<Unit, Diagnostic> {
    let (name, text) = (&sources[file].name, &sources[file].text);
    let stage = (hints.stage.or_else(|| Stage::from_file_name(name)))
        .or_else(|| libretro::chosen_stage(hints.defines))
        .or_else(|| clues::stage(text));
    let stage = stage.ok_or_else(|| {
        Diagnostic::error(Span::new(file, 0..0), "cannot tell which stage this shader is for")
            .with_help(
                "end the file's name in .vert, .tesc, .tese, .geom or .frag, or give --stage",
            )
    })?;
    let default_version = hints.kind.map(|kind| match kind {
        InputKind::WebGl => clues::webgl_version(text),
        _ => Version::DESKTOP_110,
    });
    Ok(Unit { default_version, ..Unit::new(stage, sources.whole(file)) })
}
