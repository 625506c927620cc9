//! Small shaders, compiled and run.

use base::machine::{Environment, UniformWord};
use base::trace::Settings;
use driver::Compilation;

use super::{code, compile_cleanly, compile_with, output};

fn compiled(source: &str) -> Compilation {
    compile_cleanly(source, Settings::default())
}

/// A shader whose `body` sets `result` from the attributes `a` and `b`.
fn computing(declarations: &str, body: &str) -> String {
    format!(
        "#version 120\nattribute vec4 a, b; varying vec4 result; {declarations}\nvoid main() {{\n{body}\ngl_Position = vec4(1.0); }}"
    )
}

fn words(compilation: &Compilation) -> u32 {
    code(compilation).stats().words.unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close =
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance * b.abs().max(1.0));
    assert!(is_close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn the_position_is_divided_and_mapped_to_the_viewport() {
    let compilation = compiled("attribute vec4 p; void main() { gl_Position = p; }");
    insta::assert_snapshot!(code(&compilation).assembly());
    let code = code(&compilation);
    let memory = code.layout().upload(&Environment {
        viewport_scale: [50.0, 60.0, 0.5],
        viewport_offset: [51.0, 61.0, 0.5],
        ..Default::default()
    });
    let memory: Vec<_> = memory.iter().map(|lane| lane.map_or(f32::NAN, f32::from_bits)).collect();
    let words = super::super::isa::decode(code.dwords()).unwrap();
    let position = |clip| super::machine::simulate(&words, clip, &memory).unwrap()[0];
    assert_eq!(position([1.0, 2.0, 3.0, 4.0]), [63.5, 91.0, 0.875, 0.25].map(Some));
    assert_eq!(position([0.0; 4]), [51.0, 61.0, 0.5, 32768.0].map(Some));
}

#[test]
fn a_matrix_transform_keeps_the_multipliers_busy_to_the_last_word() {
    let source = "uniform mat4 m; attribute vec4 p, uv; varying vec4 v;
        void main() { gl_Position = m * p; v = uv; }";
    // Sixteen products, three slots for the reciprocal, six for the viewport, and a last addition.
    assert_eq!(words(&compiled(source)), 25u32.div_ceil(2) + 1);
}

#[test]
fn common_factors_are_multiplied_once() {
    let body = "result = vec4(a.x * b.x - a.y * b.x + b.y, a.z * b.z * b.w, b.z * -a.w * b.w, -a.x * b.w - b.w * a.w);";
    let compilation = compiled(&computing("", body));
    let given = [("a", &[2.0, 3.0, 5.0, 7.0][..]), ("b", &[11.0, 13.0, 17.0, 19.0])];
    assert_eq!(output(&compilation, "result", &given), [2.0, 1615.0, -2261.0, -171.0]);
    // One for each sum, three for the two triple products, and three for the viewport of a constant position.
    let gpir = compilation.records.iter().find(|it| it.info.name == "gp_legalize").unwrap();
    assert!(gpir.snapshot.listing().to_string().matches(": mul ").count() <= 2 + 3 + 3);
}

#[test]
fn functions_are_computed_by_their_groups() {
    let source =
        computing("", "result = vec4(1.0 / a.x, inversesqrt(a.y), exp2(-a.z), sqrt(log2(a.w)));");
    let run = |a: &[f64]| output(&compiled(&source), "result", &[("a", a)]);
    assert_eq!(run(&[4.0, 16.0, 3.0, 16.0]), [0.25, 0.25, 0.125, 2.0]);
    assert_eq!(run(&[-0.5, 0.25, -2.0, 1.0]), [-2.0, 2.0, 4.0, 0.0]);
}

#[test]
fn sine_and_cosine_are_accurate_over_several_turns() {
    let compilation = compiled(&computing("", "result = vec4(sin(a.xy), cos(a.xy));"));
    for step in 0..200 {
        let (x, y) = (f64::from(step) / 16.0, f64::from(-step) / 32.0);
        let expected = [libm::sin(x), libm::sin(y), libm::cos(x), libm::cos(y)];
        assert_close(&output(&compilation, "result", &[("a", &[x, y])]), &expected, 4e-6);
    }
}

#[test]
fn a_negation_survives_where_no_unit_can_make_it() {
    let body = "result = vec4(-(a.x < a.y ? a.z : a.w), -floor(a.z), a.x < a.y ? -b.x : b.y, -min(a.x, b.x));";
    let given = [("a", &[1.0, 2.0, 1.25, 0.5][..]), ("b", &[3.0, 4.0])];
    assert_eq!(
        output(&compiled(&computing("", body)), "result", &given),
        [-1.25, -1.0, -3.0, -1.0]
    );
}

#[test]
fn a_loop_swaps_its_variables_and_leaves_by_break_and_continue() {
    let body = "vec2 pair = a.xy; float sum = 0.0; int i;
        for (i = 0; i < n; i++) {
            pair = pair.yx;
            if (i == 1) continue;
            sum += pair.x;
            if (sum > b.x) break;
        }
        result = vec4(pair, sum, i);";
    let compilation = compiled(&computing("uniform int n;", body));
    let run = |n, limit| {
        output(&compilation, "result", &[("a", &[1.0, 10.0]), ("b", &[limit]), ("n", &[n])])
    };
    assert_eq!(run(0.0, 100.0), [1.0, 10.0, 0.0, 0.0]);
    assert_eq!(run(4.0, 100.0), [1.0, 10.0, 21.0, 4.0]);
    assert_eq!(run(9.0, 15.0), [10.0, 1.0, 20.0, 2.0]);
}

#[test]
fn a_variable_that_only_some_paths_write_is_legal() {
    let body = "float x; for (int i = 0; i < n; i++) { if (i > 0) x += 1.0; else x = a.x; } result = vec4(x);";
    let compilation = compiled(&computing("uniform int n;", body));
    assert_eq!(output(&compilation, "result", &[("a", &[5.0]), ("n", &[3.0])]), [7.0; 4]);
}

#[test]
fn a_local_array_is_written_and_read_by_index() {
    let body = "vec2 table[6];
        for (int i = 0; i < 6; i++) table[i] = a.xy * float(i);
        vec2 old = table[at.x];
        table[at.x] = b.xy;
        table[at.y].y += old.x;
        result = vec4(table[at.y], table[at.x + 1].x, table[2].y);";
    let compilation = compiled(&computing("uniform ivec2 at;", body));
    let run =
        |at| output(&compilation, "result", &[("a", &[1.0, 10.0]), ("b", &[7.0, 8.0]), ("at", at)]);
    assert_eq!(run(&[2.0, 2.0]), [7.0, 10.0, 3.0, 10.0]);
    assert_eq!(run(&[4.0, 1.0]), [1.0, 14.0, 5.0, 20.0]);
}

#[test]
fn an_index_below_zero_never_reaches_an_address_register() {
    let source = computing(
        "uniform vec4 table[4]; uniform int i;",
        "result = table[i + 2] - table[i + 1] + table[i + 3];",
    );
    let table: Vec<_> = (0..16).map(|index| f64::from(index * index)).collect();
    let found = output(&compiled(&source), "result", &[("table", &table), ("i", &[-1.0])]);
    assert_eq!(found, [80.0, 105.0, 132.0, 161.0]);
}

#[test]
fn four_bone_skinning_fits_and_computes_the_positions() {
    let source = "uniform vec4 bones[192]; uniform mat4 projection;
        attribute vec4 position, weights, joints; attribute vec3 normal; varying vec3 turned;
        void main() {
            vec4 x = vec4(0.0), y = x, z = x;
            for (int influence = 0; influence < 4; influence++) {
                int first = 3 * int(joints[influence]);
                x += bones[first] * weights[influence];
                y += bones[first + 1] * weights[influence];
                z += bones[first + 2] * weights[influence];
            }
            turned = vec3(dot(x.xyz, normal), dot(y.xyz, normal), dot(z.xyz, normal));
            gl_Position = projection * vec4(dot(x, position), dot(y, position), dot(z, position), 1.0);
        }";
    let compilation = compiled(source);
    assert!(words(&compilation) <= 80, "{} words", words(&compilation));

    let bones: Vec<_> = (0..768).map(|index| f64::from(index * 37 % 101) / 32.0 - 1.5).collect();
    let projection =
        [2.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.125, 1.0, 0.0, -1.0, 4.0];
    let (position, weights) = ([1.0, -2.0, 0.5, 1.0], [0.5, 0.25, 0.125, 0.125]);
    for joints in [[0.0, 1.0, 2.0, 3.0], [63.0, 0.0, 17.0, 17.0], [40.0, 62.0, 5.0, 63.0]] {
        let transformed = |row: usize, vector: [f64; 4]| -> f64 {
            let term = |bone: usize, lane: usize| {
                bones[12 * joints[bone] as usize + 4 * row + lane] * weights[bone] * vector[lane]
            };
            (0..16).map(|index| term(index / 4, index % 4)).sum()
        };
        let [x, y, z] = [0, 1, 2].map(|row| transformed(row, position));
        let given: [(_, &[f64]); _] = [
            ("bones", &bones),
            ("projection", &projection),
            ("position", &position),
            ("weights", &weights),
            ("joints", &joints),
            ("normal", &[0.0, 1.0, 0.0]),
        ];
        let clip = [2.0 * x + 1.0, 3.0 * y, z - 1.0, z / 8.0 + 4.0];
        assert_close(&output(&compilation, "gl_Position", &given), &clip, 1e-5);
        let turned = [0, 1, 2].map(|row| transformed(row, [0.0, 1.0, 0.0, 0.0]));
        assert_close(&output(&compilation, "turned", &given), &turned, 1e-5);
    }
}

#[test]
fn scalars_get_one_place_each_when_memory_is_nearly_full() {
    let mut body = "float x = table[int(a.x)].x;\n".to_owned();
    let pairs = || (0..8).flat_map(|i| (0..i).map(move |j| (i, j)));
    pairs().for_each(|(i, j)| body += &format!("x = max(x, min(k[{i}], k[{j}])) + 1.0;\n"));
    let source =
        computing("uniform vec4 table[300]; uniform float k[8];", &(body + "result = vec4(x);"));
    let compilation = compiled(&source);
    let mut scalars = code(&compilation).layout().uniforms[4 * 300..].to_vec();
    assert!(scalars.len() <= 4 * 4);
    scalars.retain(|&scalar| scalar != UniformWord::Unused);
    assert!(scalars.iter().enumerate().all(|(index, scalar)| !scalars[..index].contains(scalar)));
    let k = [3.0, 50.0, 7.0, 90.0, 1.0, 60.0, 2.0, 80.0_f64];
    let expected = pairs().fold(0.0, |x: f64, (i, j)| x.max(k[i].min(k[j])) + 1.0);
    assert_eq!(output(&compilation, "result", &[("a", &[299.0]), ("k", &k)]), [expected; 4]);
}

#[test]
fn a_shader_over_the_limit_keeps_its_listing_and_its_count() {
    let body = format!("float x = a.x;\n{}result = vec4(x);", "x = x * x + a.y;\n".repeat(300));
    let compilation = compile_with(&computing("", &body), Settings::default());
    assert_eq!((words(&compilation), code(&compilation).stats().word_limit), (600, Some(512)));
    assert!(code(&compilation).assembly().to_string().contains("\n599:"));
    let [error] = &compilation.diagnostics[..] else { panic!("{:?}", compilation.diagnostics) };
    assert_eq!(error.message, "the vertex shader takes 600 words, but the Mali-400 GP holds 512");
    assert!(error.span.is_some() && !compilation.succeeded());
}

#[test]
fn what_the_chip_lacks_is_an_error_at_its_source() {
    let many = "for (int i = 0; i < 13; i++) many[i] = a; result = b;";
    for (declarations, body, complaint) in [
        ("uniform sampler2D map;", "result = texture2DLod(map, a.xy, 0.0);", "no texture unit"),
        ("uniform vec4 table[305];", "result = table[int(a.x)];", "304 vec4s"),
        ("varying vec4 many[13];", many, "needs 15 varyings"),
    ] {
        let compilation = compile_with(&computing(declarations, body), Settings::default());
        let error = &compilation.diagnostics[0];
        assert!(error.message.contains(complaint) && error.span.is_some(), "{error:?}");
    }
}

#[test]
fn a_difference_stays_whole() {
    let fraction = compiled(&computing("", "result = vec4(a.x - floor(a.x) + a.y);"));
    assert_eq!(output(&fraction, "result", &[("a", &[4e6, 0.0625])]), [0.0625; 4]);
}
