//! Shaders compiled, run on the simulator, and measured.

use backend::Backend;
use base::source::Stage;
use base::trace::{Heuristic, Settings};
use driver::Target;

use super::{
    CHIPS, Given, assert_agrees, clean, code, colour, compile_alone, compile_plainly, compile_with,
    try_compile,
};
use crate::tests::{CAYMAN, EVERGREEN};

/// The colour must be right on both chips, and their assembly must have all these words.
fn assert_gives(body: &str, given: Given, expected: [f64; 4], words: &[&str]) {
    for target in CHIPS {
        let compilation = compile_plainly(target, body);
        let assembly = code(&compilation).assembly().to_string();
        assert_eq!(colour(&compilation, given), expected, "{assembly}");
        words.iter().for_each(|word| assert!(assembly.contains(word), "no {word} in\n{assembly}"));
    }
}

fn groups(target: Target, body: &str) -> Option<u32> {
    code(&compile_plainly(target, body)).stats().alu_groups
}

pub const BRANCHY: &str = "in vec4 v; uniform sampler2D map; uniform vec4 weights[6]; uniform float bound;
void main() {
    vec4 sum = v, kept[6];
    for (int i = 0; i < 6; i++) kept[i] = v.yzwx * float(i);
    for (int i = 0; i < 6 && float(i) < v.x * 5.0; i++) {
        if (sum.y > bound * 4.0) continue;
        for (float t = 0.0; t < v.y; t += 0.5) {
            sum = sum.yxwz + weights[i] * t;
            if (sum.z > 6.0) break;
        }
        kept[i] += sum * 0.25;
    }
    if (sum.w > 40.0) discard;
    colour = kept[int(fract(v.z) * 5.0)] + textureLod(map, v.xy, 0.0) * sum * inversesqrt(1.0 + dot(v, v));
}";

pub const CROWDED: &str = "in vec4 v; uniform mat4 m; uniform int count;
void main() {
    vec4 a = m * v, b = m * a.wzyx, c = v * m, d = a * c, e = b - c, f = fract(d) + e, g = e * a.yzwx;
    for (int i = 0; i < count && i < 3; i++) { a += b * 0.25; b = c - d; d = e; e = f * 0.5; f = g; }
    colour = a + b * c + d * e + f * g;
}";

#[test]
fn a_matrix_product_and_a_clamp_share_four_groups() {
    let body = "uniform mat4 m; flat in vec4 v; void main() { colour = clamp(m * v, 0.0, 1.0); }";
    assert_eq!(groups(CAYMAN, body), Some(1 + 4));
    let m = [0.5, 0., 0., 0., 0., 0.25, 0., 0., 0., 0., -1., 0., 0., 0., 0., 8.];
    assert_gives(body, &[("m", &m), ("v", &[1.0; 4])], [0.5, 0.25, 0.0, 1.0], &["_sat"]);
}

#[test]
fn a_dot_product_takes_one_group() {
    let body = "in vec2 v; void main() { colour = vec4(dot(v, v), 0, 1, dot(v, v)); }";
    CHIPS.into_iter().for_each(|target| assert_eq!(groups(target, body), Some(2)));
    assert_gives(body, &[("v", &[3.0, 4.0])], [25.0, 0.0, 1.0, 25.0], &["DOT_IEEE"]);
}

#[test]
fn a_plain_term_joins_a_dot_product() {
    let body = "in vec4 v; uniform vec4 u;
        void main() { colour = vec4(v.x * u.x + v.y * u.y + u.z + v.w * u.w); }";
    CHIPS.into_iter().for_each(|target| assert_eq!(groups(target, body), Some(2 + 1)));
    let given: Given = &[("v", &[1.0, 2.0, 3.0, 4.0]), ("u", &[5.0, 6.0, 7.0, 8.0])];
    assert_gives(body, given, [56.0; 4], &["DOT4_IEEE"]);
}

#[test]
fn scattered_uniforms_are_packed_into_one_group() {
    let body = "uniform float a, b, c, d; void main() { colour = vec4(a + b, c * d, a - d, 1); }";
    assert_eq!(groups(CAYMAN, body), Some(1));
    let unpacked = Settings { disabled: vec!["pack_uniforms".into()], ..Settings::default() };
    assert_eq!(code(&compile_with(CAYMAN, body, unpacked)).stats().alu_groups, Some(3));
    let given: Given = &[("a", &[1.0]), ("b", &[2.0]), ("c", &[3.0]), ("d", &[5.0])];
    assert_gives(body, given, [3.0, 15.0, -4.0, 1.0], &[]);
}

#[test]
fn modifiers_and_comparisons_are_folded() {
    let body = "in vec4 v; void main() {
        colour = vec4(-(abs(v.x) + v.y) * 0.5, v.z < 0.0 ? v.x : -v.y, float(v.x >= v.y), v.x - v.w * v.x); }";
    let words = ["ADD/2", "CNDGT ", "SETGE ", "MULADD_IEEE"];
    assert_gives(body, &[("v", &[-3.0, 1.0, 2.0, 0.25])], [-2.0, -1.0, 0.0, -2.25], &words);
}

#[test]
fn floats_become_integers_towards_zero() {
    let body = "in vec2 v; void main() { colour = vec4(int(v.x) * int(v.y), uint(v.x) % 2u, int(v.y) / 2, sign(v.y)); }";
    assert_gives(body, &[("v", &[3.75, -5.5])], [-15.0, 1.0, -2.0, -1.0], &["MULLO_INT"]);
}

#[test]
fn a_table_of_constants_is_fetched_and_its_index_may_have_negative_parts() {
    let body = "uniform ivec2 at; const float table[9] = float[](1., 2., 4., 8., 16., 32., 64., 128., 256.);
        void main() { colour = vec4(table[at.x * 3 + at.y]); }";
    assert_gives(body, &[("at", &[-1.0, 10.0])], [128.0; 4], &["VFETCH", "UINT24"]);
}

#[test]
fn constants_in_many_lines_of_many_blocks_are_all_locked() {
    let blocks: String = (0..5).map(|n| format!("uniform B{n} {{ vec4 b{n}[100]; }};")).collect();
    let body = format!(
        "{blocks} uniform vec4 plain; void main() {{
        colour = b0[0] * b1[99] + b2[40] * b3[70] + b4[17] * b0[64] + plain * b1[3]; }}"
    );
    for target in CHIPS {
        let unpacked = Settings { disabled: vec!["pack_uniforms".into()], ..Settings::default() };
        let assembly = code(&compile_with(target, &body, unpacked.clone())).assembly();
        assert!(assembly.to_string().contains("ALU_EXT"), "{assembly}");
        assert_agrees(target, &body, unpacked);
        assert_agrees(target, &body, Settings::default());
    }
}

#[test]
fn a_long_block_spans_clauses_and_cache_windows() {
    let body = "in vec4 v; uniform vec4 k[72]; void main() {
        vec4 x = v;
        for (int i = 0; i < 72; i++) x = max(x.yzwx * 0.75, k[i]) - k[i * 7 % 72].wxyz * 0.125;
        colour = x; }";
    CHIPS.into_iter().for_each(|target| assert_agrees(target, body, Settings::default()));
}

#[test]
fn every_form_of_texture_access_agrees_with_nir() {
    let accesses = [
        ("sampler1DArray", "texture(s, v.xy, 0.5)"),
        ("sampler2DArray", "textureOffset(s, v.xyz, ivec2(-2, 1))"),
        ("sampler3D", "textureProjLod(s, v + 1.0, 1.0)"),
        ("sampler2D", "textureGrad(s, v.xy, v.zw * 0.25, v.wz * 0.125) + dFdx(v) + dFdy(v.wzyx)"),
        ("sampler2D", "texelFetchOffset(s, ivec2(fract(v.xy) * 2.0), 0, ivec2(1, 0))"),
        ("sampler2DRect", "texture(s, v.xy * 3.0) + textureSize(s).xyxy"),
        ("samplerCube", "textureLod(s, v.xyz - 0.5, 1.0)"),
        ("samplerCube", "textureGrad(s, v.xyz - 0.5, v.zwx * 0.25, v.wzy * 0.125)"),
        ("sampler2DShadow", "vec4(textureLod(s, v.xyz, 1.0))"),
        ("sampler2DArrayShadow", "vec4(texture(s, v))"),
        ("sampler1DArrayShadow", "vec4(textureLod(s, v.xyz, 1.0), texture(s, v.xyz, 1.0), 0, 0)"),
        ("samplerBuffer", "texelFetch(s, int(fract(v.x) * 2.0)) + textureSize(s)"),
        ("sampler2DMS", "texelFetch(s, ivec2(fract(v.xy) * 2.0), 0)"),
    ];
    for (ty, access) in accesses {
        let body = format!("in vec4 v; uniform {ty} s; void main() {{ colour = {access}; }}");
        CHIPS.into_iter().for_each(|target| assert_agrees(target, &body, Settings::default()));
    }
}

#[test]
fn every_heuristic_gives_right_code() {
    for target in CHIPS {
        for heuristic in [
            Heuristic::Best,
            Heuristic::SourceOrder,
            Heuristic::CriticalPath,
            Heuristic::RegisterPressure,
        ] {
            assert_agrees(target, BRANCHY, Settings { heuristic, ..Settings::default() });
        }
    }
}

#[test]
fn every_optional_pass_can_be_left_out() {
    let passes =
        crate::EVERGREEN.passes().into_iter().skip_while(|pass| pass.name != "select_instructions");
    let mut optional: Vec<String> =
        passes.filter(|pass| pass.optional).map(|it| it.name.into()).collect();
    optional.sort();
    optional.dedup();
    for disabled in optional.iter().map(|name| vec![name.clone()]).chain([optional.clone()]) {
        assert_agrees(EVERGREEN, BRANCHY, Settings { disabled, ..Settings::default() });
    }
}

#[test]
fn a_low_register_limit_is_met_by_spilling() {
    for (target, body) in
        CHIPS.into_iter().flat_map(|target| [(target, BRANCHY), (target, CROWDED)])
    {
        let settings = Settings { register_limit: Some(3), ..Settings::default() };
        let stats = code(&compile_with(target, body, settings.clone())).stats();
        assert!(stats.gprs <= Some(3) && stats.spills > Some(0), "{stats:?}");
        assert_agrees(target, body, settings);
    }
}

#[test]
fn what_the_chip_lacks_is_an_error_at_its_line() {
    let samplers =
        "uniform sampler2D s[19]; in vec2 v;\nvoid main() { colour = texture(s[18], v); }";
    let compilation = try_compile(CAYMAN, samplers, Settings::default());
    let error = compilation.diagnostics.iter().find(|it| it.is_error()).expect("an error");
    assert!(error.message.contains("samplers") && error.span.is_some(), "{error:?}");
}

#[test]
fn interpolation_works_from_spilled_barycentrics() {
    let body = "in vec4 a, b, c; uniform sampler2D s; void main() {
        vec4 x = texture(s, a.xy), y = texture(s, x.zw), z = texture(s, y.xy + x.yx);
        vec4 w = texture(s, z.xy * y.zw) * x + y * z;
        colour = (w * b + x * y.wzyx + z) * c + a; }";
    let settings = Settings { register_limit: Some(3), ..Settings::default() };
    let compilation = compile_with(EVERGREEN, body, settings.clone());
    let spilled = compilation.records.iter().rfind(|it| it.info.name == "spill").expect("a spill");
    let listing = spilled.snapshot.listing().to_string();
    assert!(listing.lines().any(|line| line.contains("INTERP_") && !line.contains("@fully")));
    assert_agrees(EVERGREEN, body, settings);
}

#[test]
fn a_divisor_of_zero_does_not_take_its_sign_from_the_opposite_difference() {
    let body = "uniform vec2 u;
        void main() { colour = vec4(u.y - u.x, 1.0 / (u.x - u.y), 0, 1); }";
    assert_gives(body, &[("u", &[1.0, 1.0])], [0.0, f64::INFINITY, 0.0, 1.0], &[]);
}

#[test]
fn a_select_on_an_integer_takes_no_clamp() {
    let body = "uniform vec4 u; void main() {
        colour = vec4(clamp(float(u.x < u.y && u.z < u.w) * 1.7, 0.0, 1.0), 0, 0, 1); }";
    assert_gives(body, &[("u", &[1.0, 2.0, 3.0, 4.0])], [1.0, 0.0, 0.0, 1.0], &["CNDE_INT"]);
    for target in CHIPS {
        let assembly = code(&compile_plainly(target, body)).assembly().to_string();
        assert!(!assembly.contains("_INT_sat"), "{assembly}");
    }
}

#[test]
fn a_half_that_is_nan_unpacks_to_the_same_bits_when_folded() {
    let text = "#version 300 es\nprecision highp float; uniform highp uint k; out vec4 colour;
        uint bits(uint half16) { return floatBitsToUint(unpackHalf2x16(half16).x); }
        void main() { colour = vec4(bits(k) == bits(0xfffcu)); }";
    let compilation = clean(compile_alone(EVERGREEN, Stage::Fragment, text, Settings::default()));
    assert_eq!(colour(&compilation, &[("k", &[65532.0])]), [1.0; 4]);
}
