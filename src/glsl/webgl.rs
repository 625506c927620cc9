//! Recognises WebGL shaders, which are GLSL ES 1.00 without saying so.

use super::lexer::{Kind, Lexer};
use super::names::Names;
use super::{Unit, Version};
use crate::source::Sources;

/// Makes ES 1.00 the default of all units that have none, if one of them lacks `#version` and has
/// a `precision` statement outside all conditionals. As GLSL 1.10, that one could not compile.
pub fn assume_webgl(units: &mut [Unit], sources: &Sources) {
    let is_open = |unit: &Unit| unit.default_version.is_none();
    if units.iter().any(|unit| is_open(unit) && needs_es(sources.text(unit.span))) {
        for unit in units.iter_mut().filter(|unit| is_open(unit)) {
            unit.default_version = Some(Version { number: 100, es: true });
        }
    }
}

fn needs_es(text: &str) -> bool {
    if !text.contains("precision") {
        return false;
    }
    let (mut lexer, mut names) = (Lexer::new(text, 0), Names::new());
    let (mut previous, mut conditionals) = (lexer.next(&mut names), 0);
    while previous.kind != Kind::End {
        let token = lexer.next(&mut names);
        match (previous.spelling(&names), token.spelling(&names)) {
            ("#", "version") | ("define", "precision") => return false,
            ("#", "if" | "ifdef" | "ifndef") => conditionals += 1,
            ("#", "endif") => conditionals -= 1,
            ("precision", "lowp" | "mediump" | "highp") if conditionals == 0 => return true,
            _ => {}
        }
        previous = token;
    }
    false
}
