//! Faults on purpose, through `passes`, `check`, `reduce` and `fuzz`.

use crate::workspace::{Run, Workspace, assert_contains, project};

#[test]
fn every_listed_fault_is_blamed_on_its_listed_pass() {
    let workspace = Workspace::new();
    let mut names = Vec::new();
    for target in ["mali400", "evergreen"] {
        for row in workspace.run(&format!("passes -t {target} --faults")).expect(0).rows() {
            let [name, pass, shader] = row[..] else { panic!("{row:?}") };
            let mut command = workspace.command(&format!("check -t {target} --fault {name}"));
            let report = Run::of(command.arg(project(shader)), b"").expect(1).stdout;
            assert_contains(&report, &format!("after the pass {pass}\n"));
            assert_contains(&report, "at fault:");
            names.push(name.to_owned());
        }
    }
    names.sort();
    names.dedup();
    assert!(names.len() >= 8, "{names:?}");
    let elsewhere = workspace.run("compile tint.frag -t cayman --fault pp-lost-clamp").expect(2);
    assert_contains(&elsewhere.stderr, "cayman has no fault `pp-lost-clamp`");
}

#[test]
fn reduce_prints_a_shader_a_test_and_a_report_that_show_the_fault() {
    let workspace = Workspace::new();
    let text = std::fs::read(project("static/faults/r600-lost-magnitude.frag")).unwrap();
    workspace.write("long.frag", text);
    let options = "-t cayman --fault r600-lost-magnitude";
    workspace.run(&format!("reduce long.frag {options} -o short.frag")).expect(0);
    let check = workspace.run(&format!("check short.frag {options}")).expect(1);
    assert_contains(&check.stdout, "after the pass copy_prop_forward");

    workspace.run(&format!("reduce short.frag {options} --emit test -o a.shader_test")).expect(0);
    workspace.run("test a.shader_test -t cayman").expect(0);
    workspace.run(&format!("test a.shader_test {options}")).expect(1);

    let report = workspace.output(&format!("reduce short.frag {options} --emit report"));
    let link = report.split(['<', '>']).find(|part| part.starts_with("http")).unwrap();
    assert_contains(&workspace.output(&format!("link --decode {link}")), "\"dwords\"");
    assert_contains(
        &workspace.run("reduce long.frag -t cayman").expect(1).stderr,
        "nothing to reduce",
    );
}

#[test]
fn fuzz_counts_its_programs() {
    let counts = Workspace::new().output("fuzz 3 --first-seed 7 -t cayman");
    assert_eq!(counts, "cayman: 3 agreed, 0 inconclusive, 0 mismatch, 0 failed\n");
}

#[test]
fn a_reduced_shader_and_its_link_stand_without_the_options_that_made_them() {
    let workspace = Workspace::new();
    let text = std::fs::read_to_string(project("static/faults/r600-lost-magnitude.frag")).unwrap();
    workspace.write(
        "long.frag",
        text.replace("abs(", "MAGNITUDE(").replace("precision mediump float;", ""),
    );
    let options = "-t cayman --fault r600-lost-magnitude";
    let reduce = format!(
        "reduce long.frag {options} -D MAGNITUDE=abs --unoptimised --one-per-word --as glsl"
    );
    assert_contains(&workspace.output(&reduce), "#define MAGNITUDE abs\n");
    workspace.run(&format!("{reduce} -o short.frag")).expect(0);
    assert_contains(
        &workspace.run(&format!("check short.frag {options}")).expect(1).stdout,
        "after the pass",
    );

    let report = workspace.output(&format!("{reduce} --emit report"));
    let link = report.split(['<', '>']).find(|part| part.starts_with("http")).unwrap();
    let state = workspace.output(&format!("link --decode {link}"));
    assert_contains(&state, "#define MAGNITUDE abs");
    for option in ["\"unoptimised\": true", "\"one_per_word\": true", "\"taken_for\": \"glsl\""] {
        assert_contains(&state, option);
    }
    let build = report.split("## ").find(|section| section.starts_with("Build")).unwrap();
    for line in ["unoptimised: yes", "one operation per word: yes", "read as: glsl"] {
        assert_contains(build, line);
    }
}

#[test]
fn macros_reach_every_shader_of_a_reduced_test() {
    let workspace = Workspace::new();
    let text = "[vertex shader]\nvarying WIDE v;\nvoid main() { v = WIDE(1); gl_Position = v; }\n\
                [fragment shader]\n#version 120\nvarying NARROW v;\nvoid main() { gl_FragColor = v.xyxy; }\n";
    workspace.write("long.shader_test", text);
    let macros = "-D WIDE=vec4 -D NARROW=vec2";
    let error = |arguments: &str| {
        let run = workspace.run(&format!("compile {arguments} -t nir")).expect(1);
        run.stderr.lines().next().unwrap().to_owned()
    };
    workspace
        .run(&format!("reduce long.shader_test -t nir {macros} -o short.shader_test"))
        .expect(0);
    assert_eq!(error("short.shader_test"), error(&format!("long.shader_test {macros}")));
}
