//! What each pass does to a tiny shader. The snapshots hold the IR before and after it.

fn effect_of(pass: &str, source: &str) -> String {
    let source = format!("#version 130\n{source}");
    testing::before_and_after(&super::recorded("a.frag", &source, super::METAL), pass)
}

#[test]
fn a_combined_sampler_is_split() {
    let source = "uniform sampler2D image; in vec2 uv;
        void main() { gl_FragColor = texture(image, uv); }";
    insta::assert_snapshot!(effect_of("split_samplers", source));
}

#[test]
fn mod_becomes_a_floored_division() {
    let source = "in vec4 a, b; void main() { gl_FragColor = mod(a, b); }";
    insta::assert_snapshot!(effect_of("replace_built_ins", source));
}

#[test]
fn a_signed_product_is_computed_as_unsigned() {
    let source = "flat in ivec4 a, b; void main() { gl_FragColor = vec4(a * b); }";
    insta::assert_snapshot!(effect_of("guard_integers", source));
}

#[test]
fn a_run_time_index_is_clamped() {
    let source = "uniform vec4 table[4]; flat in int i; void main() { gl_FragColor = table[i]; }";
    insta::assert_snapshot!(effect_of("clamp_indices", source));
}

#[test]
fn a_vec3_in_a_buffer_is_packed() {
    let source = "uniform vec3 tint; void main() { gl_FragColor = vec4(tint, 1.0); }";
    insta::assert_snapshot!(effect_of("buffer_layout", source));
}

#[test]
fn globals_move_into_the_entry_point() {
    let source = "uniform vec4 tint; void main() { gl_FragColor = tint; }";
    insta::assert_snapshot!(effect_of("module_scope_vars", source));
}

#[test]
fn a_loop_carries_its_value_in_a_variable() {
    let source = "in vec4 v;
        void main() { float x = v.x; while (x < v.y) x *= v.z; gl_FragColor = vec4(x); }";
    insta::assert_snapshot!(effect_of("values_to_variables", source));
}

#[test]
fn a_value_that_is_used_twice_gets_a_name() {
    let source = "in vec4 v; void main() { vec4 s = sin(v); gl_FragColor = s * s; }";
    insta::assert_snapshot!(effect_of("value_to_let", source));
}
