//! Text that compiles as it comes from Shadertoy, libretro or a WebGL page.

use crate::workspace::{TARGETS, Workspace, assert_contains};

const SHADERTOY: &str = "\
float total;
void mainImage(out vec4 colour, in vec2 at) {
    for (float i; i < 3.0; i++) total += iTime;
    colour += vec4(at / iResolution.xy, total, 0.0);
}
";

const LIBRETRO: &str = r#"#pragma parameter GAIN "The picture's gain" 0.25 0.0 1.0 0.05
#if defined(VERTEX)
attribute vec4 VertexCoord;
varying mediump float level;
void main() { gl_Position = VertexCoord; level = VertexCoord.w * 2.0; }
#elif defined(FRAGMENT)
precision mediump float;
varying float level;
#ifdef PARAMETER_UNIFORM
uniform float GAIN;
#else
#define GAIN 9.0
#endif
void main() { gl_FragColor = vec4(level * GAIN); }
#endif
"#;

fn holding(text: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("pasted.glsl", text);
    workspace
}

#[test]
fn a_shadertoy_shader_gets_its_uniforms_and_starts_its_variables_at_zero() {
    let workspace = holding(SHADERTOY);
    for target in TARGETS {
        let values = "--set iResolution=2,4,1 --set iTime=0.25";
        let output = workspace.output(&format!("run pasted.glsl -t {target} {values}"));
        assert_eq!(output, "fragColor = 0.25 0.125 0.75 1\n", "{target}");
    }
}

#[test]
fn a_shadertoy_shader_may_declare_the_uniforms_itself() {
    let text = "uniform float gain, iTime; uniform samplerCube iChannel0; vec4 fragColor;
        void mainImage(out vec4 c, vec2 p) { c = vec4(iTime) + 0.0 * texture(iChannel0, p.xyy); }";
    let output = holding(text).output("run pasted.glsl -t nir --set iTime=0.5");
    assert_contains(&output, "= 0.5 0.5 0.5 1\n");
}

#[test]
fn a_shadertoy_channel_is_a_cube_map_if_it_is_read_as_one() {
    let text =
        "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel1, texture(iChannel0, p).xyz); }";
    let nir = holding(text).output("compile pasted.glsl -t nir");
    assert_contains(&nir, "sampler2D iChannel0");
    assert_contains(&nir, "samplerCube iChannel1");
}

#[test]
fn errors_keep_their_true_lines() {
    for (text, place) in [
        (SHADERTOY.replace("iResolution", "iSize"), "pasted.glsl:4:25"),
        (SHADERTOY.replace("in vec2 at", "in vec2 at, int extra"), "pasted.glsl:2:6"),
        (LIBRETRO.replace("level * GAIN", "lever * GAIN"), "pasted.glsl:14:35"),
    ] {
        assert_contains(&holding(&text).run("compile pasted.glsl -t nir").expect(1).stderr, place);
    }
}

#[test]
fn a_libretro_file_is_both_stages_with_its_parameters_at_their_defaults() {
    let run = |text: &str, options: &str| {
        holding(text).output(&format!("run pasted.glsl -t mali400 -s fs {options}"))
    };
    assert_eq!(run(LIBRETRO, ""), "gl_FragColor = 0.5 0.5 0.5 0.5\n");
    assert_eq!(run(LIBRETRO, "--set GAIN=0.5"), "gl_FragColor = 1 1 1 1\n");
    let versioned = LIBRETRO.replace("#if defined(V", "#version 130\n#if defined(V");
    assert_eq!(run(&versioned, ""), "gl_FragColor = 0.5 0.5 0.5 0.5\n");
    let with_else = LIBRETRO.replace("#elif defined(FRAGMENT)", "#else");
    assert_eq!(run(&with_else, ""), "gl_FragColor = 0.5 0.5 0.5 0.5\n");
}

#[test]
fn a_libretro_file_without_a_version_gets_one_in_which_it_links() {
    let desktop = LIBRETRO.replace("level * GAIN", "level * GAIN * (7 % 5)");
    let output = holding(&desktop).output("run pasted.glsl -t nir -s fs");
    assert_eq!(output, "gl_FragColor = 1 1 1 1\n");
}

#[test]
fn a_macro_on_the_command_line_picks_one_stage_of_a_libretro_file() {
    let output =
        holding(LIBRETRO).output("run pasted.glsl -t nir -D FRAGMENT --as webgl --set level=1");
    assert_eq!(output, "gl_FragColor = 9 9 9 9\n");
}

#[test]
fn a_lone_stage_is_known_by_its_words() {
    for (text, output) in [
        (
            "// gl_FragColor\nattribute highp vec4 p; void main() { gl_Position = p; }",
            "gl_Position",
        ),
        ("precision lowp float; void main() { gl_FragColor = vec4(1); }", "gl_FragColor"),
        ("precision lowp float; out vec4 colour; void main() { colour = vec4(1); }", "colour"),
    ] {
        assert!(holding(text).output("run pasted.glsl -t mali400").starts_with(output), "{text}");
    }
    let run = holding("void main() {}").run("compile pasted.glsl -t nir").expect(1);
    assert_contains(&run.stderr, "--stage");
}

#[test]
fn the_kind_can_be_overruled() {
    let either = "#ifdef GL_ES\n#define V 1\n#else\n#define V 2\n#endif
        void main() { gl_FragColor = vec4(V); }";
    let workspace = holding(either);
    assert_contains(&workspace.output("run pasted.glsl -t nir"), "= 2 2 2 2");
    assert_contains(&workspace.output("run pasted.glsl -t nir --as webgl"), "= 1 1 1 1");
    let run = workspace.run("compile pasted.glsl -t nir --as nir").expect(1);
    assert_contains(&run.stderr, "reads as NIR text");
    let run = holding(SHADERTOY).run("compile pasted.glsl -t nir -s fs --as glsl").expect(1);
    assert_contains(&run.stderr, "iTime");
}

#[test]
fn the_layout_reports_what_the_shader_does_in_the_hardware_s_place() {
    let text =
        "#version 130\nuniform vec4 tint; uniform sampler2DShadow map; noperspective in vec3 at;
        void main() { gl_FragColor = tint * texture(map, at) / float(textureSize(map, 0).x); }";
    let workspace = holding(text);
    let json = workspace.output("compile pasted.glsl -t mali400 --emit json");
    for entry in ["\"gl_Sampler0_ifLess\":", "\"gl_Sampler0_size\":", "\"times_w_slots\":1"] {
        assert_contains(&json, entry);
    }
    workspace.output("check pasted.glsl -t mali400");
}
