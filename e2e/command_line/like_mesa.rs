//! `--like-mesa`: the layout and the forms are Mesa's, and the log reads as one of Mesa's.

use std::path::Path;

use base::source::Stage;
use serde_json::Value;
use slotscope::targets::TARGETS;
use testing::{files_below, shared};

use crate::workspace::{CHIPS, Run, Workspace, assert_contains, project};

fn stages_of(json: &str) -> Vec<Value> {
    let programs = json.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    programs.flat_map(|it| it["stages"].as_array().cloned().unwrap_or(vec![it])).collect()
}

/// Decodes the code of every shader in a folder, and counts the forms that Mesa's code never shows.
fn count_rare_forms(folder: &Path, target: &str, options: &str) -> usize {
    let workspace = Workspace::new();
    let mut command = workspace.command(&format!("compile -t {target} --emit json {options}"));
    let run = Run::of(command.arg(folder), b"");
    assert_ne!(run.status, Some(3), "{}", run.stderr);
    let stages = stages_of(&run.stdout);
    assert!(stages.len() > files_below(folder).len());
    let count = |stage: &Value| {
        let dwords: Vec<u32> = serde_json::from_value(stage["dwords"].clone()).unwrap();
        let stage = Stage::from_short_name(stage["stage"].as_str().unwrap()).unwrap();
        TARGETS.find(target).unwrap().backend(stage).unwrap().rare_forms(&dwords).len()
    };
    stages.iter().map(count).sum()
}

#[test]
fn no_form_occurs_that_mesas_code_lacks() {
    for target in CHIPS {
        let own = project("tests/shaders/basic");
        assert_ne!(count_rare_forms(&own, target, ""), 0);
        for folder in [own].into_iter().chain(shared("corpus/apps")) {
            assert_eq!(count_rare_forms(&folder, target, "--like-mesa"), 0, "{target}");
        }
    }
}

#[test]
fn each_stage_has_the_uniforms_that_it_reads_whole_and_in_order() {
    let workspace = Workspace::new();
    workspace.write("a.vert", "uniform vec2 p, both; void main() { gl_Position = vec4(both, p); }");
    workspace.write(
        "a.frag",
        "uniform float idle, f; uniform vec3 v[2]; uniform vec2 both;
        void main() { gl_FragColor = vec4(both.y, v[1].z, f, gl_FragCoord.y); }",
    );
    for target in CHIPS {
        let json =
            workspace.output(&format!("compile a.vert a.frag -t {target} --like-mesa --emit json"));
        let names = |stage: &Value| -> Vec<String> {
            let firsts = stage["layout"]["uniforms"].as_array().unwrap().iter().step_by(4);
            let name = |word: &Value| {
                Some(word.as_object()?.values().next()?["name"].as_str()?.to_owned())
            };
            firsts.filter_map(name).collect()
        };
        let stages = stages_of(&json);
        assert_eq!(names(&stages[0]), ["p.x", "both.x"]);
        assert_eq!(names(&stages[1]), ["f", "v[0].x", "v[1].x", "both.x", "gl_FbWposYTransform.x"]);
    }
}

#[test]
fn attribute_n_arrives_in_register_n_plus_one() {
    let workspace = Workspace::new();
    workspace.write("a.vert", "attribute vec4 a, b; void main() { gl_Position = a * b; }");
    let stage =
        &stages_of(&workspace.output("compile a.vert -t cayman --like-mesa --emit json"))[0];
    for input in stage["layout"]["inputs"].as_array().unwrap() {
        assert_eq!(input["slot"], if input["name"] == "a" { 1 } else { 2 });
    }
}

#[test]
fn the_log_has_no_layout_section_and_checks() {
    let folders = |target| match target {
        "mali400" => ["basic", "emulated"].as_slice(),
        _ => &["basic", "modern", "stages"],
    };
    for target in CHIPS {
        let workspace = Workspace::new();
        let tests =
            folders(target).iter().flat_map(|it| files_below(&project("tests/shaders").join(it)));
        for (index, test) in tests.enumerate() {
            let mut command =
                workspace.command(&format!("compile -t {target} --like-mesa --emit log"));
            let run = Run::of(command.arg(&test), b"");
            assert!(!run.stdout.contains("slotscope_layout"));
            if run.status == Some(0) {
                workspace.write(
                    &format!("logs/{index}-{}.log", test.file_stem().unwrap().display()),
                    run.stdout,
                );
            }
        }
        let run = workspace.run(&format!("check logs -t {target}"));
        let others: Vec<_> = run.rows().into_iter().filter(|row| row[0] != "agree").collect();
        assert!(others.is_empty() && run.rows().len() > 40, "{target}: {others:#?}");
        assert_contains(
            &workspace.run(&format!("stats logs -t {target}")).stderr,
            "Slotscope's logged code",
        );
    }
}
