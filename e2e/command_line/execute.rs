//! `run` and `check`.

use crate::workspace::{Run, TARGETS, Workspace, assert_contains, project};

#[test]
fn run_feeds_each_stage_from_the_one_before_unless_told_otherwise() {
    let workspace = Workspace::new();
    for target in TARGETS {
        let run = |options| {
            workspace.output(&format!(
                "run tint.vert tint.frag -t {target} --set position=1,0.5,0,0.25 {options}"
            ))
        };
        assert_eq!(
            run("--set strength=2"),
            "# vertex shader\ncolour = 0.25 0 0.5 1\ngl_Position = 2 1 0 0.5\n\
             # fragment shader\ngl_FragColor = 0.75 0.25 1.25 2.25\n"
        );
        assert_eq!(
            run("-s fs --set strength=1 --set colour=1,2,3,4"),
            "gl_FragColor = 1.25 2.25 3.25 4.25\n"
        );
        assert_eq!(run("-s fs --set strength=-1"), "discard\n");
    }
}

#[test]
fn run_shows_the_precision_of_the_chip() {
    let workspace = Workspace::new();
    let run = |target| {
        workspace
            .output(&format!("run tint.frag -t {target} --set strength=1 --set colour=1024,0,0,0"))
    };
    assert_contains(&run("cayman"), "= 1024.25 0.25");
    assert_contains(&run("mali400"), "= 1024 0.25");
}

#[test]
fn run_reports_a_misspelt_name_and_an_endless_loop() {
    let workspace = Workspace::new();
    let misspelt = workspace.run("run tint.frag -t nir --set strenght=1").expect(1);
    assert_contains(&misspelt.stderr, "--set strenght: the program has no such");
    workspace.write("spin.vert", "uniform float step; void main() { float x = 0.0; while (x < 1.0) x += step; gl_Position = vec4(x); }");
    assert_contains(&workspace.run("run spin.vert -t nir").expect(1).stderr, "endless loop");
}

#[test]
fn check_agrees_on_the_fixtures_even_with_few_registers() {
    let workspace = Workspace::new();
    for options in [
        "-t nir",
        "-t mali400",
        "-t mali400 --register-limit 4",
        "-t evergreen",
        "-t cayman --heuristic source-order",
    ] {
        let mut command = workspace.command(&format!("check {options}"));
        let names =
            ["fs-pressure", "vs-pressure", "fs-loops", "vs-branches", "mipmaps", "derivatives"];
        command.args(names.map(|name| project(&format!("tests/shaders/basic/{name}.shader_test"))));
        assert_contains(
            &Run::of(&mut command, b"").expect(0).stdout,
            "11 agree, 0 mismatch, 0 inconclusive",
        );
    }
}

#[test]
fn check_does_not_call_an_undefined_result_agreement() {
    let workspace = Workspace::new();
    workspace.write("root.frag", "uniform vec4 u; void main() { gl_FragColor = sqrt(u); }");
    assert!(workspace.output("check root.frag").starts_with("agree\troot.frag\tfs\t"));
    let run = workspace.run("check root.frag --set u=-1,-1,-1,-1").expect(4);
    assert!(run.stdout.starts_with("inconclusive\t"));
}
