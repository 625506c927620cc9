//! What statements and expressions compute.

use base::source::Stage;
use base::trace::Origins;
use nir::{AluOp, Op};

use super::{build, fragment, run, shade};

#[test]
fn operands_run_from_left_to_right_and_only_when_needed() {
    let next = "int count = 0; int next() { return ++count; }";
    assert_eq!(
        shade(next, "result = vec4(next(), count, next() * 10 + next(), count++);", ""),
        [1.0, 1.0, 23.0, 3.0]
    );
    let main = "bool a = n.x > 0 && next() > 0, b = n.x > 0 || next() > 5;
        result = vec4(a, b, n.x > 0 ? next() * 10 : -next(), count);";
    assert_eq!(shade(next, main, "n=1,0,0,0"), [1.0, 1.0, 20.0, 2.0]);
    assert_eq!(shade(next, main, "n=0,0,0,0"), [0.0, 0.0, -2.0, 2.0]);
}

#[test]
fn arguments_are_copied_in_and_out() {
    let functions =
        "void f(inout int index, out int value, float copy) { value = 7; index++; copy = 0.0; }";
    let main = "int i = 0; vec2 v = vec2(1, 2); float kept = 3.0; f(i, v[i], kept); result = vec4(v, i, kept);";
    assert_eq!(shade(functions, main, ""), [7.0, 2.0, 1.0, 3.0]);
    assert_eq!(
        shade(
            "",
            "float whole; result = vec4(modf(u.x, whole)); result.y = whole;",
            "u=-2.5,0,0,0"
        ),
        [-0.5, -2.0, -0.5, -0.5]
    );
}

#[test]
fn swizzles_and_indices_write_the_right_lanes() {
    let main = "result = vec4(1, 2, 3, 4); result.wzy.xz += vec2(10, 20); result.zx[n.x] = 9.0;";
    assert_eq!(shade("", main, "n=1,0,0,0"), [9.0, 22.0, 3.0, 14.0]);
}

#[test]
fn values_and_constants_can_be_indexed_at_run_time() {
    let declarations = "struct S { float a; vec2 b[2]; }; const S table[] = { S(1.0, vec2[](vec2(2), vec2(3, 4))), { 5.0, { vec2(6), vec2(7, 8) } } };
        S pick(int i) { return table[i]; }";
    let main = "result = vec4(pick(n.x).b[n.x][n.x], table[0].b[1].y, (mat2(u) * 2.0)[n.x].x, pick(0) == table[n.x]);";
    assert_eq!(shade(declarations, main, "n=1,0,0,0 u=1,2,3,4"), [8.0, 4.0, 6.0, 0.0]);
}

#[test]
fn continue_runs_the_step_and_the_test() {
    let main = "result = vec4(0);
        for (int i = 0; i < n.x; i++) { if (i == 1) continue; result.x += float(i); }
        int j = 0; do { j++; if (j > 1) continue; result.y++; } while (j < n.x);
        while (bool more = result.z < 2.0) result.z += float(more);
        result.w = float(j);";
    assert_eq!(shade("", main, "n=4,0,0,0"), [5.0, 1.0, 2.0, 4.0]);
}

#[test]
fn switch_falls_through_breaks_and_continues() {
    let main = "int sum = 0, other = 0;
        for (int i = 0; i < 2; i++) {
            switch (n.x) { case 1: sum += 1; default: sum += 10; case 2: if (i == 0) break; continue; case 3: sum += 100; }
            sum += 1000;
        }
        switch (n.x) { default: other = 9; break; case 1: case 2: other = 5; break; }
        result = vec4(sum, other, 0, 0);";
    for (selector, sum, other) in
        [(1, 1022.0, 5.0), (2, 1000.0, 5.0), (3, 2200.0, 9.0), (4, 1020.0, 9.0)]
    {
        assert_eq!(shade("", main, &format!("n={selector},0,0,0")), [sum, other, 0.0, 0.0]);
    }
}

#[test]
fn a_lone_default_may_end_in_a_jump() {
    let main = "result = vec4(0);
        for (int i = 0; i < 3; i++) {
            switch (i) { default: if (i == n.x) break; result.x++; continue; }
            result.y++;
        }
        switch (n.x) { default: if (n.x == 1) break; result.z++; return; }
        result.w++;";
    assert_eq!(shade("", main, "n=1,0,0,0"), [2.0, 1.0, 0.0, 1.0]);
    assert_eq!(shade("", main, "n=5,0,0,0"), [3.0, 0.0, 1.0, 0.0]);
}

#[test]
fn outputs_of_built_in_functions_are_converted() {
    let main = "vec2 exponents; frexp(u.xy, exponents);
        float high; uint low; imulExtended(n.x, n.y, high, low);
        result = vec4(exponents, high, low);";
    assert_eq!(shade("", main, "u=12,0.25,0,0 n=-131072,65536,0,0"), [4.0, -1.0, -2.0, 0.0]);
}

#[test]
fn uniform_blocks_are_read_where_the_table_puts_them() {
    let block = "struct S { float a; vec2 b; }; layout(std140) uniform B { float pad; S s[2]; layout(row_major) mat2x3 m; };";
    let main = "result = vec4(s[n.x].b.y, m[n.x].z, m[0].y, (m * vec2(1)).x);";
    assert_eq!(shade(block, main, "n=1,0,0,0 s[1].b=7,8 m=1,2,3,4,5,6"), [8.0, 6.0, 2.0, 5.0]);
}

const PRODUCTS: &str = "uniform mat2 a, b; uniform vec2 v; void main() { gl_Position = vec4(a * b * v, v * (a * b)); }";

fn multiplications(text: &str) -> Vec<bool> {
    let shader = build(&[(Stage::Vertex, text)])
        .program()
        .to_nir(Stage::Vertex, &mut Origins::default())
        .unwrap();
    shader
        .iter()
        .filter(|(_, inst)| inst.op == Op::Alu(AluOp::Fmul))
        .map(|(_, inst)| inst.exact)
        .collect()
}

#[test]
fn matrix_products_keep_their_order_and_are_exact_if_invariant() {
    let invariant = format!("#version 120\ninvariant gl_Position; {PRODUCTS}");
    for text in [PRODUCTS, &invariant] {
        assert_eq!(
            run(Stage::Vertex, &[text], "a=1,2,3,4 b=0,1,5,2 v=1,2"),
            [25.0, 40.0, 11.0, 47.0]
        );
    }
    assert_eq!(multiplications(PRODUCTS), [false; 10]);
    assert_eq!(multiplications(&invariant), [true; 10]);
}

#[test]
fn exactness_follows_values_through_variables_and_calls() {
    let text = "#version 120\nuniform vec4 u; varying vec4 v; invariant gl_Position;
        vec4 twice(vec4 x) { return x * 2.0; }
        void main() { vec4 t = u * u; v = u * 3.0; gl_Position = twice(t); }";
    assert_eq!(multiplications(text), [true, false]);
}

#[test]
fn each_instruction_comes_from_the_narrowest_expression() {
    let outcome = fragment(
        "#define HALF(x) (x) * 0.5\nuniform float a, b; void main() { gl_FragColor = vec4(sin(a) + HALF(a - b)); }",
    );
    let mut origins = Origins::default();
    let shader = outcome.program().to_nir(Stage::Fragment, &mut origins).unwrap();
    let source_of = |op| {
        let (_, inst) = shader.iter().find(|(_, inst)| inst.op == Op::Alu(op)).unwrap();
        outcome.sources.text(origins.span(inst.origin).unwrap())
    };
    let sources = [AluOp::Fsin, AluOp::Fsub, AluOp::Fmul, AluOp::Fadd].map(source_of);
    assert_eq!(sources, ["sin(a)", "a - b", "HALF(a - b)", "sin(a) + HALF(a - b)"]);
}
