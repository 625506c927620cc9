//! The language's rules. Each row breaks one, and says in which version or stage it would be legal.

use base::source::Sources;
use base::source::Stage::{self, *};

use super::{build, units};
use crate::{Dialect, Unit, compile};

/// A rule's text, its stage, a version that refuses it, a part of the message, and one that accepts it.
const BY_VERSION: &[(&str, Stage, &str, &str, &str)] = &[
    ("float f = 1;", Vertex, "110", "expected `float`", "120"),
    ("#define JOIN(a, b) a ## b\nint JOIN(i, j);", Vertex, "300 es", "##", "130"),
    ("uniform B { int i; } B;", Vertex, "300 es", "B", "330"),
    ("int packed;", Vertex, "100", "reserved", "300 es"),
    ("int image2DShadow;", Vertex, "130", "reserved", "300 es"),
    ("const float f = sin(1.0);", Vertex, "110", "must be a constant", "120"),
    ("uniform float u; float f = u;", Vertex, "100", "must be a constant", "110"),
    ("uniform float u = 1.0;", Vertex, "300 es", "initialisers for uniforms", "120"),
    ("float a[2], b[2]; void f() { a = b; }", Vertex, "100", "whole arrays", "120"),
    ("float a[]; void f() { a[3] = 1.0; }", Vertex, "300 es", "needs an array size", "110"),
    ("float a[2][2];", Vertex, "330", "arrays of arrays", "430"),
    ("float f; void f() {}", Vertex, "120", "already declared", "110"),
    ("void f() { void g(); }", Vertex, "120", "inside another", "110"),
    ("struct A { struct B { int i; } b; };", Vertex, "120", "inside another", "110"),
    ("float sin(int i) { return sin(1.0); }", Vertex, "110", "no overload", "100"),
    ("float sin(int i) { return 1.0; }", Vertex, "300 es", "is built in", "100"),
    ("int i = 1 << 2;", Vertex, "120", "bitwise operators", "130"),
    ("uint i = 1;", Vertex, "330", "expected `uint`", "400"),
    ("in vec4 v;", Vertex, "120", "`in` or `out`", "130"),
    ("varying vec4 v;", Vertex, "300 es", "has no `varying`", "330"),
    ("in vec4 v[2];", Vertex, "140", "arrays as vertex inputs", "150"),
    ("out flat int i;", Vertex, "330", "comes too late", "420"),
    ("layout(location = 1) out vec4 v;", Vertex, "330", "locations for variables", "410"),
    ("uniform B { float f; } b;", Vertex, "140", "instance names", "150"),
    ("float f;", Fragment, "100", "no default precision", "130"),
    ("uniform sampler3D s;", Fragment, "300 es", "no default precision", "130"),
    ("void f() { gl_FragColor = gl_Color; }", Fragment, "150", "not declared", "150 compatibility"),
    (
        "uniform sampler2D s[2]; vec4 f(int i) { return texture2D(s[i], vec2(0)); }",
        Fragment,
        "130",
        "must be constant",
        "120",
    ),
];

/// A text with `$` in it, its stage, a wrong and a right replacement, and a part of the message.
const BY_REPLACEMENT: &[(&str, Stage, &str, &str, &str)] = &[
    ("void f(float x) { float $; }", Vertex, "x", "y", "already declared"),
    ("\n#define A 1 + 2\n#define A 1$+ 2\n", Vertex, "", "  ", "A"),
    ("\n#undef $_ES\n", Vertex, "GL", "MY", "GL_"),
    ("void f() { for (int i = 0;;) { int $; } }", Vertex, "i", "j", "already declared"),
    ("void g() {} void f() { $(); }", Vertex, "f", "g", "recursive"),
    ("int f() { $; }", Vertex, "1", "return 1", "never returns"),
    (
        "void f(float a, int b); void f(int a, float b); void g() { f(1, $); }",
        Vertex,
        "1",
        "1.0",
        "several overloads",
    ),
    ("void f(out float x); void g(float y) { f($); }", Vertex, "y + y", "y", "cannot be written"),
    ("void f(vec4 v) { v.$ = vec2(0); }", Vertex, "xx", "yx", "twice"),
    ("float f(vec2 v) { return v[$]; }", Vertex, "2", "1", "outside"),
    ("float a[]; void f() { a[4] = 0.0; } float a[$];", Vertex, "4", "5", "already been used"),
    ("vec3 v = vec3($);", Vertex, "1, 2", "1", "needs 3 components"),
    ("vec2 v = vec2($);", Vertex, "1, 2, 3", "1, vec3(2)", "has all its"),
    ("void f(int i) { switch (i) { case 1: case $: break; } }", Vertex, "1", "2", "twice"),
    ("void f() { $; }", Vertex, "discard", "return", "only a fragment shader"),
    ("$ in int i;", Fragment, "smooth", "flat", "cannot be interpolated"),
    ("out $ o;", Fragment, "mat2", "vec2", "cannot be `mat2`"),
    ("out vec4 o; void f() { o = vec4(0); $ = o; }", Fragment, "gl_FragColor", "o", "writes both"),
    ("layout($) in vec4 gl_FragCoord;", Fragment, "std140", "origin_upper_left", "not allowed"),
    (
        "out gl_PerVertex { vec4 gl_Position; $ };void f() { gl_PointSize = 1.0; }",
        Vertex,
        "",
        "float gl_PointSize;",
        "not declared",
    ),
    ("in vec4 v[$]; layout(lines) in;", Geometry, "3", "2", "number of vertices"),
    ("in vec4 v$;", Geometry, "", "[]", "must be an array"),
    ("layout(max_vertices = 2) out; layout(max_vertices = $) out;", Geometry, "3", "2", "differs"),
    (
        "out vec4 v[]; void f() { v[$] = vec4(0); }",
        TessControl,
        "0",
        "gl_InvocationID",
        "its own vertex",
    ),
    ("void main() { $ barrier(); }", TessControl, "if (true)", "", "must reach"),
    ("patch $ vec4 v;", TessEval, "out", "in", "`patch` is for"),
];

#[track_caller]
fn check(stage: Stage, wrong: &str, message: &str, right: &str) {
    let [refused, accepted] = [wrong, right].map(|text| build(&[(stage, text)]));
    assert!(
        !refused.compiled && refused.first_error().contains(message),
        "{wrong}: {}",
        refused.first_error()
    );
    assert!(accepted.compiled, "{right}: {}", accepted.first_error());
}

#[test]
fn rules_depend_on_the_version() {
    for &(text, stage, refusing, message, accepting) in BY_VERSION {
        check(
            stage,
            &format!("#version {refusing}\n{text}"),
            message,
            &format!("#version {accepting}\n{text}"),
        );
    }
}

#[test]
fn rules_hold_in_every_stage() {
    for &(text, stage, wrong, right, message) in BY_REPLACEMENT {
        let [wrong, right] =
            [wrong, right].map(|part| format!("#version 400\n{}", text.replace('$', part)));
        check(stage, &wrong, message, &right);
    }
}

#[test]
fn a_constructor_takes_only_lengths_from_its_arguments() {
    let text = |element| {
        format!("#version 430\nuniform sampler2D s; void f() {{ float[][]({element}); }}")
    };
    for wrong in ["s", "1.0", "vec2[](vec2(1))"] {
        check(Vertex, &text(wrong), "expected `float[", &text("float[](1.0, 2.0)"));
    }
}

#[test]
fn gpu_shader5_gives_its_features_to_an_earlier_version() {
    let cases = [
        ("layout(invocations = 2) in;", "invocations"),
        ("int f() { return gl_InvocationID; }", "not declared"),
        ("uniform sampler2D s[2]; vec4 f(int i) { return texture(s[i], vec2(0)); }", "constant"),
        ("uniform B { int n; } b[2]; int f(int i) { return b[i].n; }", "constant"),
        ("vec4 v = unpackUnorm4x8(packUnorm2x16(vec2(1)));", "has no `packUnorm2x16"),
    ];
    for (text, message) in cases {
        let extended = format!("#version 150\n#extension GL_ARB_gpu_shader5 : require\n{text}");
        check(Geometry, &format!("#version 150\n{text}"), message, &extended);
    }
}

/// The messages about a fragment shader for Vulkan.
fn vulkan_messages(text: &str) -> Vec<String> {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let unit = units(&[(Fragment, &format!("#version 450\n{text}"))], &mut sources).remove(0);
    compile(&Unit { dialect: Dialect::Vulkan, ..unit }, &sources, &mut diagnostics);
    diagnostics.into_iter().map(|it| it.message).collect()
}

#[test]
fn the_index_of_a_separate_texture_may_not_write_through_a_built_in_function() {
    let text = "uniform texture2D t[2]; uniform sampler s;
        vec4 f(float x) { return texture(sampler2D(t[int($)], s), vec2(0)); }";
    assert!(vulkan_messages(&text.replace('$', "fract(x)")).is_empty());
    assert!(vulkan_messages(&text.replace('$', "modf(x, x)"))[0].contains("must be a variable"));
}

#[test]
fn separate_textures_and_samplers_take_default_precisions() {
    assert!(vulkan_messages("precision highp texture2D; precision lowp sampler;").is_empty());
    assert!(vulkan_messages("precision highp texture2D[2];")[0].contains("a default precision"));
}
