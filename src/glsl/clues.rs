//! Infers from a shader's words what its file does not state: its stage, and the site that it was
//! written for.

use std::convert::Infallible;
use std::ops::ControlFlow;

use base::source::{Sources, Stage};

use super::lexer::{Kind, Lexer};
use super::names::Names;
use super::{Dialect, Unit, Version};

/// The words that only one stage may use. A stage earlier in the list is the stronger evidence.
const STAGE_WORDS: [(Stage, &[&str]); 5] = [
    (Stage::Geometry, &["EmitVertex", "EndPrimitive", "max_vertices"]),
    (Stage::TessEval, &["gl_TessCoord"]),
    (Stage::TessControl, &["gl_out", "gl_TessLevelOuter", "gl_TessLevelInner"]),
    (Stage::Vertex, &["gl_Position", "gl_PointSize", "gl_VertexID", "ftransform"]),
    (Stage::Fragment, &["gl_FragColor", "gl_FragData", "gl_FragCoord", "gl_FragDepth", "discard"]),
];

/// Calls `visit` with the previous token and the current one, skipping comments, until it breaks.
fn scan<T>(text: &str, mut visit: impl FnMut(&str, &str) -> ControlFlow<T>) -> ControlFlow<T> {
    let (mut lexer, mut names) = (Lexer::new(text), Names::new());
    let mut previous = lexer.next(&mut names);
    visit("", previous.spelling(&names))?;
    while previous.kind != Kind::End {
        let token = lexer.next(&mut names);
        visit(previous.spelling(&names), token.spelling(&names))?;
        previous = token;
    }
    ControlFlow::Continue(())
}

/// Whether `matches` accepts some token, given the previous token and that one.
fn any_token(text: &str, mut matches: impl FnMut(&str, &str) -> bool) -> bool {
    let visit = |previous: &str, word: &str| {
        if matches(previous, word) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    scan(text, visit).is_break()
}

/// Whether the text uses one of `qualifiers` outside parentheses, which is on a variable and not on
/// a parameter.
fn declares(text: &str, qualifiers: &[&str]) -> bool {
    let mut parentheses = 0;
    any_token(text, |previous, word| {
        parentheses += i32::from(word == "(") - i32::from(word == ")");
        parentheses == 0 && qualifiers.contains(&word) && previous != "define"
    })
}

/// The stages whose own words the text uses, with the strongest evidence first.
pub fn stages_named(text: &str) -> Vec<Stage> {
    let mut used = [false; STAGE_WORDS.len()];
    let ControlFlow::Continue(()) = scan::<Infallible>(text, |_, word| {
        for (used, (_, words)) in used.iter_mut().zip(STAGE_WORDS) {
            *used |= words.contains(&word);
        }
        ControlFlow::Continue(())
    });
    STAGE_WORDS.iter().zip(used).filter_map(|(&(stage, _), used)| used.then_some(stage)).collect()
}

/// Infers the stage. A shader that has outputs but uses no stage's own words is a fragment shader.
pub fn stage(text: &str) -> Option<Stage> {
    let named = stages_named(text).first().copied();
    named.or_else(|| declares(text, &["out"]).then_some(Stage::Fragment))
}

/// Whether the shader has a `mainImage` and no `main`, as a Shadertoy shader does.
pub fn is_shadertoy(text: &str) -> bool {
    text.contains("mainImage")
        && any_token(text, |_, word| word == "mainImage")
        && !any_token(text, |previous, word| (previous, word) == ("void", "main"))
}

/// Whether the text defines or names an entry point.
pub fn has_entry_point(text: &str) -> bool {
    any_token(text, |previous, word| previous == "void" && matches!(word, "main" | "mainImage"))
}

/// Whether `matches` accepts some token outside all conditionals.
fn any_unconditional(text: &str, mut matches: impl FnMut(&str, &str) -> bool) -> bool {
    let mut conditionals = 0;
    any_token(text, |previous, word| {
        match (previous, word) {
            ("#", "if" | "ifdef" | "ifndef") => conditionals += 1,
            ("#", "endif") => conditionals -= 1,
            _ => {}
        }
        conditionals == 0 && matches(previous, word)
    })
}

/// Whether the text uses something that only Vulkan's GLSL has.
pub fn is_vulkan(text: &str) -> bool {
    if !text.contains("layout") && !text.contains("Index") {
        return false;
    }
    let mut in_layout = false;
    let is_clue = |previous: &str, word: &str| {
        in_layout = (in_layout || previous == "layout") && word != ")";
        let is_item = in_layout && matches!(previous, "(" | ",");
        match word {
            "set" | "push_constant" | "constant_id" | "input_attachment_index" => is_item,
            "gl_VertexIndex" | "gl_InstanceIndex" => previous != "define",
            _ => previous == "uniform" && super::words::vulkan_word(word).is_some(),
        }
    };
    // A text that tests the macro is meant for OpenGL too.
    if text.contains("VULKAN") {
        any_unconditional(text, is_clue)
    } else {
        any_token(text, is_clue)
    }
}

/// A shading language that is not GLSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherLanguage {
    SpirvAssembly,
    Wgsl,
    Hlsl,
}

/// Recognises another language by a pair of tokens that no GLSL has.
pub fn other_language(text: &str) -> Option<OtherLanguage> {
    let may_be =
        ["OpEntryPoint", "@", "SV_", "cbuffer", "float4"].iter().any(|it| text.contains(it));
    if !may_be || super::syntax::after_version(text) > 0 {
        return None;
    }
    let (mut found, mut in_directive) = (None, false);
    any_unconditional(text, |previous, word| {
        // A line end has no spelling.
        in_directive = (in_directive || word == "#") && !word.is_empty();
        found = match (previous, word) {
            _ if in_directive => None,
            ("OpEntryPoint", _) => Some(OtherLanguage::SpirvAssembly),
            ("@", "vertex" | "fragment" | "compute") => Some(OtherLanguage::Wgsl),
            (":", _) if word.starts_with("SV_") => Some(OtherLanguage::Hlsl),
            (":", "register") | ("", "cbuffer") | ("float4", "main") => Some(OtherLanguage::Hlsl),
            _ => None,
        };
        found.is_some()
    });
    found
}

/// The version of a WebGL shader: ES 3.00 if it has `in` or `out` variables, and otherwise ES 1.00.
pub fn webgl_version(text: &str) -> Version {
    if declares(text, &["in", "out"]) { Version::ES_300 } else { Version::ES_100 }
}

/// Makes GLSL ES the default version of all units that have none, if one of them lacks `#version`
/// and uses a precision outside all conditionals. That unit could not compile as GLSL 1.10. Returns
/// whether it did so.
pub fn assume_webgl(units: &mut [Unit], sources: &Sources) -> bool {
    let open = units.iter().filter(|unit| unit.default_version.is_none());
    let es_text = open.map(|unit| sources.text(unit.span)).find(|text| needs_es(text));
    let Some(version) = es_text.map(webgl_version) else { return false };
    for unit in units {
        unit.default_version.get_or_insert(version);
        if unit.dialect == Dialect::Standard {
            unit.dialect = Dialect::WebGl;
        }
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
            ("#", "version") => return ControlFlow::Break(false),
            ("define", _) if word == "precision" || PRECISIONS.contains(&word) => {
                return ControlFlow::Break(false);
            }
            ("#", "if" | "ifdef" | "ifndef") => conditionals += 1,
            ("#", "endif") => conditionals -= 1,
            _ => {}
        }
        if conditionals == 0 && PRECISIONS.contains(&previous) && is_type(word) {
            return ControlFlow::Break(true);
        }
        ControlFlow::Continue(())
    };
    !text.starts_with("#version")
        && PRECISIONS.iter().any(|precision| text.contains(precision))
        && scan(text, look) == ControlFlow::Break(true)
}
