//! The passes that build SSA form, leave it, or change control flow.

use nir::passes::*;
use nir::{Op, Shader};

use super::Before;

#[test]
fn lower_returns_moves_the_rest_of_a_function_into_the_other_arm() {
    Before::from_glsl("void main() { result = u; if (u.x > 0.0) return; result = -u; }")
        .after(&[LOWER_IO, COPY_PROP, DEAD_CODE])
        .run(LOWER_RETURNS)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0])
        .gives("u=-1,2,3,4", &[1.0, -2.0, -3.0, -4.0]);
}

#[test]
fn inline_puts_the_argument_in_the_place_of_the_parameter() {
    Before::from_glsl("void set(vec4 v) { result = v; } void main() { set(u); }")
        .run(INLINE)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn vars_to_ssa_joins_two_stores_with_a_phi() {
    Before::from_glsl("void main() { vec4 v = u; if (v.x > 0.0) v = -v; result = v; }")
        .after(&[LOWER_IO, COPY_PROP])
        .run(VARS_TO_SSA)
        .shows()
        .gives("u=1,2,3,4", &[-1.0, -2.0, -3.0, -4.0])
        .gives("u=-1,2,3,4", &[-1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn simplify_phis_removes_a_phi_of_equal_sources_and_one_that_records_the_branch() {
    Before::in_ssa(
        "void main() {
            float x = u.x, y = x;
            bool taken = false;
            if (x > 0.0) { y = x; taken = true; }
            result = vec4(y, taken, y, y);
        }",
    )
    .run(SIMPLIFY_PHIS)
    .shows()
    .gives("u=2", &[2.0, 1.0, 2.0, 2.0])
    .gives("u=-2", &[-2.0, 0.0, -2.0, -2.0]);
}

#[test]
fn dead_control_flow_keeps_only_the_arm_that_a_constant_chooses() {
    Before::in_ssa("void main() { bool b = false; if (b) result = u; else result = -u; }")
        .run(DEAD_CONTROL_FLOW)
        .shows()
        .gives("u=1,2,3,4", &[-1.0, -2.0, -3.0, -4.0]);
}

#[test]
fn merge_jumps_turns_a_loop_that_never_repeats_into_an_if() {
    Before::in_ssa(
        "void main() { vec4 v = u; for (;;) { if (v.x > 0.0) break; v = -v; break; } result = v; }",
    )
    .run(MERGE_JUMPS)
    .shows()
    .gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0])
    .gives("u=-1,2,3,4", &[1.0, -2.0, -3.0, -4.0]);
}

#[test]
fn branches_to_selects_runs_both_arms_and_guards_the_discard() {
    Before::in_ssa("void main() { vec4 v = u; if (v.x > 0.0) v = -v; else discard; result = v; }")
        .run(BRANCHES_TO_SELECTS)
        .shows()
        .gives("u=1,2,3,4", &[-1.0, -2.0, -3.0, -4.0])
        .gives("u=-1,2,3,4", &[]);
}

#[test]
fn unroll_copies_the_body_once_for_each_iteration() {
    Before::in_ssa("void main() { vec4 v = u; for (int i = 0; i < 2; i++) v *= v; result = v; }")
        .after(&[ALGEBRAIC, DEAD_CODE])
        .run(UNROLL)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 16.0, 81.0, 256.0]);
}

#[test]
fn from_ssa_stores_a_register_on_each_edge() {
    Before::in_ssa("void main() { vec4 v = u; while (v.x < 9.0) v += v; result = v; }")
        .run(FROM_SSA)
        .shows()
        .gives("u=3,1,2,4", &[12.0, 4.0, 8.0, 16.0]);
}

/// The shortest chain that the pass flattens is too long for a snapshot.
#[test]
fn flatten_chains_leaves_one_if_at_a_time_inside_a_loop() {
    let depth = |shader: &Shader| {
        let depths = shader.iter().scan(0, |depth, (_, inst)| {
            *depth += i32::from(matches!(inst.op, Op::If | Op::Loop));
            *depth -= i32::from(matches!(inst.op, Op::EndIf | Op::EndLoop));
            Some(*depth)
        });
        depths.max().unwrap()
    };
    let arms: String =
        (0..32).map(|k| format!("if (n.x == {k}) result = vec4({k}); else ")).collect();
    let test = Before::in_ssa(&format!("void main() {{ {arms} result = u; }}")).run(FLATTEN_CHAINS);
    assert_eq!([&test.before, &test.after].map(depth), [32, 2]);
    test.gives("n=0", &[0.0; 4]).gives("n=31", &[31.0; 4]).gives("n=32 u=5,5,5,5", &[5.0; 4]);
}
