use slotscope::targets::{EVERGREEN, MALI400, TARGETS};
use view::preview::Loss;

use super::*;
use crate::{InputFile, Target};

fn compiled(text: &str, target: Target) -> Compilation {
    let file = InputFile { name: "pasted".to_owned(), text: text.to_owned(), stage: None };
    let compilation = compile(Request::new(vec![file], target));
    assert!(compilation.succeeded(), "{:?}", compilation.diagnostics);
    compilation
}

fn with_preview<T>(text: &str, target: Target, side: u32, look: impl Fn(&Preview) -> T) -> T {
    let setup = Setup { size: Some([side; 2]), ..Setup::default() };
    look(&Preview::new(&compiled(text, target), &setup, &BTreeMap::new()).unwrap())
}

fn pixels(preview: &Preview, stride: u32, first_row: u32, rows: u32) -> Vec<[u8; 4]> {
    let strip = preview.strip(Band { stride, first_row, rows }).unwrap();
    strip.machine.as_chunks().0.to_vec()
}

const RAMP: &str = "varying vec2 uv; void main() { gl_FragColor = vec4(uv, 0.0, 0.5); }";

#[test]
fn a_lone_fragment_shader_fills_the_frame_on_every_target() {
    for target in TARGETS.all() {
        let drawn = with_preview(RAMP, target, 2, |preview| pixels(preview, 1, 0, 2));
        let wanted = [[64, 191, 0, 255], [191, 191, 0, 255], [64, 64, 0, 255], [191, 64, 0, 255]];
        assert_eq!(drawn, wanted, "{target:?}");
    }
}

#[test]
fn a_coarse_band_holds_pixels_of_the_whole_picture() {
    with_preview(RAMP, EVERGREEN, 8, |preview| {
        let whole = pixels(preview, 1, 0, 8);
        assert_eq!(pixels(preview, 3, 1, 9), [24, 27, 30, 48, 51, 54].map(|at| whole[at]));
        assert_eq!(pixels(preview, 3, 3, 1), [[0; 4]; 0]);
    });
}

#[test]
fn a_lit_program_is_drawn_on_a_sphere_that_faces_the_viewer() {
    let text = "[vertex shader]
attribute vec3 corner, vertexNormal; uniform mat4 transform; varying vec3 n;
void main() { n = vertexNormal; gl_Position = transform * vec4(corner, 1.0); }
[fragment shader]
varying vec3 n; void main() { gl_FragColor = vec4(gl_FrontFacing ? n : -n, 1.0); }";
    let drawn = with_preview(text, MALI400, 5, |preview| pixels(preview, 1, 0, 5));
    assert_eq!((drawn[0], drawn[12]), ([0; 4], [0, 0, 255, 255]));
    assert!(drawn[13][0].abs_diff(111) < 3, "{:?}", drawn[13]);
}

#[test]
fn discarded_pixels_are_clear_and_undefined_ones_are_counted() {
    let text = "void main() { vec4 c; if (gl_FragCoord.x < 1.0) discard; gl_FragColor = c; }";
    with_preview(text, EVERGREEN, 2, |preview| {
        let strip = preview.strip(Band { stride: 1, first_row: 0, rows: 1 }).unwrap();
        assert_eq!((&strip.machine[..4], strip.undefined), (&[0; 4][..], 1));
    });
}

#[test]
fn a_test_draws_its_own_picture_whatever_its_probes_say() {
    let text = "[require]\nSIZE 2 1\n[fragment shader]\nvoid main() { gl_FragColor = vec4(1.0); }
[test]\nclear color 0 0 1 0\nclear\ndraw rect 0 -1 1 2\nprobe all rgb 0 0 0";
    let drawn = with_preview(text, MALI400, 9, |preview| pixels(preview, 1, 0, 1));
    assert_eq!(drawn, [[0, 0, 255, 255], [255; 4]]);
}

/// At the pixel where `x` is 0.3125.
fn loss_in(body: &str) -> Option<Loss> {
    let text = format!("varying float x; void main() {{\n{body}\n}}");
    with_preview(&text, MALI400, 8, |preview| {
        preview.report([2, 0], preview.pixel_inputs([2, 0]).as_ref(), preview.compilation).loss
    })
}

#[test]
fn the_line_that_loses_the_precision_is_named_with_its_cause() {
    for (body, line, cause) in [
        (
            "float big = x * 9999.0;\nfloat part = fract(big);\ngl_FragColor = vec4(part);",
            3,
            "steps of 2",
        ),
        (
            "float far = x * 2000.0;\nfloat d = far * far;\ngl_FragColor = vec4(sqrt(d) / 999.0);",
            3,
            "ends at 65504",
        ),
        (
            "float s = x * 0.01;\ns *= s;\nfloat r = inversesqrt(s);\ngl_FragColor = vec4(r / 640.0);",
            3,
            "is 0 in fp16",
        ),
        // Line 2 is further off, but it is not chosen.
        (
            "float a = fract(x * 9999.0);\nfloat b = fract(x * 333.3);\ngl_FragColor = vec4(x < 0.5 ? b : a);",
            3,
            "steps of 0.0625",
        ),
    ] {
        let loss = loss_in(body).expect(body);
        assert!(loss.places[0].line == line && loss.cause.contains(cause), "{body}\n{loss:?}");
    }
    assert_eq!(loss_in("gl_FragColor = vec4(sqrt(x));"), None);
}
