//! What each pass does to a tiny shader. The snapshots hold the IR before and after it.

use base::trace::Settings;

fn effect_of(pass: &str, source: &str) -> String {
    testing::before_and_after(&super::compile_cleanly(source, Settings::default()), pass)
}

#[test]
fn unread_lanes_of_a_texel_are_dropped() {
    let source = "uniform sampler2D image; varying vec2 uv;
        void main() { gl_FragColor = texture2D(image, uv).xxyy; }";
    insta::assert_snapshot!(effect_of("remove_dead_lanes", source));
}

#[test]
fn a_scale_and_a_clamp_fold_into_the_product() {
    let source = "varying vec4 a, b;
        void main() { gl_FragColor = clamp(a * b * 4.0, 0.0, 1.0); }";
    insta::assert_snapshot!(effect_of("fold_modifiers", source));
}

#[test]
fn a_discard_makes_its_own_comparison() {
    let source = "varying vec4 v;
        void main() { if (v.x < v.y) discard; gl_FragColor = v; }";
    insta::assert_snapshot!(effect_of("fuse_conditions", source));
}

#[test]
fn results_are_written_straight_to_the_output() {
    let source = "varying vec4 v;
        void main() { gl_FragColor = vec4(v.xy + v.zw, v.xy * v.zw); }";
    insta::assert_snapshot!(effect_of("coalesce", source));
}

#[test]
fn a_branch_over_a_break_becomes_one_branch() {
    let source = "varying vec4 v;
        void main() { float x = v.x; while (x < v.y) x *= v.z; gl_FragColor = vec4(x); }";
    insta::assert_snapshot!(effect_of("simplify_branches", source));
}

#[test]
fn a_variable_is_read_in_place_of_its_copy() {
    let source = "varying vec4 v;
        void main() { float x = v.x; while (x < v.y) x *= v.z; gl_FragColor = vec4(x); }";
    insta::assert_snapshot!(effect_of("forward_copies", source));
}

#[test]
fn a_uniform_coordinate_is_copied_to_a_register() {
    let source = "uniform sampler2D image; uniform vec2 at;
        void main() { gl_FragColor = texture2D(image, at); }";
    insta::assert_snapshot!(effect_of("legalize_operands", source));
}
