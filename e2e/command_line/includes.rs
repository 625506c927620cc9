//! Programs of several files, and diagnostics for editors.

use serde_json::Value;

use crate::workspace::{Workspace, assert_contains};

fn with_library() -> Workspace {
    let workspace = Workspace::new();
    let main = "#include \"lib/twice.glsl\"\n#include <gain.glsl>\nvoid main() { gl_FragColor = vec4(twice(GAIN)); }";
    workspace.write("src/a.frag", main);
    workspace.write("src/lib/twice.glsl", "\u{feff}#include \"two.glsl\"\r\n#include \"./two.glsl\"\r\nfloat twice(float x) { return TWO * x; }");
    workspace.write("src/lib/two.glsl", "#pragma once\nconst float TWO = 2.0;");
    workspace.write("shared/gain.glsl", "#ifndef GAIN\n#define GAIN 0.25\n#endif\n");
    workspace
}

#[test]
fn a_file_is_found_beside_its_includer_or_in_a_named_folder() {
    let workspace = with_library();
    assert_contains(&workspace.output("run src/a.frag -t mali400 -I shared"), "= 0.5 0.5");
    assert_contains(&workspace.output("run src/a.frag -t cayman -I shared -D GAIN=2.0"), "= 4 4");
    let run = workspace.run("compile src/a.frag -t nir --diagnostics line").expect(1);
    assert!(run.stderr.starts_with("src/a.frag:2:"), "{}", run.stderr);
    assert_contains(&run.stderr, "cannot find the file `gain.glsl`");
}

#[test]
fn an_error_has_its_place_in_the_included_file_in_every_format() {
    let workspace = with_library();
    workspace.write("src/lib/two.glsl", "#pragma once\nconst float TWO = tow;");
    let errors = |format: &str| {
        workspace
            .run(&format!("compile src/a.frag -t nir -I shared --diagnostics {format}"))
            .expect(1)
            .stderr
    };
    assert_contains(&errors("full"), "src/lib/two.glsl:2:19");
    assert!(errors("line").starts_with("src/lib/two.glsl:2:19: error: `tow` is not declared"));
    let json: Value = serde_json::from_str(errors("json").lines().next().unwrap()).unwrap();
    assert_eq!(json["span"]["file"], "src/lib/two.glsl");
    assert_eq!([&json["span"]["start"]["column"], &json["span"]["end"]["column"]], [19, 22]);
}

#[test]
fn a_cycle_is_refused_unless_a_guard_ends_it() {
    let workspace = with_library();
    workspace.write("src/lib/two.glsl", "#include \"twice.glsl\"\n");
    assert_contains(
        &workspace.run("compile src/a.frag -t nir -I shared").expect(1).stderr,
        "includes itself",
    );
    workspace.write(
        "src/lib/twice.glsl",
        "#ifndef TWICE\n#define TWICE\n#include \"two.glsl\"\n#define twice(x) x\n#endif",
    );
    assert_contains(&workspace.output("run src/a.frag -t nir -I shared"), "= 0.25 0.25");
}

#[test]
fn a_link_holds_the_included_files_and_the_defines() {
    let workspace = with_library();
    let link = workspace.output("link src/a.frag -t mali400 -I shared -D GAIN=2.0");
    let state = workspace.json(&format!("link --decode {link}"));
    let names = state["program"]["includes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap());
    assert_eq!(Vec::from_iter(names), ["gain.glsl", "lib/twice.glsl", "lib/two.glsl"]);
    assert_eq!(state["program"]["options"]["defines"][0], "GAIN=2.0");
}

#[test]
fn shadertoys_common_tab_goes_before_its_image_in_either_order_or_pasted() {
    let workspace = Workspace::new();
    let common = "\u{feff}float level() { return 0.5; }\n";
    let image = "\u{feff}void mainImage(out vec4 colour, vec2 at) { colour = vec4(level()); }\n";
    workspace.write("common.glsl", common);
    workspace.write("image.glsl", image);
    workspace.write("both.glsl", [common, image].concat());
    for files in ["common.glsl image.glsl", "image.glsl common.glsl", "both.glsl"] {
        assert_contains(&workspace.output(&format!("run {files} -t mali400")), "= 0.5 0.5 0.5");
    }
}
