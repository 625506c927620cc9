//! Recognises what a file is, and finds the compilation units in it.

mod files;
mod includes;
mod kind;
mod libretro;
mod other_languages;
mod shader_test;

use backend::Targets;
use base::source::{Diagnostic, FileId, Sources, Span, Stage, limits};
pub use files::default_version;
pub(super) use files::{Inputs, OtherText, find_inputs};
use glsl::{Dialect, Unit, Version, clues};
pub use includes::{IncludedFile, Library, path_beside, path_in};
pub use kind::InputKind;
pub use libretro::Parameter;
pub use shader_test::{Section, test_sections};

use self::includes::Resolved;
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
#[derive(Clone, Copy)]
struct Hints<'a> {
    stage: Option<Stage>,
    kind: Option<InputKind>,
    defines: &'a [(String, String)],
    library: &'a Resolved,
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
    let texts =
        Vec::from_iter(hints.library.reached_from(file).into_iter().map(|it| &*sources[it].text));
    let kind = match test {
        Some(_) => InputKind::ShaderTest,
        None => stated_kind.unwrap_or_else(|| guess_kind(&texts, hints.defines)),
    };
    if hints.kind.is_none()
        && kind == InputKind::Glsl
        && let Some(error) = other_languages::refusal(text, file)
    {
        return (kind, Err(error));
    }
    let whole = sources.whole(file);
    let mut units = match (test, kind) {
        (Some(sections), _) => Shaders::of(&sections, text, file).into_units(sources),
        (_, InputKind::Libretro) => Ok(libretro::units(sources, whole, hints)),
        (_, InputKind::Slang) => Ok(libretro::slang_units(whole)),
        (_, InputKind::Shadertoy) => {
            Ok(vec![Unit { prelude: hints.library.common, ..shadertoy_unit(whole) }])
        }
        _ => lone_unit(sources, file, kind, Hints { kind: stated_kind, ..hints })
            .map(|unit| vec![unit]),
    };
    for unit in units.iter_mut().flatten() {
        unit.defines.extend_from_slice(hints.defines);
        unit.includes = hints.library.includes.clone();
    }
    (kind, units)
}

/// Detects the kind of a GLSL text, but reports WebGL as plain GLSL. Returns `None` if the text is
/// not GLSL.
pub fn glsl_kind(
    name: &str,
    text: &str,
    included: &[IncludedFile],
    targets: Targets,
) -> Option<InputKind> {
    super::readers::recognise(text, None, targets).is_none().then(|| {
        match test_sections(name, text) {
            Some(_) => InputKind::ShaderTest,
            // It may leave its stage pragmas to a file that it includes.
            None if name.ends_with(".slang") => InputKind::Slang,
            None => guess_kind(
                &Vec::from_iter([text].into_iter().chain(included.iter().map(|it| &*it.text))),
                &[],
            ),
        }
    })
}

/// `texts` are the file's own, and then those that it includes. WebGL is detected later, because a
/// clue in one stage decides it for the whole program.
fn guess_kind(texts: &[&str], defines: &[(String, String)]) -> InputKind {
    if texts.iter().any(|text| libretro::names_stage(text)) {
        InputKind::Slang
    } else if libretro::holds_both_stages(texts[0], defines) {
        InputKind::Libretro
    } else if clues::is_shadertoy(texts[0]) {
        InputKind::Shadertoy
    } else if texts.iter().any(|text| clues::is_vulkan(text)) {
        InputKind::Vulkan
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

fn lone_unit(
    sources: &Sources,
    file: FileId,
    kind: InputKind,
    hints: Hints,
) -> Result<Unit, Diagnostic> {
    let (name, text) = (&sources[file].name, &sources[file].text);
    let stage = (hints.stage.or_else(|| Stage::from_file_name(name)))
        .or_else(|| libretro::chosen_stage(hints.defines))
        .or_else(|| {
            let mut reached = hints.library.reached_from(file).into_iter();
            reached.find_map(|it| clues::stage(&sources[it].text))
        });
    let stage = stage.ok_or_else(|| {
        Diagnostic::error(Span::new(file, 0..0), "cannot tell which stage this shader is for")
            .with_help(
                "end the file's name in .vert, .tesc, .tese, .geom or .frag, or give --stage",
            )
    })?;
    let (default_version, dialect) = match kind {
        InputKind::WebGl => (Some(clues::webgl_version(text)), Dialect::WebGl),
        InputKind::Vulkan => (Some(Version::VULKAN), Dialect::Vulkan),
        _ => (hints.kind.map(|_| Version::DESKTOP_110), Dialect::Standard),
    };
    Ok(Unit { default_version, dialect, ..Unit::new(stage, sources.whole(file)) })
}

/// Reads `NAME=VALUE`, or `NAME` for the value 1.
pub fn parse_define(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_name {
        Ok((name.to_owned(), value.to_owned()))
    } else {
        Err(format!("`{name}` is not a macro name"))
    }
}
