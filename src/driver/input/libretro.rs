//! Reads libretro's shaders: both stages in one file, and `#pragma parameter` lines.

use base::machine::WindowY;
use base::source::{Sources, Span, Stage, lines};
use glsl::{Dialect, Unit, Version};

use super::Hints;

const STAGE_MACROS: [(Stage, &str); 2] = [(Stage::Vertex, "VERTEX"), (Stage::Fragment, "FRAGMENT")];

/// The versions that are tried for a file with no `#version`, which libretro leaves to the device.
const VERSIONS: [Version; 3] =
    [Version::ES_100, Version { number: 120, es: false }, Version { number: 130, es: false }];

/// A uniform that the file offers as a setting.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub label: String,
    pub default: f32,
    pub least: f32,
    pub most: f32,
    pub step: Option<f32>,
}

/// The text after the `#` of each directive.
fn directives(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter_map(|line| Some(line.text.trim_start().strip_prefix('#')?.trim_start()))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The stage that `-D VERTEX` or `-D FRAGMENT` picks.
pub fn chosen_stage(defines: &[(String, String)]) -> Option<Stage> {
    let is_defined = |name: &str| defines.iter().any(|(defined, _)| defined == name);
    STAGE_MACROS.into_iter().find(|(_, name)| is_defined(name)).map(|(stage, _)| stage)
}

/// Whether the text holds two stages behind `VERTEX` and `FRAGMENT`, and neither it nor `defines`
/// chooses one.
pub fn holds_both_stages(text: &str, defines: &[(String, String)]) -> bool {
    if !text.contains("VERTEX") || chosen_stage(defines).is_some() {
        return false;
    }
    let mut tested = [false; 2];
    for directive in directives(text) {
        let mut words = words(directive);
        let index = |word| STAGE_MACROS.iter().position(|&(_, name)| name == word);
        match words.next() {
            Some("define") if words.next().and_then(index).is_some() => return false,
            Some("if" | "ifdef" | "elif") => {
                words.filter_map(index).for_each(|it| tested[it] = true)
            }
            _ => {}
        }
    }
    // The fragment stage may stand behind a bare `#else`.
    tested[0] && (tested[1] || words(text).filter(|&word| word == "main").count() > 1)
}

/// Whether the text has a `#pragma stage`, as a `.slang` file does.
pub fn names_stage(text: &str) -> bool {
    text.contains("stage") && directives(text).any(|it| words(it).take(2).eq(["pragma", "stage"]))
}

pub fn slang_units(span: Span) -> Vec<Unit> {
    STAGE_MACROS
        .map(|(stage, _)| Unit {
            dialect: Dialect::Slang,
            default_version: Some(Version::VULKAN),
            ..Unit::new(stage, span)
        })
        .into()
}

/// Makes a unit for each stage. Without `#version`, they get the first version in which they link.
pub(super) fn units(sources: &Sources, span: Span, hints: Hints) -> Vec<Unit> {
    let in_version = |version| {
        let unit = |(stage, name): (Stage, &str)| Unit {
            default_version: Some(version),
            defines: [name, "PARAMETER_UNIFORM"].map(|it| (it.to_owned(), "1".to_owned())).into(),
            dialect: Dialect::Libretro,
            ..Unit::new(stage, span)
        };
        STAGE_MACROS.map(unit)
    };
    let links = |&version: &Version| {
        let mut diagnostics = Vec::new();
        let compile = |mut unit: Unit| {
            unit.defines.extend_from_slice(hints.defines);
            unit.includes = hints.library.includes.clone();
            glsl::compile(&unit, sources, &mut diagnostics)
        };
        let modules: Option<_> = in_version(version).into_iter().map(compile).collect();
        modules
            .and_then(|modules| glsl::link(modules, WindowY::Upwards, &mut diagnostics))
            .is_some()
    };
    let [earlier @ .., latest] = VERSIONS;
    let names_version = directives(sources.text(span)).any(|it| it.starts_with("version"));
    let linking = if names_version { None } else { earlier.into_iter().find(links) };
    in_version(linking.unwrap_or(latest)).into()
}

/// Reads the well-formed lines of the form `#pragma parameter NAME "Label" default least most
/// [step]`.
pub fn parameters(text: &str) -> Vec<Parameter> {
    let parameter = |directive: &str| {
        let rest = directive.strip_prefix("pragma")?.trim_start().strip_prefix("parameter")?;
        let (name, rest) = rest.split_once('"')?;
        let (label, rest) = rest.split_once('"')?;
        let number = |word: &str| word.trim_end_matches('f').parse::<f32>().ok();
        let mut numbers = rest.split_whitespace().map_while(number).filter(|it| it.is_finite());
        Some(Parameter {
            name: name.trim().to_owned(),
            label: label.trim().to_owned(),
            default: numbers.next()?,
            least: numbers.next()?,
            most: numbers.next()?,
            step: numbers.next(),
        })
    };
    directives(text).filter_map(parameter).collect()
}
