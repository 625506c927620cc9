//! What each pass does to a tiny shader. The snapshots hold the IR before and after it.

use base::trace::Settings;

/// The position is a constant, which keeps the viewport transform short.
fn effect_of(pass: &str, body: &str) -> String {
    let body = body.replace("main() {", "main() { gl_Position = vec4(0, 0, 0, 1);");
    let source = format!("attribute vec4 a, b; varying float result; {body}");
    testing::before_and_after(&super::compile_cleanly(&source, Settings::default()), pass)
}

#[test]
fn products_that_differ_in_sign_are_shared() {
    let source = "void main() { vec2 p = vec2(a.x, -a.x) * b.x; result = max(p.x, p.y + b.y); }";
    insta::assert_snapshot!(effect_of("gp_simplify", source));
}

#[test]
fn a_branch_over_a_break_becomes_one_branch() {
    let source = "void main() { float x = a.x; while (x < a.y) x *= a.z; result = x; }";
    insta::assert_snapshot!(effect_of("gp_thread_jumps", source));
}

#[test]
fn an_output_moves_above_a_loop_that_it_does_not_need() {
    let source = "varying float early;
        void main() { float x = a.x; while (x < a.y) x *= a.z; result = x; early = b.x * b.y; }";
    insta::assert_snapshot!(effect_of("gp_hoist_outputs", source));
}

#[test]
fn a_negation_moves_into_its_producer() {
    let source = "void main() { result = exp2(-min(a.x, a.y)); }";
    insta::assert_snapshot!(effect_of("gp_legalize", source));
}

#[test]
fn an_index_goes_to_an_address_register() {
    let source = "uniform float table[8]; void main() { result = table[int(a.x)]; }";
    insta::assert_snapshot!(effect_of("gp_assign_addresses", source));
}

#[test]
fn a_doubling_moves_to_an_adder() {
    let source = "void main() { result = exp2(a.x * 2.0) * a.y * a.z; }";
    insta::assert_snapshot!(effect_of("gp_factor", source));
}
