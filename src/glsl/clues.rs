//! Tells from its words what a shader is that does not say: its stage, or the site that it is for.

use base::source::{Sources, Stage};

use super::lexer::{Kind, Lexer};
use super::names::Names;
use super::{Unit, Version};

/// Words that only one stage may use, from the most telling down.
const STAGE_WORDS: [(Stage, &[&str]); 5] = [
    (Stage::Geometry, &["EmitVertex", "EndPrimitive", "max_vertices"]),
    (Stage::TessEval, &["gl_TessCoord"]),
    (Stage::TessControl, &["gl_out", "gl_TessLevelOuter", "gl_TessLevelInner"]),
    (Stage::Vertex, &["gl_Position", "gl_PointSize", "gl_VertexID", "ftransform"]),
    (Stage::Fragment, &["gl_FragColor", "gl_FragData", "gl_FragCoord", "gl_FragDepth", "discard"]),
];

/// The first answer that `look` gives for a token and the one before it, comments aside.
fn scan<T>(text: &str, mut look: impl FnMut(&str, &str) -> Option<T>) -> Option<T> {
    let (mut lexer, mut names) = (Lexer::new(text, 0), Names::new());
    let mut previous = lexer.next(&mut names);
    let mut answer = look("", previous.spelling(&names));
    while previous.kind != Kind::End && answer.is_none() {
        let token = lexer.next(&mut names);
        answer = look(previous.spelling(&names), token.spelling(&names));
        previous = token;
    }
    answer
}

/// Whether the text declares something with `in` or `out`, as opposed to passing it so.
fn declares(text: &str, qualifiers: &[&str]) -> bool {
    let mut parentheses = 0;
    let found = scan(text, |previous, word| {
        parentheses += i32::from(word == "(") - i32::from(word == ")");
        (parentheses == 0 && qualifiers.contains(&word) && previous != "define").then_some(())
    });
    found.is_some()
}

/// The stages whose own words the text uses, the most telling first.
pub fn stages_named(text: &str) -> Vec<Stage> {
    let mut used = [false; STAGE_WORDS.len()];
    scan(text, |_, word| {
        for (used, (_, words)) in used.iter_mut().zip(STAGE_WORDS) {
            *used |= words.contains(&word);
        }
        None::<()>
    });
    STAGE_WORDS.iter().zip(used).filter_map(|(&(stage, _), used)| used.then_some(stage)).collect()
}

/// A shader that has outputs but no position can only be the last.
pub fn stage(text: &str) -> Option<Stage> {
    let named = stages_named(text).first().copied();
    named.or_else(|| declares(text, &["out"]).then_some(Stage::Fragment))
}

/// Whether it has a `mainImage`, and leaves `main` to the site.
pub fn is_shadertoy(text: &str) -> bool {
    let mut has_image = false;
    let mut look = |previous: &str, word: &str| {
        has_image |= word == "mainImage";
        ((previous, word) == ("void", "main")).then_some(())
    };
    text.contains("mainImage") && scan(text, &mut look).is_none() && has_image
}

/// WebGL 2 if the shader has `in` and `out` variables, and otherwise WebGL 1.
pub fn webgl_version(text: &str) -> Version {
    if declares(text, &["in", "out"]) { Version::ES_300 } else { Version::ES_100 }
}

/// Makes GLSL ES the default of all units that have none, if one of them lacks `#version` and names
/// a precision outside all conditionals. As GLSL 1.10, that one could not compile.
pub fn assume_webgl(units: &mut [Unit], sources: &Sources) -> bool {
    let open = units.iter().filter(|unit| unit.default_version.is_none());
    let telling = open.map(|unit| sources.text(unit.span)).find(|text| needs_es(text));
    let Some(version) = telling.map(webgl_version) else { return false };
    for unit in units {
        unit.default_version.get_or_insert(version);
    }
    true
}

fn needs_es(text: &str) -> bool {
    const PRECISIONS: [&str; 3] = ["lowp", "mediump", "highp"];
    let is_type = |word: &str| {
        ["float", "int", "vec", "ivec", "mat", "sampler"].iter().any(|it| word.starts_with(it))
    };
    let mut conditionals = 0;
    let look = |previous: &str, word: &str| {
        match (previous, word) {
            ("#", "version") => return Some(false),
            ("define", _) if word == "precision" || PRECISIONS.contains(&word) => {
                return Some(false);
            }
            ("#", "if" | "ifdef" | "ifndef") => conditionals += 1,
            ("#", "endif") => conditionals -= 1,
            _ => {}
        }
        (conditionals == 0 && PRECISIONS.contains(&previous) && is_type(word)).then_some(true)
    };
    !text.starts_with("#version")
        && PRECISIONS.iter().any(|precision| text.contains(precision))
        && scan(text, look) == Some(true)
}
