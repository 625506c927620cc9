//! What a driver and a chip need of the code, beyond the right colour in the simulator.

use serde_json::Value;
use testing::{files_below, read_text, shared};

use crate::workspace::{Run, Workspace, assert_contains};

#[test]
fn every_reported_fault_is_gone_on_the_targets_that_it_names() {
    let Some(folder) = shared("reported/code") else { return };
    let workspace = Workspace::new();
    for path in files_below(&folder) {
        let text = read_text(&path);
        let (_, targets) = text.lines().find_map(|line| line.split_once("targets:")).unwrap();
        for target in targets.split([' ', ',']).filter(|it| !it.is_empty()) {
            let run = Run::of(workspace.command(&format!("test -t {target}")).arg(&path), b"");
            assert_contains(&run.stdout, "1 passed, 0 failed, 0 skipped");
        }
    }
}

#[test]
fn a_constant_that_fp16_cannot_hold_is_reported_at_its_place() {
    let workspace = Workspace::new();
    workspace
        .write("big.frag", "uniform float u;\nvoid main() { gl_FragColor = vec4(u * 100000.0); }");
    assert_contains(&workspace.run("compile big.frag -t mali400").stderr, "big.frag:2:");
    assert_eq!(workspace.run("compile big.frag -t cayman").expect(0).stderr, "");
}

#[test]
fn json_names_the_data_and_holds_the_drivers_state() {
    let workspace = Workspace::new();
    for (target, true_bits) in [("mali400", 0x3c00), ("evergreen", u32::MAX)] {
        let layout =
            &workspace.json(&format!("compile tint.frag -t {target} --emit json"))["layout"];
        assert_contains(&layout["uniforms"].to_string(), "\"name\":\"strength\"");
        assert_eq!(
            (&layout["inputs"][1]["name"], &layout["inputs"][1]["name_lane"]),
            (&"colour".into(), &1.into())
        );
        for (key, value) in [("discards", 1), ("rows_reversed", 0), ("true_bits", true_bits)] {
            assert_eq!(layout["state"][key], value, "{key}");
        }
    }
    let vertex = workspace.json("compile tint.vert -t mali400 --emit json");
    let fetches_attribute = |word: &[Value]| word[1].as_u64().unwrap() >> 30 & 1 == 1;
    let last = vertex["dwords"].as_array().unwrap().chunks(4).rposition(fetches_attribute);
    assert_eq!(vertex["layout"]["state"]["prefetch_word"], last.unwrap());
}

#[test]
fn a_register_limit_that_cannot_be_met_is_always_reported() {
    let workspace = Workspace::new();
    let body = "uniform sampler2D s; varying vec4 a, b; void main() { gl_FragColor = texture2D(s, a.xy) * a + b * texture2D(s, b.zw).wzyx; }";
    workspace.write("wide.frag", body);
    for target in ["mali400", "cayman"] {
        let run =
            workspace.run(&format!("compile wide.frag -t {target} --register-limit 1")).expect(0);
        assert_contains(&run.stderr, "although the limit is 1");
    }
}

#[test]
fn evergreen_code_keeps_what_the_driver_expects() {
    let workspace = Workspace::new();
    let listing = |name: &str, text: &str| {
        workspace.write(name, format!("#version 130\n{text}"));
        workspace.output(&format!("compile {name} -t evergreen"))
    };
    let clipping = listing(
        "clip.vert",
        "void main() { gl_Position = gl_Vertex; gl_ClipDistance[0] = gl_Vertex.x; }",
    );
    assert!(
        clipping.lines().any(|line| line.contains("PARAM") && !line.contains("____")),
        "{clipping}"
    );

    let depth = listing("depth.frag", "void main() { gl_FragDepth = 0.25; }");
    assert_eq!(depth.matches("PIXEL").count(), 2, "{depth}");

    let select = listing(
        "select.frag",
        "uniform bool b; uniform vec2 u; void main() { gl_FragColor = vec4(b ? u.x : u.y); }",
    );
    assert!(select.contains("CNDE_INT") && !select.contains("CNDE "), "{select}");

    listing(
        "centroid.frag",
        "in float a; centroid in float b; void main() { gl_FragColor = vec4(a, b, 0, 1); }",
    );
    let state =
        &workspace.json("compile centroid.frag -t evergreen --emit json")["layout"]["state"];
    assert_eq!(
        (&state["perspective_ij"], &state["perspective_centroid_ij"]),
        (&0.into(), &1.into())
    );
}
