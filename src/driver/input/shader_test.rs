//! Finds the shaders in a piglit `.shader_test`.

use std::ops::Range;

use base::source::{Diagnostic, FileId, Sources, Span, Stage, lines, lines_starting_with};
use glsl::{Unit, Version};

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

/// A section of a `.shader_test`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// The text between the header's brackets.
    pub name: &'a str,
    /// The bytes from the line after the header up to the next header.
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
    for line in lines_starting_with(b'[', text) {
        let header = &line.text[1..];
        let is_words = |name: &&str| {
            name.len() > 3 && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ')
        };
        if let Some(name) = header.split_once(']').map(|(name, _)| name).filter(is_words) {
            if let Some(previous) = sections.last_mut() {
                previous.body.end = line.start;
            }
            sections.push(Section { name, body: line.next..text.len() });
        }
    }
    sections
}

/// Returns the sections if the file's name or its content shows it to be a `.shader_test`.
pub fn test_sections<'a>(name: &str, text: &'a str) -> Option<Vec<Section<'a>>> {
    let sections = sections(text);
    let has_shader = sections.iter().any(|section| section.stage().is_some());
    (has_shader || name.to_ascii_lowercase().ends_with(".shader_test")).then_some(sections)
}

/// The version in a line such as `GLSL ES >= 3.00`.
fn required_version(requirements: &str) -> Option<Version> {
    lines(requirements).find_map(|line| {
        let (subject, number) = line.text.split('#').next()?.split_once(">=")?;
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

/// The units of one test, before its passthrough shader has been given a file.
pub struct Shaders {
    file: FileId,
    units: Vec<Unit>,
    version: Option<Version>,
    has_passthrough: bool,
}

impl Shaders {
    pub fn of(sections: &[Section], text: &str, file: FileId) -> Self {
        let requirements = sections.iter().find(|section| section.name == "require");
        let version = requirements.and_then(|it| required_version(&text[it.body.clone()]));
        let unit = |section: &Section| {
            let unit = Unit::new(section.stage()?, Span::new(file, section.body.clone()));
            Some(Unit { default_version: version, ..unit })
        };
        Self {
            file,
            units: sections.iter().filter_map(unit).collect(),
            version,
            has_passthrough: sections.iter().any(|section| section.name == PASSTHROUGH_SECTION),
        }
    }

    pub fn into_units(mut self, sources: &mut Sources) -> Result<Vec<Unit>, Diagnostic> {
        if self.has_passthrough {
            let file = sources.add(format!("[{PASSTHROUGH_SECTION}]"), PASSTHROUGH_SHADER);
            let unit = Unit::new(Stage::Vertex, sources.whole(file));
            self.units.push(Unit { default_version: self.version, ..unit });
        }
        if self.units.is_empty() {
            let start = Span::new(self.file, 0..0);
            return Err(Diagnostic::error(start, "this file has no shader section")
                .with_help("put a line such as [fragment shader] before the GLSL"));
        }
        Ok(self.units)
    }
}
