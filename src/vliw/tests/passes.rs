//! What each pass does to a tiny shader. The snapshots hold the IR before and after it.

use base::trace::Settings;

use super::{compile, five_slot};
use crate::Machine;

fn effect_on(machine: Machine, pass: &str, body: &str) -> String {
    let source = format!("uniform float u[64], a; uniform int n; void main() {{ {body} }}");
    testing::before_and_after(&compile(machine, &source, Settings::default()), pass)
}

fn effect_of(pass: &str, body: &str) -> String {
    effect_on(five_slot(), pass, body)
}

const SUM: &str = "float s = 0.0; for (int i = 0; i < n; i++) s += a * u[i]; colour.x = s;";

#[test]
fn a_loop_s_variables_lose_their_copies() {
    insta::assert_snapshot!(effect_of("coalesce", SUM));
}

#[test]
fn uniforms_are_loaded_before_the_loop() {
    insta::assert_snapshot!(effect_of("hoist_invariants", SUM));
}

#[test]
fn a_loop_tests_at_its_end() {
    insta::assert_snapshot!(effect_of("invert_loops", SUM));
}

#[test]
fn iterations_overlap() {
    insta::assert_snapshot!(effect_of("pipeline", SUM));
}

#[test]
fn only_what_the_other_arm_needs_gets_a_guard() {
    let body = "float s; if (a > 0.0) s = u[0] * a; else s = u[1] + a; colour.x = s;";
    insta::assert_snapshot!(effect_of("if_convert", body));
}

#[test]
fn a_store_follows_the_step_of_its_index() {
    let body = "float x[64]; for (int i = 0; i < n; i++) x[i] = u[i]; colour.x = x[2];";
    insta::assert_snapshot!(effect_of("sink_stores", body));
}

#[test]
fn the_value_that_is_read_last_is_spilled() {
    let values: String = (0..9).map(|it| format!("float x{it} = sin(u[{it}]);")).collect();
    let body =
        format!("{values} colour.x = x0 * (x1 * (x2 * (x3 * (x4 * (x5 * (x6 * (x7 * x8)))))));");
    insta::assert_snapshot!(effect_on(Machine { registers: 8, ..five_slot() }, "spill", &body));
}
