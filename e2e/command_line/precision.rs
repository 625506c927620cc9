//! The line that `tune` blames, on shaders with one planted loss of precision.

use crate::workspace::Workspace;

/// Each sets `v` from `uv`, which runs from 0 to 1, and goes wrong in fp16.
const PLANTED: [&str; 10] = [
    "v = fract(uv.x * 3001.0 + uv.y);",
    "v = 0.5 + 0.5 * sin(uv.y * 5000.0);",
    "v = (uv.x + 1500.0) - 1500.0;",
    "v = length(uv * 900.0) / 1300.0;",
    "v = uv.x * 0.003 * (uv.y * 0.003) * 300.0 * 300.0;",
    "v = mod(uv.x * 8000.0, 7.0) / 7.0;",
    "v = (sqrt(1.0 + uv.x * 0.004) - 1.0) * 500.0;",
    "v = (1.0 - cos(uv.y * 0.05)) * 800.0;",
    "v = log(exp(uv.x * 20.0 + 5.0)) / 25.0;",
    "v = fract(sin(dot(uv, vec2(12.9, 78.2))) * 437.5);",
];

/// Innocent lines stand before and after the planted one, which replaces `@`.
const STRAIGHT: &str = "varying vec2 uv;
void main() {
    float v, shade = 0.8 + 0.2 * sin(uv.x * 3.0);
    vec3 tint = normalize(vec3(uv, 1.0));
    @
    gl_FragColor = vec4(tint * v * shade, 1.0);
}";

/// The number of iterations depends on the pixel, and on a comparison that rounding can flip.
const LOOPING: &str = "varying vec2 place;
void main() {
    float v, sum = 0.0, weight = 0.5;
    for (int i = 0; i < 40; i++) {
        vec2 uv = place * (1.0 - 0.5 * weight);
        @
        sum += weight * v;
        weight *= 0.5;
        if (weight < 0.001 + 0.002 * place.x) break;
    }
    gl_FragColor = vec4(sqrt(abs(sum) + 0.1));
}";

fn blamed(text: &str) -> (Vec<u64>, String) {
    let workspace = Workspace::new();
    workspace.write("a.glsl", text);
    let json = workspace.json("tune a.glsl -t mali400 --size 48x36 --json");
    let loss = &json["fp16"]["loss"];
    let lines =
        loss["places"].as_array().expect(text).iter().map(|it| it["line"].as_u64().unwrap());
    (lines.collect(), loss["cause"].as_str().unwrap().to_owned())
}

#[test]
fn the_planted_line_is_blamed_first() {
    let mut wrong = Vec::new();
    for frame in [STRAIGHT, LOOPING] {
        let line = frame.lines().position(|it| it.contains('@')).unwrap() as u64 + 1;
        for planted in PLANTED {
            let (lines, cause) = blamed(&frame.replace('@', planted));
            if lines.first() != Some(&line) {
                wrong.push(format!("line {line}, {planted} blames {lines:?}: {cause}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_step_that_is_too_small_is_blamed_and_not_the_loop_before_it() {
    let text = "varying vec2 uv;
void main() {
    float t = 5.0;
    for (int i = 0; i < 40; i++) { float d = 0.5 * (6.0 + uv.x - t); t += d; if (d < 0.001) break; }
    float ahead = t + 0.001;
    gl_FragColor = vec4((ahead - t) * 700.0);
}";
    let (lines, cause) = blamed(text);
    assert!(lines[0] == 5 && cause.contains("0.001 is lost in the sum"), "{lines:?} {cause}");
}

#[test]
fn a_step_that_another_line_sets_is_named_there() {
    let workspace = Workspace::new();
    workspace.write(
        "a.glsl",
        "varying vec2 uv;
void main() {
    vec2 p = uv + 6.0, other = vec2(0.001);
    vec2 e = vec2(0.001, 0.0);
    gl_FragColor = vec4(((p + e.yx) - p) * 700.0, other);
}",
    );
    let text = workspace.output("tune a.glsl -t mali400 --size 8x8");
    assert!(text.contains("it is `vec2(0.001, 0.0)`, on line 4"), "{text}");
}
