//! The passes that simplify straight-line code.

use nir::passes::*;

use super::Before;

#[test]
fn copy_prop_reads_through_a_vector_constructor() {
    Before::from_glsl("void main() { vec4 v = u; result = vec4(v.w, 1.0, v.x, v.y).xxzw * v; }")
        .after(&[LOWER_IO, VARS_TO_SSA, DEAD_CODE])
        .run(COPY_PROP)
        .shows()
        .gives("u=1,2,3,4", &[4.0, 8.0, 3.0, 8.0]);
}

#[test]
fn constant_fold_evaluates_arithmetic_and_moves_an_offset_into_its_load() {
    Before::in_ssa("uniform vec4 table[3]; void main() { int i = 1; result = table[i + 1]; }")
        .run(CONSTANT_FOLD)
        .shows()
        .gives("table=0,0,0,0,0,0,0,0,1,2,3,4", &[1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn cse_shares_a_swapped_sum_but_not_a_swapped_difference() {
    Before::in_ssa(
        "void main() { vec4 v = u; result = vec4(v.x + v.y, v.y + v.x, v.x - v.y, v.y - v.x); }",
    )
    .run(CSE)
    .shows()
    .gives("u=5,2", &[7.0, 7.0, 3.0, -3.0]);
}

#[test]
fn cse_reuses_a_value_only_where_it_dominates() {
    let test = Before::in_ssa(
        "void main() {
            vec4 v = u, r = sqrt(v);
            if (v.x > 1.0) r += sqrt(v) + floor(v); else r -= floor(v);
            result = r + floor(v);
        }",
    )
    .run(CSE);
    let count = |op| test.after.iter().filter(|(_, inst)| inst.alu_op() == Some(op)).count();
    assert_eq!([nir::AluOp::Fsqrt, nir::AluOp::Ffloor].map(count), [1, 3]);
    test.gives("u=4,4,4,4", &[12.0; 4]).gives("u=1,1,1,1", &[1.0; 4]);
}

#[test]
fn dead_code_removes_a_result_that_reaches_no_output() {
    Before::from_glsl("void main() { sqrt(u.x); result = u; }")
        .after(&[LOWER_IO])
        .run(DEAD_CODE)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn algebraic_drops_a_factor_of_one_and_squares_by_multiplying() {
    Before::in_ssa("void main() { result = pow(u * 1.0, vec4(2.0)); }")
        .run(ALGEBRAIC)
        .shows()
        .gives("u=1,2,3,4", &[1.0, 4.0, 9.0, 16.0]);
}

#[test]
fn shrink_vectors_drops_the_lanes_that_nothing_reads() {
    Before::in_ssa("void main() { result = sqrt(u).yzzy; }")
        .run(SHRINK_VECTORS)
        .shows()
        .gives("u=1,4,9,16", &[2.0, 3.0, 3.0, 2.0]);
}

#[test]
fn vectorize_merges_operations_on_lanes_of_one_value() {
    let rules = VectorRules {
        widens: |_| true,
        mixes_uniforms: false,
        max_distance: 8,
        within_expression: false,
    };
    let info = base::trace::PassInfo::optional("vectorize", "");
    Before::in_ssa("void main() { vec4 v = u; result = vec4(v.x * 2.0, v.w * 3.0, v.yz); }")
        .run_with(info, |shader, context| vectorize(shader, context, &rules))
        .shows()
        .gives("u=1,2,3,4", &[2.0, 12.0, 2.0, 3.0]);
}

#[test]
fn vectorize_keeps_an_offset_that_was_not_folded() {
    let rules = VectorRules {
        widens: |_| true,
        mixes_uniforms: true,
        max_distance: 8,
        within_expression: false,
    };
    let info = base::trace::PassInfo::optional("vectorize", "");
    Before::in_ssa(
        "uniform vec4 table[2];
        void main() { int i = 1; result = vec4(u.x * table[i].x, u.y * table[0].y, u.zw * 2.0); }",
    )
    .run_with(info, |shader, context| vectorize(shader, context, &rules))
    .gives("u=1,2,3,4 table=5,7,0,0,11,0,0,0", &[11.0, 14.0, 6.0, 8.0]);
}
