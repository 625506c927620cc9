//! What all commands share: help, usage errors, and pipes.

use crate::workspace::{Run, TINT_FRAGMENT, Workspace, assert_contains};

#[test]
fn every_command_has_help_with_an_example() {
    let workspace = Workspace::new();
    let overview = workspace.output("--help");
    let listed = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.len() > 10);
    for command in commands.into_iter().filter(|&command| command != "help") {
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

#[test]
fn a_closed_pipe_does_not_hide_a_failure() {
    let workspace = Workspace::new();
    let test = |red| {
        format!(
            "[fragment shader]\nvoid main() {{ gl_FragColor = vec4(1); }}\n[test]\ndraw rect -1 -1 2 2\nprobe rgb 0 0 {red} 1 1\n"
        )
    };
    (0..20).for_each(|index| workspace.write(&format!("many/{index}.shader_test"), test(1)));
    workspace.write("many/last.shader_test", test(0));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Run::of(workspace.command("test many -t nir").stdout(writer), b"").expect(1);
}
