//! Logs as they reach a bug report: prefixed, compressed, very long, or from another chip.

use testing::{read_text, shared};

use crate::workspace::{Run, Workspace, assert_contains, project};

fn mesa_log(name: &str) -> String {
    read_text(&project(&format!("static/examples/mesa-{name}.log")))
}

fn verdicts(run: &Run) -> Vec<&str> {
    run.rows().iter().map(|row| row[0]).collect()
}

#[test]
fn the_word_at_fault_is_named_without_links_to_the_nir() {
    let workspace = Workspace::new();
    workspace.write("a.log", mesa_log("palette"));
    let run = workspace.run("check a.log").expect(1);
    assert_contains(
        &run.stdout,
        "`MOV R1.x, PV.y` at 0048 overwrites the value that `MOV R1.x, 1.0` at 0004 wrote",
    );
    workspace.write("b.log", mesa_log("history"));
    let run = workspace.run("check b.log").expect(1);
    assert_contains(&run.stdout, "no word computes `@store_reg_indirect");
    assert_contains(&run.stdout, "Unscheduled ALU vec ops");
}

#[test]
fn a_prefix_on_every_line_changes_nothing() {
    let workspace = Workspace::new();
    let lima = workspace.output("compile tint.vert tint.frag -t mali400 --emit log");
    let prefixes: [fn(usize) -> String; 4] = [
        |line| format!("Mar  3 10:15:{:02} board kwin_wayland[812]: ", line % 60),
        |line| format!("03-03 10:15:42.{:03}  812  {} I MESA    : ", line % 1000, 990 + line),
        |line| format!("2025-03-03T10:15:42.{line:07}Z "),
        |_| "> > ".to_owned(),
    ];
    for log in [lima, mesa_log("palette")] {
        workspace.write("a.log", &log);
        let clean = workspace.run("check a.log");
        for prefix in prefixes {
            let lines = log.lines().enumerate().map(|(index, line)| prefix(index) + line + "\n");
            workspace.write("a.log", lines.collect::<String>());
            assert_eq!(workspace.run("check a.log").stdout, clean.stdout, "{}", prefix(0));
        }
    }
}

#[test]
fn the_older_spellings_of_lima_are_read() {
    let workspace = Workspace::new();
    let log = workspace.output("compile tint.vert tint.frag -t mali400 --like-mesa --emit log");
    workspace.write(
        "a.log",
        log.replace("@load", "intrinsic load").replace("@store", "intrinsic store"),
    );
    assert_eq!(verdicts(&workspace.run("check a.log").expect(0)), ["agree"; 2]);

    workspace.write("clamp.frag", "varying float v; void main() { gl_FragColor = vec4(abs(v)); }");
    let nir = workspace.output("compile clamp.frag -t nir");
    workspace.write("clamp.nir", nir.replace("fabs", "fclamp_pos"));
    assert_contains(&workspace.output("run clamp.nir -t nir --set v=-2"), "= 0 0 0 0");
}

#[test]
fn a_compressed_log_is_said_to_be_so() {
    let workspace = Workspace::new();
    for (start, format) in
        [(&b"\x1f\x8b\x08\0"[..], "gunzip"), (b"\xfd7zXZ\0", "xz"), (b"\x28\xb5\x2f\xfd", "zstd")]
    {
        workspace.write("a.log", [start, b"\0\0 more"].concat());
        let run = workspace.run("check a.log").expect(1);
        assert_contains(&run.stderr, "compressed");
        assert_contains(&run.stderr, format);
    }
}

#[test]
fn a_log_is_never_answered_with_other_code() {
    let workspace = Workspace::new();
    let log = mesa_log("palette");
    workspace.write("r700.log", log.replace(" -- E", " -- 7"));
    workspace.write("whole.log", &log);
    for (command, reason) in [
        ("check r700.log", "R600 and R700 are not targets"),
        ("check whole.log -t mali400", "--as nir"),
        ("stats whole.log -t cayman", "--as nir"),
    ] {
        let run = workspace.run(command).expect(1);
        assert_contains(&format!("{}{}", run.stdout, run.stderr), reason);
        assert!(!verdicts(&run).contains(&"agree"), "{command}");
    }
}

#[test]
fn a_log_beyond_the_limit_for_sources_is_checked_a_shader_at_a_time() {
    let workspace = Workspace::new();
    let right = workspace.output("compile tint.frag -t evergreen --emit log");
    let noise = "PIGLIT: {\"result\": \"pass\" }\n".repeat(60_000);
    let (before, edited) =
        ([right.as_str(), &noise].concat().repeat(3), right.replace("MULADD_IEEE", "CNDE"));
    workspace.write("run.log", format!("{before}{edited}"));
    assert!(before.len() > 4 << 20);
    assert_eq!(workspace.output("shaders run.log").matches("fragment").count(), 4);
    let run = workspace.run("check run.log").expect(1);
    assert_eq!(verdicts(&run).iter().filter(|it| **it == "agree").count(), 3);
    let line = before.lines().count()
        + 1
        + edited.lines().position(|it| it.contains("CNDE") && it.contains("x:")).unwrap();
    assert_contains(&run.stderr, &format!("run.log:{line}:"));
}

#[test]
fn two_folders_of_logs_are_compared_and_changed_loops_are_set_aside() {
    let workspace = Workspace::new();
    workspace.write("loop.frag", "varying vec4 v; void main() { vec4 x = v; for (int i = 0; i < 3; i++) x *= x + v; gl_FragColor = x; }");
    for (folder, option) in [("old", "--one-per-word --disable unroll"), ("new", "")] {
        for name in ["tint", "loop"] {
            let log =
                workspace.output(&format!("compile {name}.frag -t cayman --emit log {option}"));
            workspace.write(&format!("{folder}/{name}.log"), log);
        }
    }
    let report = workspace.output("stats new -t cayman --baseline old");
    assert_contains(&report, "helped: 1");
    assert_contains(&report, "SET ASIDE (the number of loops changed): 1");
}

#[test]
fn the_reported_logs_get_their_right_results() {
    let Some(folder) = shared("reported") else { return };
    for (name, status, said) in [
        ("logs/noperspective.mesa-22.3.6", 0, "3 agree"),
        ("logs/cube.mesa-25.0.7", 0, "4 agree"),
        ("logs/rv770.mesa-22.3.6", 1, "are not targets"),
        ("logs/tgsi-sb.mesa-22.3.6", 4, "TGSI, which Slotscope does not run"),
        ("logs/tgsi-nosb.mesa-22.3.6", 4, "TGSI, which Slotscope does not run"),
        ("logs/stray-line", 1, "stray-line.log:11:"),
        ("logs/timestamps", 1, "1 mismatch"),
        ("mesa/array-waw.mesa-25.0.7", 1, "`MOV R2.y, T0.x` at 0050 overwrites"),
        ("mesa/ar-dropped.mesa-25.0.7", 1, "no word computes"),
    ] {
        let mut command = Workspace::new().command(&format!("check {name}.log"));
        let run = Run::of(command.current_dir(&folder), b"").expect(status);
        assert_contains(&format!("{}{}", run.stdout, run.stderr), said);
    }
}
