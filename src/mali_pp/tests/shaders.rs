//! Small shaders with known results, each for one thing that the back end does.

use backend::Backend;
use base::machine::NumberModel;
use base::trace::{Level, Settings};

use super::super::PixelProcessor;
use super::{Given, code, compile_cleanly, compile_with, shade};

const DECLARATIONS: &str = "#version 120
    varying vec4 a, b; uniform vec4 u, table[6]; uniform float p, q; uniform int i, j;
    uniform sampler2D image; uniform samplerCube sky;\n";

const GIVEN: Given = &[
    ("a", &[1.0, 2.0, 3.0, 4.0]),
    ("b", &[0.5, -1.5, 2.0, -0.25]),
    ("u", &[8.0, 4.0, -2.0, 1.0]),
    ("p", &[3.0]),
    ("q", &[0.5]),
    ("i", &[2.0]),
    ("j", &[5.0]),
    ("table", &[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 5.0, 6.0, 7.0, 8.0]),
];

fn source(body: &str) -> String {
    format!("{DECLARATIONS}void main() {{\n{body}\n}}")
}

/// Checks the result after every ppir pass, and without each optional pass. Returns the assembly.
#[track_caller]
fn assert_shades(body: &str, expected: Option<&[f64]>) -> String {
    let compilation = compile_cleanly(&source(body), Settings::default());
    for record in compilation.records.iter().filter(|it| it.snapshot.level() == Level::Lowered) {
        let result = shade(record.snapshot.executor(NumberModel::F16), GIVEN);
        assert_eq!(result.as_deref(), expected, "after {}", record.info.name);
    }
    let optional = PixelProcessor.passes().into_iter().filter(|pass| pass.optional);
    for name in optional.map(|pass| pass.name).chain(["branches_to_selects", "nothing"]) {
        let settings = Settings { disabled: vec![name.to_owned()], ..Settings::default() };
        let result = shade(code(&compile_cleanly(&source(body), settings)).executor(), GIVEN);
        assert_eq!(result.as_deref(), expected, "without {name}");
    }
    code(&compilation).assembly().to_string()
}

#[track_caller]
fn assert_color(body: &str, expected: [f64; 4]) -> String {
    assert_shades(body, Some(&expected))
}

/// For results that come from the built-in textures: NIR says what they are.
#[track_caller]
fn assert_matches_nir(body: &str) -> String {
    let compilation = compile_cleanly(&source(body), Settings::default());
    let nir = compilation.records.iter().rfind(|it| it.snapshot.level() == Level::Nir).unwrap();
    let expected = shade(nir.snapshot.executor(NumberModel::F16), GIVEN).unwrap();
    let found = shade(code(&compilation).executor(), GIVEN).unwrap();
    let is_close = expected.iter().zip(&found).all(|(a, b)| (a - b).abs() < 2e-3);
    assert!(is_close && found.len() == 4, "{found:?}, not {expected:?}");
    code(&compilation).assembly().to_string()
}

fn words(assembly: &str) -> usize {
    assembly.lines().count()
}

#[test]
fn three_stages_chain_in_one_word() {
    let assembly = assert_color("gl_FragColor = (a * u + 1.0) * a.y;", [18.0, 18.0, -10.0, 10.0]);
    assert_eq!(words(&assembly), 1, "{assembly}");
    assert!(assembly.contains("^v0") && assembly.contains("mul.s2"), "{assembly}");
}

#[test]
fn uniforms_that_are_used_together_share_a_load() {
    let assembly = assert_color("gl_FragColor = vec4(p, q, u.z, 1.0) * p;", [9.0, 1.5, -6.0, 3.0]);
    assert_eq!(words(&assembly), 1, "{assembly}");
    assert_color("gl_FragColor = u * table[2] + vec4(p, q, i, j);", [43.0, 24.5, -12.0, 13.0]);
}

#[test]
fn scaling_and_clamping_are_free() {
    let assembly =
        assert_color("gl_FragColor = clamp(a * u * 0.125, 0.0, 1.0);", [1.0, 1.0, 0.0, 0.5]);
    assert!(assembly.contains("mul.sat.v0") && assembly.contains("<<5"), "{assembly}");
    assert!(!assembly.contains("const"), "{assembly}");
    assert_color(
        "vec4 t = a * -4.0; gl_FragColor = t * abs(t) + t * b;",
        [-18.0, -52.0, -168.0, -252.0],
    );
}

#[test]
fn a_modifier_stays_off_a_value_that_has_other_readers() {
    assert_color("vec4 t = a * b; gl_FragColor = clamp(t, 0.0, 1.0) - t;", [0.0, 3.0, -5.0, 1.0]);
    assert_color("vec2 t = a.xy * b.xy; gl_FragColor = vec4(-t, t);", [-0.5, 3.0, 0.5, -3.0]);
    assert_color("gl_FragColor = vec4(ivec4(b * 1.5)) + max(-b, 0.0);", [0.0, -0.5, 3.0, 0.25]);
}

#[test]
fn results_go_straight_to_their_lanes() {
    let assembly = assert_color(
        "gl_FragColor = vec4(vec3(dot(a.xyz, u.xyz)), a.w * a.y);",
        [10.0, 10.0, 10.0, 8.0],
    );
    assert_eq!(words(&assembly), 1, "{assembly}");
    assert!(!assembly.contains("mov"), "{assembly}");
}

#[test]
fn narrow_operations_on_the_same_values_merge() {
    let body = "gl_FragColor = vec4((a.x + 1.0) * p, (a.w + 2.0) * q, (a.yz + 3.0) * u.xy);";
    let assembly = assert_color(body, [6.0, 3.0, 40.0, 24.0]);
    assert_eq!(
        (assembly.matches("add").count(), assembly.matches("mul").count()),
        (1, 1),
        "{assembly}"
    );
}

#[test]
fn selects_make_their_own_comparisons() {
    let assembly = assert_color("gl_FragColor = a.x < p ? a.wzyx : -a;", [4.0, 3.0, 2.0, 1.0]);
    assert_eq!(words(&assembly), 1, "{assembly}");
    assert_color("gl_FragColor = mix(u, b, vec4(lessThan(a, vec4(2.5))));", [0.5, -1.5, -2.0, 1.0]);
}

#[test]
fn a_discard_is_one_branch_with_the_right_sense() {
    let kept = assert_color("if (a.y < a.x) discard; gl_FragColor = a;", [1.0, 2.0, 3.0, 4.0]);
    assert!(kept.lines().next().unwrap().contains("branch.gt"), "{kept}");
    assert_shades("if (a.x < a.y) discard; gl_FragColor = a;", None);
    assert_shades("if (-b.y >= abs(b.x)) discard; gl_FragColor = a;", None);
    assert_shades("discard;", None);
}

#[test]
fn loops_keep_values_that_swap_and_that_outlive_them() {
    let body = "vec2 x = a.xy, y = a.zw, old = vec2(0.0);
        for (int n = 0; n < j; n++) { if (n == i) continue; old = x; x = y.yx + 1.0; y = old; }
        gl_FragColor = vec4(x - old, y);";
    assert_color(body, [-2.0, -2.0, 5.0, 6.0]);
}

#[test]
fn arrays_are_indexed_in_memory() {
    let assembly =
        assert_color("gl_FragColor = table[i] - table[i - 1].yzwx;", [4.0, 5.0, 6.0, 7.0]);
    assert!(assembly.contains("load.u 0+$"), "{assembly}");
    let body = "vec4 local[40]; for (int n = 0; n <= j; n++) local[n] = a * float(n);
        local[i].yw = b.xz; gl_FragColor = local[j - 3] + local[j];";
    let assembly = assert_color(body, [7.0, 10.5, 21.0, 22.0]);
    assert!(assembly.contains("store.t -40+$"), "{assembly}");
}

#[test]
fn depth_has_a_register_of_its_own() {
    assert_shades(
        "gl_FragColor = a * b; gl_FragDepth = a.w * 0.125;",
        Some(&[0.5, -3.0, 6.0, -1.0, 0.5]),
    );
}

#[test]
fn coordinates_come_straight_from_varyings() {
    for (fetch, load) in [
        ("texture2D(image, b.xy)", "load.v ^discard.xy 0.xy"),
        ("texture2DProj(image, a.xyz)", "load.perspective.z.v ^discard.xyz 0"),
        ("texture2DProj(image, a)", "load.perspective.w.v ^discard 0"),
        ("textureCube(sky, b.xyz)", "cube(0), texld.cube"),
    ] {
        let assembly = assert_matches_nir(&format!("gl_FragColor = {fetch} * q;"));
        assert!(words(&assembly) == 1 && assembly.contains(load), "{assembly}");
    }
}

#[test]
fn either_half_of_a_varying_is_a_coordinate() {
    let assembly =
        assert_matches_nir("gl_FragColor = texture2D(image, b.xy) * texture2D(image, b.zw);");
    assert!(words(&assembly) == 2 && assembly.contains("^discard.xy 0.zw"), "{assembly}");
}

#[test]
fn computed_coordinates_and_levels_come_from_registers() {
    assert_matches_nir(
        "gl_FragColor = texture2D(image, b.yx * b.w, p) + texture2D(image, vec2(q));",
    );
    assert_matches_nir(
        "gl_FragColor = texture2DProj(image, vec3(b.xw, a.y)) - textureCube(sky, -b.zyx);",
    );
    assert_matches_nir(
        "vec4 t = texture2D(image, b.xy); gl_FragColor = texture2D(image, floor(t.zy * 8.0) / 8.0) * t;",
    );
}

#[test]
fn derivatives_look_across_the_quad() {
    let body =
        "vec2 at = gl_FragCoord.xy * vec2(2.0, 3.0); gl_FragColor = vec4(dFdx(at), dFdy(at));";
    assert_color(body, [2.0, 0.0, 0.0, 3.0]);
}

#[test]
fn a_discard_waits_for_the_fetches_before_it() {
    let body =
        "vec4 t = texture2D(image, sin(b.xy * b.zw)); if (p > 9.0) discard; gl_FragColor = t;";
    let assembly =
        code(&compile_cleanly(&source(body), Settings::default())).assembly().to_string();
    assert!(assembly.find("texld").unwrap() < assembly.find("branch").unwrap(), "{assembly}");
}

#[test]
fn a_shader_that_writes_nothing_still_stops() {
    assert_eq!(assert_shades("", Some(&[])), ", stop\n");
}

#[test]
fn what_the_chip_lacks_is_named_at_its_line() {
    for (declaration, statement, lack) in [
        (
            "uniform sampler2DArray s;",
            "gl_FragColor.xyz = vec3(textureSize(s, 0));",
            "array textures",
        ),
        ("uniform sampler2D s;", "gl_FragColor = texelFetch(s, ivec2(1), 0);", "texelFetch"),
        ("flat in vec4 v;", "gl_FragColor = v;", "flat varyings"),
    ] {
        let source = format!("#version 130\n{declaration} void main() {{\n{statement}\n}}");
        let compilation = compile_with(&source, Settings::default());
        let error = compilation.diagnostics.iter().find(|it| it.is_error()).unwrap();
        assert!(
            error.message.contains(lack) && error.help.is_some() && error.span.is_some(),
            "{error:?}"
        );
    }
}

#[test]
fn a_shader_over_a_limit_keeps_its_code() {
    let sum: String = (0..13).map(|index| format!(" + v[{index}]")).collect();
    let source = format!("varying vec4 v[13]; void main() {{ gl_FragColor = vec4(0.5){sum}; }}");
    let compilation = compile_with(&source, Settings::default());
    let messages: Vec<_> = compilation.diagnostics.iter().map(|it| &it.message).collect();
    assert_eq!(
        messages,
        ["the shader needs 13 slots of varyings; the Mali-400 pixel processor has 12"]
    );
    assert_eq!(code(&compilation).stats().words, Some(13));
}

/// The shader's length in words, with or without a pass.
fn length(body: &str, disabled: &[&str]) -> usize {
    let disabled = disabled.iter().map(|&name| name.to_owned()).collect();
    let compilation = compile_cleanly(&source(body), Settings { disabled, ..Settings::default() });
    words(&code(&compilation).assembly().to_string())
}

#[test]
fn dot_products_across_vectors_become_one_sum_of_vectors() {
    let body = "vec4 c = a * b;
        gl_FragColor = vec4(dot(u.xyz, vec3(a.x, b.x, c.x)), dot(u.xyz, vec3(a.y, b.y, c.y)),
            dot(u.xyz, vec3(a.z, b.z, c.z)), dot(u.xyz, vec3(a.w, b.w, c.w)));";
    assert_color(body, [9.0, 16.0, 20.0, 33.0]);
    assert!(length(body, &[]) < length(body, &["transpose_sums"]));
}

#[test]
fn lanes_that_several_vectors_have_in_common_are_computed_once() {
    let tap = |x, y| format!("fract((a.xy + vec2({x}.0, {y}.0) * b.xy) * q)");
    let taps = [0, 1, 2].map(|x| [0, 1, 2].map(|y| tap(x, y)).join(" + "));
    let body = format!("gl_FragColor = ({}).xyxy;", taps.join(" + "));
    assert_color(&body, [3.75, 2.25, 3.75, 2.25]);
    assert!(length(&body, &[]) < length(&body, &["split_lanes"]));
}

/// From left to right, 2048 would swallow each 1 in fp16.
#[test]
fn transposed_dot_products_add_their_terms_in_the_same_order() {
    let body =
        "vec4 big = a * 2048.0, none = a * (p - 3.0), one = a * (q + q), also = a * (p - 2.0);
        vec4 w = u / u;
        gl_FragColor = vec2(dot(w, vec4(big.x, none.x, one.x, also.x)),
            dot(w, vec4(big.y, none.y, one.y, also.y))).xyxy;";
    assert_color(body, [2050.0, 4100.0, 2050.0, 4100.0]);
}

#[test]
fn a_constant_index_into_a_block_is_exact_beyond_2048() {
    let source = "#version 140
        layout(std140) uniform Block { vec4 rows[3000]; }; out vec4 color;
        void main() { color = rows[2049]; }";
    let compilation = compile_cleanly(source, Settings::default());
    assert!(compilation.diagnostics.is_empty(), "{:?}", compilation.diagnostics);
    let given: Given = &[("rows[2048]", &[1.0; 4]), ("rows[2049]", &[2.0; 4])];
    assert_eq!(shade(code(&compilation).executor(), given), Some(vec![2.0; 4]));
}

#[test]
fn computing_cheap_values_again_saves_spills() {
    // All thirty sums are read both before and after their maximum is known.
    let terms = || (1..=30).map(|k| format!("(a.x + {k}.0)"));
    let top = terms().reduce(|all, term| format!("max({all}, {term})")).unwrap();
    let total = terms().map(|term| format!("min(top, {term})")).collect::<Vec<_>>().join(" + ");
    let body = format!("float top = {top}; gl_FragColor = vec4({total}, top, 0.0, 1.0);");
    assert_color(&body, [495.0, 31.0, 0.0, 1.0]);
    let spills = |disabled: &str| {
        let settings = Settings { disabled: vec![disabled.to_owned()], ..Settings::default() };
        code(&compile_cleanly(&source(&body), settings)).stats().spills
    };
    assert_eq!([spills("nothing"), spills("rematerialize")], [Some(1), Some(3)]);
}
