//! Macros, conditionals, and files as people save them.

use base::source::{Sources, Stage};

use super::{fragment, units};
use crate::clues::assume_webgl;
use crate::lexer::Token;
use crate::names::Names;
use crate::report::Report;
use crate::{Version, preprocess};

/// The tokens that come out, or the first error.
fn expand(text: &str) -> String {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let mut unit = units(&[(Stage::Fragment, text)], &mut sources).remove(0);
    unit.defines.push(("GIVEN".into(), "1 + 2".into()));
    let mut names = Names::new();
    let output =
        preprocess::preprocess(&unit, &sources, &mut names, &mut Report::new(&mut diagnostics));
    match (output, diagnostics.first()) {
        (Ok(preprocess::Preprocessed { tokens, .. }), None) => {
            let spellings: Vec<_> =
                tokens.iter().map(|token: &Token| token.spelling(&names)).collect();
            spellings.join(" ").trim_end().to_owned()
        }
        (_, diagnostic) => diagnostic.unwrap().message.clone(),
    }
}

#[test]
fn macros_expand_as_in_c() {
    assert_eq!(expand("#define F(x) (x+1)\nF(F(a)) F\n(b) F"), "( ( a + 1 ) + 1 ) ( b + 1 ) F");
    assert_eq!(expand("#define a a b\n#define b a\na b"), "a a a b");
    assert_eq!(
        expand("#define G F\n#define F(x, y) y x\nG((1, 2), GIVEN) F(,)"),
        "1 + 2 ( 1 , 2 )"
    );
    assert_eq!(
        expand(
            "#define N 3\n#define J(a, b) a ## b\n#define K(a, b) J(a, b)\nJ(vec, N) K(vec, N) J(, x) J(+, =)"
        ),
        "vecN vec3 x +="
    );
    assert_eq!(expand("#define F (x)\nF\n#undef F\nF"), "( x ) F");
}

#[test]
fn conditionals_choose_one_group() {
    let text = "#if GIVEN * 2 == 6\na\n#elif defined GIVEN && !defined(X) || 1 / 0\nb\n#if 0\n@ \"\n#bad\n#else\nc\n#endif\n#elif 1 / 0\nd\n#else\ne\n#endif";
    assert_eq!(expand(text), "b c");
    assert_eq!(expand("#if -1 < 0 && (010 << 1) == 0x10 && UNSET == 0\nyes\n#endif"), "yes");
    assert_eq!(
        expand("#version 100\n#if UNSET\n#endif"),
        "`UNSET` is not defined, which GLSL ES forbids here"
    );
}

#[test]
fn predefined_macros_follow_the_version() {
    assert_eq!(
        expand("\n/*\n*/ __LINE__ __VERSION__ GL_ES\n#line 10 4\n__LINE__ __FILE__"),
        "3 110 GL_ES 11 4"
    );
    assert_eq!(
        expand("#version 300 es\n#line 10\n__LINE__ GL_ES GL_OES_standard_derivatives"),
        "10 1 1"
    );
}

#[test]
fn malformed_directives_are_errors() {
    let cases = [
        ("#define A 1\n#define A 2", "macro `A` is already defined differently"),
        ("#define F(x) x\nF(1, 2)", "macro `F` takes 1 argument, not 2"),
        ("#define GL_mine", "the macro name `GL_mine` is reserved"),
        ("#if 1\n#else\n#elif 1\n#endif", "`#elif` after `#else`"),
        ("#ifdef A", "this conditional is never closed"),
        ("#if 1 +\n#endif", "malformed expression in this directive"),
        ("int a;\n#version 120", "`#version` must come before everything but comments"),
        ("#version 300", "wrong profile for GLSL ES 3.00"),
        ("#error too  old", "#error too old"),
        ("#extension GL_none : require", "extension `GL_none` is not supported in GLSL 1.10"),
        ("a /* b", "this comment is never closed"),
    ];
    cases.into_iter().for_each(|(text, message)| assert_eq!(expand(text), message));
}

#[test]
fn line_endings_marks_and_comments_change_nothing() {
    let text = "\u{feff}\n // größe 大\n#version 120\n#define A 1 + \\\n 2\nfl\\\noat a = A; // end \\\n still comment\n__LINE__";
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(expand(&text.replace('\n', ending)), "float a = 1 + 2 ; 9");
    }
}

#[test]
fn characters_from_web_pages_are_named() {
    assert_eq!(
        fragment("float\u{a0}a;\r\n/* é */ float b = \u{2212}1.0;").described(),
        [
            "1:6 [\u{a0}] found a no-break space (U+00A0) outside a comment; replace it with an ordinary space",
            "2:19 [\u{2212}] found a typographic minus sign (U+2212) outside a comment; replace it with `-`",
        ]
    );
}

#[test]
fn a_bare_precision_statement_means_webgl() {
    let assumed = |text| {
        let mut sources = Sources::default();
        let mut units =
            units(&[(Stage::Vertex, "void main() {}"), (Stage::Fragment, text)], &mut sources);
        assume_webgl(&mut units, &sources);
        units[0].default_version
    };
    assert_eq!(assumed("precision mediump float;"), Some(Version { number: 100, es: true }));
    assert_eq!(assumed("#ifdef GL_ES\nprecision mediump float;\n#endif"), None);
    assert_eq!(assumed("#version 130\nprecision highp float;"), None);
    assert_eq!(assumed("uniform lowp vec4 tint;"), Some(Version::ES_100));
    assert_eq!(assumed("precision highp float; out vec4 colour;"), Some(Version::ES_300));
    assert_eq!(assumed("#define lowp\nuniform lowp vec4 tint;"), None);
    assert_eq!(assumed("float lowp = 1.0;"), None);
    assert_eq!(assumed("// precision highp float;"), None);
}
