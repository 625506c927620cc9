//! Adds to a Shadertoy shader what the site would: its uniforms, and a `main`.
//!
//! The additions are tokens, not text. Each stands at the word that called for it, so every line
//! keeps its number.

use base::source::{Diagnostic, Sources};

use super::language::{Language, Since};
use super::lexer::{Kind, Lexer, Token};
use super::names::Names;

/// Those from `iCurrentCursor` on are added by the Ghostty terminal, which runs such shaders too.
const UNIFORMS: [(&str, &str); 20] = [
    ("iResolution", "uniform vec3 iResolution;"),
    ("iTime", "uniform float iTime;"),
    ("iGlobalTime", "uniform float iGlobalTime;"),
    ("iTimeDelta", "uniform float iTimeDelta;"),
    ("iFrame", "uniform int iFrame;"),
    ("iFrameRate", "uniform float iFrameRate;"),
    ("iMouse", "uniform vec4 iMouse;"),
    ("iDate", "uniform vec4 iDate;"),
    ("iSampleRate", "uniform float iSampleRate;"),
    ("iChannelTime", "uniform float iChannelTime[4];"),
    ("iChannelResolution", "uniform vec3 iChannelResolution[4];"),
    ("iChannel0", "uniform sampler2D iChannel0;"),
    ("iChannel1", "uniform sampler2D iChannel1;"),
    ("iChannel2", "uniform sampler2D iChannel2;"),
    ("iChannel3", "uniform sampler2D iChannel3;"),
    ("iCurrentCursor", "uniform vec4 iCurrentCursor;"),
    ("iPreviousCursor", "uniform vec4 iPreviousCursor;"),
    ("iCurrentCursorColor", "uniform vec4 iCurrentCursorColor;"),
    ("iPreviousCursorColor", "uniform vec4 iPreviousCursorColor;"),
    ("iTimeCursorChange", "uniform float iTimeCursorChange;"),
];

const PRECISIONS: &str = "precision highp float; precision highp int;";

/// The `main` that the site adds. It sets alpha to 1, because the site shows every picture as
/// opaque.
const MAIN: &str = "out vec4 gl_ShadertoyColor;
    void main() { vec4 c; mainImage(c, gl_FragCoord.xy); gl_ShadertoyColor = vec4(c.rgb, 1.0); }";
const OLD_MAIN: &str =
    "void main() { vec4 c; mainImage(c, gl_FragCoord.xy); gl_FragColor = vec4(c.rgb, 1.0); }";

/// The channels that the errors point at. Each error gives the first channel in its span, if there
/// is one.
pub fn channels_in_errors(diagnostics: &[Diagnostic], sources: &Sources) -> Vec<&'static str> {
    let first_in = |text: &str| {
        let channels = UNIFORMS.iter().filter(|(_, declaration)| declaration.contains("sampler"));
        Some(channels.filter_map(|&(name, _)| Some((text.find(name)?, name))).min()?.1)
    };
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    errors.filter_map(|error| first_in(sources.text(error.span?))).collect()
}

/// Adds the uniforms and the `main` that the shader uses but does not declare. `tokens` are
/// preprocessed, so they end in [`Kind::End`].
pub fn complete(
    tokens: Vec<Token>,
    cubes: &[&str],
    language: &Language,
    names: &mut Names,
) -> Vec<Token> {
    let Some((&end, own)) = tokens.split_last() else { return tokens };
    let first_use = |word: &str, names: &Names| {
        own.iter().copied().find(|token| token.kind == Kind::Word && &names[token.name] == word)
    };
    let entry = first_use("mainImage", names).unwrap_or(end);
    let mut all = Vec::with_capacity(tokens.len() + 128);
    if language.es() {
        append(&mut all, PRECISIONS, entry, names);
    }
    for (name, declaration) in UNIFORMS {
        if let Some(at) = first_use(name, names)
            && !declares(own, name, names)
        {
            append(&mut all, declaration, at, names);
            if cubes.contains(&name) {
                // The type comes before the name and the semicolon.
                let ty = all.len() - 3;
                all[ty].name = names.intern("samplerCube");
            }
        }
    }
    all.extend_from_slice(own);
    if !declares(own, "main", names) {
        let first = all.len();
        append(&mut all, if language.has(Since::MODERN) { MAIN } else { OLD_MAIN }, entry, names);
        let output = if declares(own, "fragColor", names) { "mainImageColor" } else { "fragColor" };
        let (placeholder, output) = (names.intern("gl_ShadertoyColor"), names.intern(output));
        for token in all[first..].iter_mut().filter(|token| token.name == placeholder) {
            token.name = output;
        }
    }
    all.push(end);
    all
}

fn append(tokens: &mut Vec<Token>, text: &'static str, at: Token, names: &mut Names) {
    let mut lexer = Lexer::new(text);
    let lexed = std::iter::repeat_with(|| lexer.next(names)).take_while(|it| it.kind != Kind::End);
    let placed = |token: Token| token.at(at.span());
    tokens.extend(lexed.filter(|token| token.kind != Kind::Newline).map(placed));
}

/// Whether `name` follows a type or a comma outside all brackets, as it does only where declared.
fn declares(tokens: &[Token], name: &str, names: &Names) -> bool {
    let mut depth = 0;
    tokens.array_windows().any(|[previous, token]| {
        match previous.kind {
            Kind::OpenParen | Kind::OpenBrace => depth += 1,
            Kind::CloseParen | Kind::CloseBrace => depth -= 1,
            _ => {}
        }
        depth == 0
            && matches!(previous.kind, Kind::Word | Kind::Comma)
            && &names[token.name] == name
    })
}
