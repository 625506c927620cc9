//! Recognises what a file is, and finds the compilation units in it.

use std::ops::Range;

use crate::glsl::{Unit, Version};
use crate::source::{Diagnostic, FileId, Sources, Span, Stage, limits};

const PASSTHROUGH_SECTION: &str = "vertex shader passthrough";
const PASSTHROUGH_SHADER: &str = "\
#if __VERSION__ >= 130
in
#else
attribute
#endif
vec4 piglit_vertex;
void main() { gl_Position = piglit_vertex; }
";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    pub name: String,
    pub text: String,
    /// Overrules the name's extension. A `.shader_test` names its stages itself.
    pub stage: Option<Stage>,
}

/// A section of a `.shader_test`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// What stands between the brackets.
    pub name: &'a str,
    /// From the line after the header up to the next header.
    pub body: Range<usize>,
}

impl Section<'_> {
    pub fn stage(&self) -> Option<Stage> {
        let name = self.name.strip_suffix(" shader")?;
        Stage::ALL.into_iter().find(|stage| stage.name() == name)
    }
}

/// A header is a line that starts with lower-case words in brackets.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for (bracket, _) in text.match_indices('[') {
        let before = text[..bracket].trim_end_matches('\u{feff}');
        if !before.is_empty() && !before.ends_with(['\n', '\r']) {
            continue;
        }
        let line = text[bracket..].split_inclusive(['\n', '\r']).next().unwrap_or_default();
        let is_words = |name: &&str| {
            name.len() > 3 && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ')
        };
        if let Some(name) = line[1..].split_once(']').map(|(name, _)| name).filter(is_words) {
            if let Some(previous) = sections.last_mut() {
                previous.body.end = before.len();
            }
            sections.push(Section { name, body: bracket + line.len()..text.len() });
        }
    }
    sections
}

/// By its name, or failing that by its content.
pub fn is_shader_test(name: &str, text: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".shader_test")
        || sections(text).iter().any(|section| section.stage().is_some())
}

/// The version in a line such as `GLSL ES >= 3.00`.
fn required_version(requirements: &str) -> Option<Version> {
    requirements.split(['\n', '\r']).find_map(|line| {
        let (subject, number) = line.split('#').next()?.split_once(">=")?;
        let es = match subject.trim() {
            "GLSL" => false,
            "GLSL ES" => true,
            _ => return None,
        };
        let (major, minor) = number.trim().split_once('.')?;
        let minor: u8 = format!("{minor:0<2}").parse().ok()?;
        Some(Version { number: u16::from(major.parse::<u8>().ok()?) * 100 + u16::from(minor), es })
    })
}

/// The compilation units of a file. It may add a file of its own to `sources`.
pub(super) fn units(
    sources: &mut Sources,
    file: FileId,
    stage: Option<Stage>,
    defines: &[(String, String)],
) -> Result<Vec<Unit>, Diagnostic> {
    let (name, text) = (&sources[file].name, &sources[file].text);
    let start = Span::new(file, 0..0);
    if text.len() > limits::SOURCE_BYTES {
        let limit = limits::SOURCE_BYTES >> 20;
        return Err(Diagnostic::error(None, format!("{name} is over the limit of {limit} MiB")));
    }
    let unit = |stage, span, default_version| Unit {
        stage,
        span,
        default_version,
        defines: defines.to_vec(),
    };
    if !is_shader_test(name, text) {
        let stage = stage.or_else(|| Stage::from_file_name(name)).ok_or_else(|| {
            Diagnostic::error(start, "cannot tell which stage this shader is for").with_help(
                "end the file's name in .vert, .tesc, .tese, .geom or .frag, or give --stage",
            )
        })?;
        // A compile-only test means GLSL 1.10 when it names no version, whatever else it holds.
        let version = text.contains("[config]").then_some(Version { number: 110, es: false });
        return Ok(vec![unit(stage, sources.whole(file), version)]);
    }
    let sections = sections(text);
    let requirements = sections.iter().find(|section| section.name == "require");
    let version = requirements.and_then(|section| required_version(&text[section.body.clone()]));
    let mut units: Vec<_> = sections
        .iter()
        .filter_map(|it| Some(unit(it.stage()?, Span::new(file, it.body.clone()), version)))
        .collect();
    if sections.iter().any(|section| section.name == PASSTHROUGH_SECTION) {
        let passthrough = sources.add(format!("[{PASSTHROUGH_SECTION}]"), PASSTHROUGH_SHADER);
        units.push(unit(Stage::Vertex, sources.whole(passthrough), version));
    }
    if units.is_empty() {
        return Err(Diagnostic::error(start, "this file has no shader section")
            .with_help("put a line such as [fragment shader] before the GLSL"));
    }
    Ok(units)
}
