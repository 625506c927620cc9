//! What `check` says, and the status with which it ends.

use serde_json::{Value, json};
use testing::{files_below, shared};

use crate::workspace::{Run, Workspace, assert_contains};

const UNDEFINED: &str =
    "uniform float k; void main() { gl_FragColor = vec4(k, log(-1.0 - abs(k)), k, k); }";

#[test]
fn the_detail_says_what_was_proved() {
    let workspace = Workspace::new();
    assert_contains(&workspace.output("check tint.frag -t cayman"), "; proved from schedule on\n");
    assert_contains(
        &workspace.output("check tint.frag -t metal"),
        "; not proved: there are no machine words\n",
    );
    workspace.write("own.log", workspace.output("compile tint.frag -t cayman --emit log"));
    assert_contains(&workspace.output("check own.log"), "; not proved: the words came without IR");
}

#[test]
fn an_inconclusive_check_ends_with_4_unless_something_failed() {
    let workspace = Workspace::new();
    workspace.write("undefined/a.frag", UNDEFINED);
    let run = workspace.run("check undefined -t cayman").expect(4);
    assert_contains(&run.stdout, "no input pinned down gl_FragColor.y:");
    workspace.write("undefined/b.frag", "void main() { missing; }");
    let run = workspace.run("check undefined -t cayman").expect(1);
    assert_contains(
        &run.stdout,
        "2 programs: 0 agree, 0 mismatch, 1 inconclusive, 1 not compiled\n",
    );
}

#[test]
fn a_log_whose_nir_cannot_be_read_is_an_error() {
    let workspace = Workspace::new();
    let log = workspace.output("compile tint.frag -t cayman --emit log");
    workspace.write("odd.log", log.replacen("= fmul", "= fmul_of_the_future", 1));
    assert_contains(&workspace.run("check odd.log").expect(1).stdout, "part of it cannot be read");
}

#[test]
fn json_holds_each_verdict_and_the_counts() {
    let workspace = Workspace::new();
    let fault = crate::workspace::project("static/faults/pp-lost-clamp.frag");
    workspace.write("all/a.frag", std::fs::read(fault).unwrap());
    workspace.write("all/b.frag", UNDEFINED);
    let run = workspace.run("check all --fault pp-lost-clamp --emit json").expect(1);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let wrong = &report["programs"][0]["stages"][0];
    assert_eq!(
        [&wrong["verdict"], &wrong["pass"], &wrong["proved_from"]],
        ["mismatch", "fold_modifiers", "allocate_homes"]
    );
    assert_eq!(report["programs"][1]["verdict"], "inconclusive");
    assert_eq!(
        report["summary"]["stages"],
        json!({ "agree": 0, "mismatch": 1, "inconclusive": 1 })
    );
}

#[test]
fn thousands_of_huge_local_arrays_are_refused() {
    let array = |n| format!("vec4 a{n}[16000]; a{n}[0] = sum; sum += a{n}[0];\n");
    let arrays: String = (0..3000).map(array).collect();
    let workspace = Workspace::new();
    workspace.write(
        "huge.frag",
        format!("uniform vec4 u; void main() {{ vec4 sum = u; {arrays} gl_FragColor = sum; }}"),
    );
    assert_contains(&workspace.run("check huge.frag -t nir").expect(4).stdout, "too large to run");
}

#[test]
fn the_reported_wrong_logs_mismatch_and_the_right_shaders_do_not() {
    let Some(reported) = shared("reported/check") else { return };
    let workspace = Workspace::new();
    for path in files_below(&reported.join("wrong")) {
        let run = Run::of(workspace.command("check").arg(&path), b"").expect(1);
        assert!(run.stdout.starts_with("mismatch"), "{}", run.stdout);
    }
    for path in files_below(&reported.join("right")) {
        Run::of(workspace.command("check -t evergreen").arg(path), b"").expect(0);
    }
}

#[test]
fn what_glsl_leaves_open_is_no_mismatch() {
    let workspace = Workspace::new();
    for body in [
        // The pixels of a quad reach one lookup in different iterations.
        "vec4 sum = vec4(0.0);
         for (int i = 0; i < 4; i++) {
             if (fract(uv.x * 7.0 + uv.y * 3.0 + 0.25 * float(i)) < 0.5) sum += texture2D(image, uv + 0.3 * float(i));
         }
         gl_FragColor = sum;",
        // An undefined sample stands behind a condition that is already decided.
        "gl_FragColor = vec4(0.0);
         if (fract(uv.x * 7.0) < 0.5) discard;
         float bright = texture2D(image, uv).x;
         bool is_lit = uv.y > 0.0;
         if (!is_lit) is_lit = bright > 0.5;
         gl_FragColor = vec4(is_lit);",
        // The chip's sine is exactly zero at whole turns.
        "float sum = 0.0, turns = floor(uv.x * 4.0);
         for (int i = 1; i < 17; i++) sum += sin(6.2831855 * (turns + float(2 * i)));
         gl_FragColor = vec4(sum / sum);",
    ] {
        workspace.write("a.frag", format!("uniform sampler2D image; varying vec2 uv; void main() {{ {body} }}"));
        for target in ["evergreen", "mali400"] {
            let run = workspace.run(&format!("check a.frag -t {target}"));
            assert!(run.stdout.contains(" 0 mismatch") && run.stdout.contains(" 0 not compiled"), "{body}\n{}", run.stdout);
        }
    }
}
