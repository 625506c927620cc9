//! Wrong code that only unusual inputs show, and right code on which they must raise no alarm.

use driver::exec::invoke::{Assignment, Assignments};
use driver::{Compilation, InputFile, Request, Target};
use slotscope::targets::{CAYMAN, EVERGREEN, MALI400};

use super::{CHIPS, verdict};
use crate::{Verdict, check};

const DECLARATIONS: &str = "#version 130
uniform int i; uniform uint u; uniform float k, m; uniform vec4 list[40]; uniform int order[3];
uniform sampler2D s; in vec4 v; out vec4 o;";

/// Uniforms are laid out by their use, and the two programs must agree on that.
const USE_ALL: &str = "o = list[0] + vec4(i + order[0], u, k, m) + texture(s, v.xy);";

/// Checks the code of the `suspect` against the source of the `right` body.
fn verdict_on(right: &str, suspect: &str, target: Target) -> Verdict {
    let compile = |body: &str| {
        let text = format!("{DECLARATIONS} void main() {{ {USE_ALL} {body} }}");
        let mut request =
            Request::new(vec![InputFile { name: "a.frag".into(), text, stage: None }], target);
        request.settings.record = true;
        let compilation = driver::compile(&request);
        assert!(compilation.succeeded(), "{body}: {:?}", compilation.diagnostics);
        compilation
    };
    verdict(&with_code_of(compile(right), compile(suspect)), target)
}

fn with_code_of(mut right: Compilation, mut suspect: Compilation) -> Compilation {
    // Blame looks up the origins of the suspect's words, so there must be as many.
    let last = suspect.origins.synthetic().id();
    while right.origins.synthetic().id() < last {}
    right.stages = suspect.stages;
    right
}

fn assert_told_apart(targets: &[Target], pairs: &[(&str, &str)]) {
    for &target in targets {
        for (right, wrong) in pairs {
            let [sound, broken] = [right, wrong].map(|suspect| verdict_on(right, suspect, target));
            assert!(matches!(sound, Verdict::Agree { .. }), "{target:?}: {right}: {sound:?}");
            assert!(matches!(broken, Verdict::Mismatch(_)), "{target:?}: {wrong}: {broken:?}");
        }
    }
}

#[test]
fn rare_values_of_every_kind_are_reached() {
    let pairs = [
        ("o = vec4(max(k, -300.0));", "o = vec4(k);"),
        ("o = vec4(k * 2.0 >= m);", "o = vec4(k * 2.0 > m);"),
        ("o = vec4(i < 700);", "o = vec4(i < 701);"),
        ("o = list[i];", "o = list[i == 37 ? 36 : i];"),
        ("o = gl_FragCoord / 1024.0;", "o = mod(gl_FragCoord, 1024.0) / 1024.0;"),
        ("if (texture(s, v.xy).rgb == vec3(0, 1, 0.5)) discard; o = v;", "o = v;"),
        (
            "o = vec4(clamp(floor(k / 200.0), 1.0, 3.0));",
            "o = vec4(clamp(floor(k / 200.0), 1.0, 2.0));",
        ),
    ];
    assert_told_apart(&CHIPS, &pairs);
    assert_told_apart(&[EVERGREEN, CAYMAN], &[("o = vec4(u >> 28);", "o = vec4(u >> 28 & 7u);")]);
}

#[test]
fn a_condition_that_only_the_suspect_has_is_reached() {
    assert_told_apart(
        &CHIPS,
        &[("o = v;", "o = k == 123.0 ? -v : v;"), ("o = v;", "o = i == 777 ? -v : v;")],
    );
}

#[test]
fn half_precision_excuses_neither_an_integer_nor_a_small_error() {
    let pairs = [
        ("o = vec4(i / 100);", "o = vec4(floor((float(i) + 1.5) * 0.01));"),
        ("o = fract(v * 900.0 + k);", "o = fract(v * 900.0 + k * 1.002);"),
        ("o = v * 0.5;", "o = v * 0.5005;"),
    ];
    assert_told_apart(&[MALI400], &pairs);
}

#[test]
fn what_glsl_leaves_undefined_raises_no_alarm() {
    let bodies = [
        "o = vec4(smoothstep(k, m, v.x));",
        "o = list[order[i]];",
        "o = vec4(clamp(k / floor(m), 0.0, 1.0));",
    ];
    for target in CHIPS {
        for body in bodies {
            let verdict = verdict_on(body, body, target);
            assert!(matches!(verdict, Verdict::Agree { .. }), "{target:?}: {body}: {verdict:?}");
        }
    }
}

#[test]
fn one_scalar_that_is_never_defined_is_named_and_spoils_the_agreement() {
    let body = "o = vec4(v.xy, sqrt(-1.0 - abs(k)), v.w);";
    let Verdict::Inconclusive { reason, .. } = verdict_on(body, body, EVERGREEN) else { panic!() };
    assert!(reason.starts_with("no input pinned down o.z:"), "{reason}");
}

#[test]
fn a_long_loop_is_not_called_endless() {
    let body = "o = v; for (int n = 0; n < 60000; n++) o = o.yzwx;";
    assert!(matches!(verdict_on(body, body, CAYMAN), Verdict::Agree { .. }));
}

#[test]
fn several_rare_conditions_are_reached_together() {
    let guarded = |value| {
        format!(
            "o = v; if (k > 400.0) {{ if (m == 1.0 && mod(float(i), 2.0) > 0.0) o.x += {value}; }}
             if (v.x < 0.1 && v.y > 0.9 && v.z > 0.5) o *= 2.0;"
        )
    };
    for wrong in ["0.25", "v.w < -1.5 ? 0.25 : 0.5", "v.y > 7.0 ? 0.25 : 0.5"] {
        assert_told_apart(&CHIPS, &[(&guarded("0.5"), &guarded(wrong))]);
    }
}

#[test]
fn a_hash_that_moves_a_sample_raises_no_alarm() {
    let body = "vec2 r = fract(sin(mod(dot(v.xy + k, vec2(12.9898, 78.233)), 3.14)) * vec2(43758.5, 28001.8));
        o = texture(s, v.zw + m * 0.02 * r);";
    for target in CHIPS {
        assert!(matches!(verdict_on(body, body, target), Verdict::Agree { .. }), "{target:?}");
    }
}

fn assert_agrees_in_fp16(text: &str, values: &[(&str, f64)]) {
    let file = InputFile { name: "a.frag".into(), text: text.into(), stage: None };
    let mut request = Request::new(vec![file], MALI400);
    request.settings.record = true;
    let set = |&(name, value): &(&str, f64)| Assignment { name: name.into(), values: vec![value] };
    let values = Vec::from_iter(values.iter().map(set));
    let verdicts = check(&driver::compile(&request), MALI400, Assignments(&values));
    assert!(matches!(verdicts[..], [(_, Verdict::Agree { .. })]), "{verdicts:?}");
}

#[test]
fn a_quotient_of_sines_that_underflow_raises_no_alarm() {
    let text = "uniform float a, b; void main() {
        float w = 0.0;
        for (float i = 0.0; i < 24.0; i++) w += sin(a * (1.0 + i / 1024.0)) * b;
        gl_FragColor = vec4(w / abs(w)); }";
    // Each product is just under the smallest normal fp16, so the chip computes 0 / 0.
    assert_agrees_in_fp16(text, &[("a", 1.0 / 1024.0), ("b", 0.06)]);
}

#[test]
fn a_projection_that_is_finer_than_fp16_raises_no_alarm() {
    let text = "uniform float a, b, c; uniform sampler2D s;
        void main() { gl_FragColor = texture2DProj(s, vec3(a * b, 0.0, c)); }";
    // The product rounds to 6148. Its third has a fraction, which neither 2049 nor an fp16 has.
    assert_agrees_in_fp16(text, &[("a", 683.0), ("b", 9.0), ("c", 3.0)]);
}

#[test]
fn textures_have_edges_between_equal_texels() {
    let blend = |share| {
        format!(
            "vec4 a = texture(s, v.xy), b = texture(s, v.xy + 0.0625), c = texture(s, v.xy - 0.0625);
             o = a == b && a != c ? mix(a, c, {share}) : a;"
        )
    };
    assert_told_apart(&CHIPS, &[(&blend("0.5"), &blend("0.25"))]);
}

#[test]
fn varyings_take_values_that_the_vertex_shader_does_not_give() {
    let vertex = "attribute vec4 p; varying float light, one;
        void main() { gl_Position = p; light = abs(p.x); one = 1.0; }";
    let compile = |colour: &str, target| {
        let fragment =
            format!("varying float light, one; void main() {{ gl_FragColor = vec4({colour}); }}");
        let file = |(name, text): (&str, &str)| InputFile {
            name: name.into(),
            text: text.into(),
            stage: None,
        };
        let mut request =
            Request::new([("a.vert", vertex), ("a.frag", &fragment)].map(file).into(), target);
        request.settings.record = true;
        driver::compile(&request)
    };
    for target in CHIPS {
        let compilation = compile("light * one", target);
        let verdict = |it: &_| check(it, target, Assignments::default()).swap_remove(1).1;
        assert!(matches!(verdict(&compilation), Verdict::Agree { .. }), "{target:?}");
        let compilation = with_code_of(compilation, compile("abs(light) * one", target));
        assert!(matches!(verdict(&compilation), Verdict::Mismatch(_)), "{target:?}");
    }
}

#[test]
fn a_constant_index_that_fp16_cannot_hold_is_told_from_its_neighbour() {
    let compile = |index: u32| {
        let text = format!(
            "#version 140\nuniform Block {{ vec4 rows[3000]; }}; out vec4 o;
            void main() {{ o = rows[{index}]; }}"
        );
        let file = InputFile { name: "a.frag".into(), text, stage: None };
        let mut request = Request::new(vec![file], MALI400);
        request.settings.record = true;
        driver::compile(&request)
    };
    let [sound, broken] =
        [2049, 2048].map(|index| verdict(&with_code_of(compile(2049), compile(index)), MALI400));
    assert!(matches!(sound, Verdict::Agree { .. }), "{sound:?}");
    assert!(matches!(broken, Verdict::Mismatch(_)), "{broken:?}");
}

fn for_the_gp(value: &str) -> Compilation {
    let text = format!(
        "attribute vec4 a; varying float v; void main() {{ gl_Position = a; v = {value}; }}"
    );
    let mut request =
        Request::new(vec![InputFile { name: "a.vert".into(), text, stage: None }], MALI400);
    request.settings.record = true;
    driver::compile(&request)
}

fn verdict_on_the_gp(value: &str) -> Verdict {
    check(&for_the_gp(value), MALI400, Assignments::default()).swap_remove(0).1
}

#[test]
fn a_subnormal_that_the_gp_keeps_raises_no_alarm() {
    // The power is subnormal on every input.
    let verdict = verdict_on_the_gp("sign(exp2(fract(a.x) - 132.0))");
    assert!(matches!(verdict, Verdict::Inconclusive { .. }), "{verdict:?}");
}

#[test]
fn a_tie_with_an_inexact_value_raises_no_alarm() {
    // Steering finds an input that equals the result of the chip, or of the source, to the last bit.
    for value in [
        "float(a.x == sin(a.y) - sin(a.y + 0.001))",
        "float(bool(a.x - cos(a.y)))",
        "float(abs(a.x - cos(a.y)) > 0.0)",
        "float(a.x != tan(0.001 / a.z))",
        "sign(a.x - sqrt(7.0 * a.y))",
    ] {
        let verdict = verdict_on_the_gp(value);
        assert!(matches!(verdict, Verdict::Agree { .. }), "{value}: {verdict:?}");
    }
}

#[test]
fn a_tie_in_half_precision_raises_no_alarm() {
    // The first constant is folded in fp32, though fp16 would lose its square.
    for body in [
        "o = vec4(v.x == pow(0.001, 2.0) / 0.001);",
        "float e = sin(exp2(atan(v.y, v.w))); o = vec4(v.x <= e && v.x >= e);",
    ] {
        let verdict = verdict_on(body, body, MALI400);
        assert!(matches!(verdict, Verdict::Agree { .. }), "{body}: {verdict:?}");
    }
}

#[test]
fn a_wrong_result_at_an_exact_tie_is_found() {
    let [strict, loose] =
        ["<", "<="].map(|it| for_the_gp(&format!("float(a.x {it} a.y) + sin(a.z)")));
    let (_, verdict) =
        check(&with_code_of(strict, loose), MALI400, Assignments::default()).swap_remove(0);
    assert!(matches!(verdict, Verdict::Mismatch(_)), "{verdict:?}");
}
