//! Where messages point, what they say, and that one mistake gives one message.

use super::fragment;

#[test]
fn every_syntax_error_is_reported() {
    let text = "uniform vec4 tint
varying vec2 uv;
struct Light { vec3 colour; float = 1.0; };
void main() {
    float a = (1.0 + 2.0;
    for (int i = 0; i < ; i++) { a += 1.0; }
    if (a > 1.0.0) { a = 0.0; } else { a = 1.0; }
    float half = 0.5;
    switch (a) {}
}
void other() {";
    insta::assert_snapshot!(fragment(text).described().join("\n"));
}

#[test]
fn every_semantic_error_is_reported_once() {
    let text = "#version 100
uniform vec4 tint;
uniform Missing broken;
varying vec2 coordinate;
struct Light { vec3 colour; };
void main() {
    float a = 1;
    vec3 b = tint;
    a = broken.x + a + b.x + cordinate.x;
    tint.x = tint.y * 2;
    gl_FragColor = vec4(coordinate.xyz, Light(tint.xyz).color);
    gl_FragColor = lerp(tint, tint, 0.5) + mix(tint, 1.0, 0.5) + dFdx(tint);
    if (tint.x) gl_Position = tint;
    bool less = tint < tint;
    int rest = 7 % 2;
    uint count;
}";
    insta::assert_snapshot!(fragment(text).described().join("\n"));
}

#[test]
fn features_of_later_versions_are_named() {
    let cases = [
        ("double d;", "double-precision numbers"),
        ("float f = 1.0lf;", "double-precision numbers"),
        ("uniform image2D picture;", "images"),
        ("uniform atomic_uint counter;", "atomic counters"),
        ("buffer Data { int i; };", "shader storage buffers"),
        ("in vec2 p; vec2 f() { return interpolateAtSample(p, 0); }", "interpolation"),
    ];
    for (text, feature) in cases {
        let outcome = fragment(&format!("#version 460\n{text}"));
        assert!(outcome.first_error().contains(feature), "{text}: {}", outcome.first_error());
    }
}

#[test]
fn what_drivers_tolerate_draws_a_warning() {
    let outcome =
        fragment("#version 100\nvoid main() { gl_FragColor = vec4(max(1, 2), 0.5f, 0, 1); }");
    assert!(outcome.program.is_some());
    assert_eq!(outcome.diagnostics.len(), 2);
}
