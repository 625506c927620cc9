//! Units of one stage, neighbouring stages, and the uniform table.

use base::machine::{attribute, varying};
use base::source::Stage::{self, *};
use base::trace::Origins;

use super::{Outcome, build, run};

/// `main { ... }` is short for the function.
fn link(units: &[(Stage, &str)]) -> Outcome {
    let expand = |text: &str| format!("#version 330\n{}", text.replace("main {", "void main() {"));
    let texts: Vec<_> = units.iter().map(|(_, text)| expand(text)).collect();
    build(&units.iter().zip(&texts).map(|(unit, text)| (unit.0, text.as_str())).collect::<Vec<_>>())
}

#[test]
fn units_share_globals_and_functions() {
    let first =
        "#version 120\nuniform float scale[]; float total = 1.0; void add(int n); float last();
        void main() { add(2); add(3); gl_FragColor = vec4(total, scale[0], last(), 0); }";
    let second = "#version 120\nuniform float scale[3] = float[](5.0, 6.0, 7.0); float total;
        void add(float n) { total += n; } float last() { return scale[2]; }";
    assert_eq!(run(Fragment, &[first, second], ""), [6.0, 5.0, 7.0, 0.0]);
    assert_eq!(run(Fragment, &[second, first], ""), [6.0, 5.0, 7.0, 0.0]);
}

#[test]
fn disagreements_are_link_errors() {
    let cases: &[(&[(Stage, &str)], &str)] = &[
        (&[(Vertex, "void f() {}")], "no `main`"),
        (
            &[
                (Vertex, "uniform B { mat2 m; }; main {}"),
                (Fragment, "layout(row_major) uniform B { mat2 m; }; main {}"),
            ],
            "B",
        ),
        (&[(Vertex, "main {}"), (Vertex, "main {}")], "defined in two"),
        (&[(Vertex, "void f(); main { f(); }")], "never defined"),
        (
            &[
                (Vertex, "void g(); void f() { g(); } main { f(); }"),
                (Vertex, "void f(); void g() { f(); }"),
            ],
            "recursive",
        ),
        (&[(Vertex, "int i = 1; main {}"), (Vertex, "int i = 2;")], "another initialiser"),
        (
            &[(Vertex, "int a[2]; main {}"), (Vertex, "int a[]; int f() { return a[2]; }")],
            "the type `int[2]`",
        ),
        (
            &[(Vertex, "uniform int u; main {}"), (Fragment, "uniform float u; main {}")],
            "the type `int`",
        ),
        (
            &[
                (Vertex, "uniform B { int a; }; main {}"),
                (Fragment, "uniform B { int b; }; main {}"),
            ],
            "other members",
        ),
        (
            &[(Vertex, "out vec2 v; main {}"), (Fragment, "in vec3 v; main {}")],
            "as `vec2`, not `vec3`",
        ),
        (
            &[(Vertex, "out vec2 v; main {}"), (Fragment, "flat in vec2 v; main {}")],
            "another interpolation",
        ),
        (
            &[(Vertex, "main {}"), (Fragment, "in vec4 v; main { gl_FragColor = v; }")],
            "no output `v`",
        ),
        (&[(Vertex, "main {}"), (Geometry, "layout(points) in; main {}")], "output primitive"),
        (&[(Geometry, "main {}"), (Fragment, "main {}")], "needs a vertex shader"),
        (
            &[(
                Fragment,
                "layout(location = 0) out vec4 a[2]; layout(location = 1) out vec4 b; main {}",
            )],
            "already in use",
        ),
        (&[(Vertex, "in mat4 m[5]; main { gl_Position = m[0][0]; }")], "16 locations"),
    ];
    for (units, message) in cases {
        let outcome = link(units);
        assert!(
            outcome.compiled && outcome.program.is_none(),
            "{units:?}: {}",
            outcome.first_error()
        );
        assert!(outcome.first_error().contains(message), "{units:?}: {}", outcome.first_error());
    }
}

#[test]
fn inputs_take_the_locations_of_their_outputs() {
    let outcome = link(&[
        (
            Vertex,
            "in vec2 a; layout(location = 0) in mat2 b; out mat2 m; out Data { vec2 v; } o; main { m = b; o.v = a; }",
        ),
        (Fragment, "in Data { vec2 v; } i; in mat2 m; main { gl_FragColor = vec4(i.v, m[1]); }"),
    ]);
    let location = |stage, name: &str| {
        let shader = outcome.program().to_nir(stage, &mut Origins::default()).unwrap();
        shader.variables.values().find(|it| &*it.name == name).unwrap().location as u16
    };
    assert_eq!(["b", "a"].map(|name| location(Vertex, name) - attribute::GENERIC.0), [0, 2]);
    for stage in [Vertex, Fragment] {
        assert_eq!(["m", "Data.v"].map(|name| location(stage, name) - varying::GENERIC.0), [0, 2]);
    }
}

#[test]
fn blocks_are_laid_out_as_std140() {
    let text = "struct S { vec2 p; float q; };
        uniform B { float a; vec2 b; vec3 c; float d; float e[2]; layout(row_major) mat2x3 f; S g[2]; bool h; } blocks[2]; main {}";
    let shader = link(&[(Vertex, text)]).program().to_nir(Vertex, &mut Origins::default()).unwrap();
    let table = &shader.interface.uniforms;
    let second = table.uniforms.iter().filter(|uniform| uniform.buffer == 2);
    let bytes: Vec<_> = second
        .map(|it| format!("{} {}", it.name.strip_prefix("B[1].").unwrap(), it.offset * 4))
        .collect();
    assert_eq!(
        bytes.join(", "),
        "a 0, b 8, c 16, d 28, e 32, f 64, g[0].p 112, g[0].q 120, g[1].p 128, g[1].q 136, h 144"
    );
    assert_eq!(table.buffer_slots, [0, 10, 10]);
}

#[test]
fn an_input_with_a_location_is_missed_by_its_location() {
    let outcome = build(&[
        (Vertex, "#version 410\nlayout(location = 0) out vec4 v; void main() { v = vec4(1); }"),
        (
            Fragment,
            "#version 410\nlayout(location = 1) in vec4 v; out vec4 c; void main() { c = v; }",
        ),
    ]);
    assert_eq!(outcome.first_error(), "the vertex shader has no output at location 1 for `v`");
}
