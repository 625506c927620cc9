//! Extensions, the later versions' functions and Vulkan's GLSL, run on every target that has them.

use crate::workspace::{Run, Workspace, assert_contains, project};

const TARGETS: [&str; 6] = ["nir", "mali400", "evergreen", "cayman", "vliw", "metal"];
const ALL_BUT_MALI: [&str; 5] = ["nir", "evergreen", "cayman", "vliw", "metal"];

/// The words with which a target refuses a test of `tests/features`.
fn refusal(target: &str, name: &str) -> Option<&'static str> {
    match (target, name) {
        ("mali400", "bit-fields" | "wide-arithmetic") => Some("cannot work on their bits"),
        ("mali400", "gather" | "gather-offsets") => Some("no texture gathers"),
        ("mali400", "level-queries") => Some("has no"),
        ("evergreen" | "cayman", "framebuffer-fetch") => Some("no framebuffer fetch"),
        _ => None,
    }
}

#[test]
fn each_feature_gives_the_right_picture_or_is_refused_by_name() {
    let workspace = Workspace::new();
    for target in TARGETS {
        let run = |command: &str| {
            Run::of(
                workspace.command(&format!("{command} -t {target}")).arg(project("tests/features")),
                b"",
            )
        };
        let tested = run("test");
        assert_eq!(tested.rows().len(), testing::files_below(&project("tests/features")).len());
        for row in tested.rows() {
            let name = row[1].rsplit(['/', '\\']).next().unwrap().trim_end_matches(".shader_test");
            match refusal(target, name) {
                Some(words) => assert_contains(row[2], words),
                None => assert_eq!(row[0], "pass", "{target} {row:?}"),
            }
        }
        assert_contains(&run("check").stdout, " agree, 0 mismatch, ");
    }
}

#[track_caller]
fn gives(targets: &[&str], files: &[(&str, &str)], options: &str, wanted: &str) {
    let workspace = Workspace::new();
    files.iter().for_each(|(name, text)| workspace.write(name, text));
    let names = Vec::from_iter(files.iter().map(|it| it.0)).join(" ");
    for target in targets {
        assert_contains(&workspace.output(&format!("run {names} -t {target} {options}")), wanted);
        assert_contains(
            &workspace.run(&format!("check {names} -t {target}")).stdout,
            " 0 mismatch",
        );
    }
}

#[test]
fn vulkan_stages_link_and_read_push_and_specialisation_constants() {
    let vertex = "#version 450
layout(push_constant) uniform Push { layout(offset = 16) float steps[2]; vec2 shift; } push;
layout(location = 0) out vec2 place;
void main() { place = push.shift + push.steps[1] * gl_VertexIndex; gl_Position = vec4(0, 0, 0, 1); }";
    let fragment = "#version 450
layout(constant_id = 3) const int TIMES = 2;
layout(set = 1, binding = 0) uniform Tint { float gain; } tint;
layout(location = 0) in vec2 point;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(point * TIMES, tint.gain, 1); }";
    let options =
        "--set Push.steps=9,0.25 --set Push.shift=1,2 --set Tint.gain=0.5 --set gl_VertexIndex=2";
    gives(
        &ALL_BUT_MALI,
        &[("a.vert", vertex), ("a.frag", fragment)],
        options,
        "colour = 3 5 0.5 1",
    );
}

#[test]
fn a_separate_texture_and_sampler_read_what_a_combined_one_does() {
    let workspace = Workspace::new();
    let shader = |declarations: &str, sampler: &str| {
        format!(
            "#version 450\n{declarations}\nlayout(location = 0) out vec4 c;\nvoid main() {{ c = texture({sampler}, vec2(0.3, 0.6)); }}"
        )
    };
    let apart =
        "layout(binding = 0) uniform texture2D image; layout(binding = 1) uniform sampler how;";
    workspace.write("apart.frag", shader(apart, "sampler2D(image, how)"));
    workspace.write("whole.frag", shader("layout(binding = 0) uniform sampler2D image;", "image"));
    for target in TARGETS {
        let [apart, whole] =
            ["apart", "whole"].map(|it| workspace.output(&format!("run {it}.frag -t {target}")));
        assert_eq!(apart, whole, "{target}");
    }
}

#[test]
fn a_slang_file_holds_both_stages_and_the_values_of_its_parameters() {
    let text = "#version 450
layout(push_constant) uniform Push { float GAIN; } params;
#pragma parameter GAIN \"Gain\" 0.75 0.0 1.0 0.05
#pragma stage vertex
layout(location = 0) in vec4 Position;
layout(location = 0) out float level;
void main() { gl_Position = Position; level = 2.0; }
#pragma stage fragment
layout(location = 0) in float level;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(level * params.GAIN); }";
    gives(&TARGETS, &[("a.slang", text)], "", "colour = 1.5 1.5 1.5 1.5");
}

#[test]
fn both_sources_of_a_blend_are_written() {
    let text = "#version 330
layout(location = 0, index = 0) out vec4 colour;
layout(location = 0, index = 1) out vec4 factor;
uniform float x;
void main() { colour = vec4(x); factor = vec4(1.0 - x); }";
    let wanted = "colour = 0.25 0.25 0.25 0.25\nfactor = 0.75 0.75 0.75 0.75";
    gives(&ALL_BUT_MALI, &[("a.frag", text)], "--set x=0.25", wanted);
}

#[test]
fn a_cube_map_array_gives_each_target_the_same_texels() {
    let workspace = Workspace::new();
    let text = "#version 400\nuniform samplerCubeArray skies; in vec4 way; out vec4 c;
void main() { c = texture(skies, way) + textureLod(skies, way.zxyw, 0.0); }";
    workspace.write("a.frag", text);
    for target in ["evergreen", "cayman", "vliw", "metal"] {
        workspace.output(&format!("check a.frag -t {target}"));
    }
}

#[test]
fn a_cube_map_array_has_its_layers_at_every_level() {
    let text = "#version 400\nuniform samplerCubeArray skies; uniform int level; out vec4 c;
void main() { c = vec4(textureSize(skies, level), 0); }";
    gives(&ALL_BUT_MALI, &[("a.frag", text)], "--set level=1", "c = 4 4 3 0");
}

#[test]
fn a_gather_of_integers_takes_the_texels_around_its_coordinate() {
    let text = "#version 400\nuniform isampler2D image; uniform vec2 place; out vec4 c;
int at(int x, int y) { return texelFetch(image, ivec2(x, y), 0).y; }
void main() {
    c = vec4(equal(textureGather(image, place, 1), ivec4(at(1, 5), at(2, 5), at(2, 4), at(1, 4))));
}";
    gives(&ALL_BUT_MALI, &[("a.frag", text)], "--set place=0.28,0.6", "c = 1 1 1 1");
}

#[test]
fn a_coordinate_that_one_arm_has_copied_is_copied_again_in_the_other() {
    let text = "uniform sampler2D image; uniform float n; varying vec2 uv;
void main() {
    vec4 sum = vec4(0.0);
    if (n > 1.0) {
        for (float i = 0.0; i < n; i++) sum += sum * sum + 0.1;
        sum += texture2D(image, vec2(uv.x + n, uv.y)) + texture2D(image, vec2(uv.x - n, uv.y));
        sum += texture2D(image, vec2(uv.x * n, uv.y)) + texture2D(image, uv);
    } else {
        sum = texture2D(image, uv);
    }
    gl_FragColor = sum;
}";
    gives(&["evergreen", "cayman"], &[("a.frag", text)], "", "gl_FragColor");
}

#[test]
fn a_browser_shader_may_initialise_a_global_from_a_uniform() {
    let text = "precision mediump float; uniform float x; float twice = 2.0 * x;
void main() { gl_FragColor = vec4(twice); }";
    gives(&TARGETS, &[("a.frag", text)], "--set x=0.25", "= 0.5 0.5 0.5 0.5");
}

#[test]
fn another_shading_language_is_named_with_the_command_that_translates_it() {
    let workspace = Workspace::new();
    workspace.write("a.spv", [0x0723_0203_u32, 0x1_0000, 0, 9, 0].map(u32::to_le_bytes).concat());
    workspace.write(
        "a.wgsl",
        "@fragment\nfn main() -> @location(0) vec4<f32> { return vec4<f32>(1.0); }",
    );
    workspace.write(
        "a.hlsl",
        "float4 main(float2 uv : TEXCOORD0) : SV_Target { return float4(uv, 0, 1); }",
    );
    for (file, language, tool) in [
        ("spv", "SPIR-V", "spirv-cross"),
        ("wgsl", "WGSL", "naga"),
        ("hlsl", "HLSL", "spirv-cross"),
    ] {
        let run = workspace.run(&format!("compile a.{file} -t evergreen")).expect(1);
        assert_contains(&run.stderr, language);
        assert_contains(&run.stderr, tool);
    }
}
