//! What each pass does to a tiny shader. The snapshots hold the IR before and after it.

fn effect_of(pass: &str, body: &str) -> String {
    let source = format!("uniform vec4 u; {body}");
    testing::before_and_after(&super::compile_plainly(super::EVERGREEN, &source), pass)
}

#[test]
fn uniforms_and_modifiers_become_operands() {
    let source = "void main() { colour = vec4(max(-abs(u.x), u.y)); }";
    insta::assert_snapshot!(effect_of("copy_prop_forward", source));
}

#[test]
fn a_kill_makes_its_own_comparison() {
    let source = "void main() { if (u.x < u.y) discard; colour = vec4(u.z); }";
    insta::assert_snapshot!(effect_of("fold_predicates", source));
}

#[test]
fn a_product_fuses_with_its_sum() {
    let source = "void main() { colour = vec4(u.x * u.y + u.z); }";
    insta::assert_snapshot!(effect_of("fuse_multiply_add", source));
}

#[test]
fn a_scale_and_a_clamp_fold_into_their_producer() {
    let source = "void main() { colour = vec4(clamp(max(u.x, u.y) * 4.0, 0.0, 1.0)); }";
    insta::assert_snapshot!(effect_of("fold_modifiers", source));
}

#[test]
fn an_export_selects_constants_and_repeats() {
    let source = "void main() { colour = vec4(u.x, u.x, 0.0, 1.0); }";
    insta::assert_snapshot!(effect_of("fold_selectors", source));
}

#[test]
fn exported_values_share_a_register() {
    let source = "void main() { colour = vec4(u.x + u.y, u.x * u.y, 0.0, 1.0); }";
    insta::assert_snapshot!(effect_of("coalesce_vectors", source));
}

#[test]
fn a_power_of_two_is_distributed_over_a_sum() {
    let source = "void main() { colour = vec4((u.x + 3.0) * 8.0); }";
    insta::assert_snapshot!(effect_of("distribute_products", source));
}
