//! What all commands share: help, usage errors, pipes, and the manual's examples.

use std::process::Command;

use crate::test_support::read_text;
use crate::workspace::{Run, TINT_FRAGMENT, Workspace, assert_contains, project};

#[test]
fn every_command_has_help_with_an_example() {
    let workspace = Workspace::new();
    for command in ["compile", "passes", "stats", "test", "disasm", "run", "check"] {
        assert_contains(
            &workspace.output(&format!("{command} --help")),
            &format!("  slotscope {command} "),
        );
    }
}

#[test]
fn usage_errors_exit_with_2_and_say_what_is_wrong() {
    let workspace = Workspace::new();
    for (arguments, message) in [
        ("compile tint.frag", "--target"),
        ("compile tint.frag -t mali", "mali400"),
        ("compile tint.frag -t nir --emit hex", "no machine code"),
        ("compile tint.frag -t cayman --after nothing", "slotscope passes -t cayman"),
        ("compile tint.frag -t cayman --disable from_glsl", "required"),
        ("compile tint.frag -t cayman --diff --emit hex", "--emit ir"),
        ("compile tint.vert tint.frag -t cayman --emit bin", "--stage"),
        ("compile tint.frag -t nir -D 1=2", "macro name"),
        ("stats . -t nir", "no machine code"),
        ("test . -t nir --jobs 0", "--jobs"),
        ("run tint.frag -t nir --set strength=much", "not a number"),
    ] {
        let run = workspace.run(arguments).expect(2);
        assert_contains(&run.stderr, message);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn a_closed_pipe_ends_a_batch_quietly() {
    let workspace = Workspace::new();
    (0..20).for_each(|index| workspace.write(&format!("many/{index}.frag"), TINT_FRAGMENT));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(workspace.command("compile many -t nir").stdout(writer), b"").expect(0);
    assert_eq!(run.stderr, "");
}

#[cfg(unix)]
#[test]
fn every_example_in_the_manual_runs() {
    let workspace = Workspace::new();
    std::os::unix::fs::symlink(project("tests"), workspace.path("tests")).unwrap();
    let manual = read_text(&project("docs/command-line.md"));
    let blocks: Vec<_> =
        manual.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(blocks.len() >= 7);
    let script =
        format!("set -eo pipefail; slotscope() {{ \"$PROGRAM\" \"$@\"; }}\n{}", blocks.concat());
    let mut shell = Command::new("bash");
    shell.args(["-c", &script]).env("PROGRAM", env!("CARGO_BIN_EXE_slotscope"));
    let output = shell.current_dir(workspace.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
