//! Unrolling by a factor, on every target.

use crate::workspace::{Workspace, assert_contains};

const TARGETS: [&str; 5] = ["mali400", "evergreen", "cayman", "metal", "vliw"];

fn shader(pragma: &str, head: &str, body: &str) -> String {
    format!(
        "uniform int n;\nvoid main() {{\nfloat s = 0.0;\n{pragma}\n{head} {body}\ngl_FragColor = vec4(s);\n}}\n"
    )
}

#[test]
fn every_count_gives_the_same_sum_with_a_pragma_or_the_option() {
    let workspace = Workspace::new();
    for (head, body) in [
        ("for (int i = 0; i < n; i++)", "s += float(i + 1);"),
        ("for (int i = n; i > 0; i--)", "s += float(i);"),
        ("for (int i = 1; i < 99; i++)", "{ if (i > n) break; s += float(i); }"),
    ] {
        workspace.write("pragma.frag", shader("#pragma unroll 3", head, body));
        workspace.write("plain.frag", shader("", head, body));
        for (target, n) in TARGETS.into_iter().flat_map(|it| [0, 1, 2, 3, 4, 8].map(|n| (it, n))) {
            for arguments in ["pragma.frag", "plain.frag --unroll 4"] {
                let output = workspace.output(&format!("run {arguments} -t {target} --set n={n}"));
                assert_contains(&output, &format!("gl_FragColor = {} ", n * (n + 1) / 2));
            }
        }
    }
}

#[test]
fn a_pragma_outranks_the_option_and_has_a_diff_and_a_reason() {
    let workspace = Workspace::new();
    workspace.write(
        "a.frag",
        shader("#pragma unroll 3", "for (int i = 0; i < n; i++)", "s = fract(s + 0.3);"),
    );
    for target in TARGETS {
        let compile =
            |view: &str| workspace.output(&format!("compile a.frag -t {target} --unroll 5 {view}"));
        assert_contains(&compile("--emit loops"), "Line 5: unrolled by 3\n");
        assert_contains(&compile("--after partial_unroll --diff"), "## partial_unroll\n");
        // Three copies, and the remainder loop.
        assert_eq!(
            compile("--emit nir --after partial_unroll").matches("ffract").count(),
            4,
            "{target}"
        );
    }
}

#[test]
fn a_factor_of_one_keeps_a_loop_that_would_be_written_out() {
    let workspace = Workspace::new();
    workspace
        .write("a.frag", shader("", "for (int i = 0; i < 3; i++)", "s = fract(s + float(n));"));
    let has_loop = |option: &str| {
        workspace.output(&format!("compile a.frag -t nir {option}")).contains("loop {")
    };
    assert_eq!(["", "--unroll 1"].map(has_loop), [false, true]);
}

#[test]
fn a_pragma_that_cannot_be_followed_gets_a_warning_at_its_line() {
    let workspace = Workspace::new();
    for (pragma, head, help) in [
        ("#pragma unroll 65", "for (int i = 0; i < n; i++)", "from 1 to 64"),
        ("#pragma unroll many", "for (int i = 0; i < n; i++)", "from 1 to 64"),
        ("#pragma unroll 2", "if (n > 0)", "on the line before a `for`"),
    ] {
        workspace.write("a.frag", shader(pragma, head, "s += 1.0;"));
        let run = workspace.run("compile a.frag -t vliw").expect(0);
        assert!(run.stderr.contains("a.frag:4:") && run.stderr.contains(help), "{}", run.stderr);
    }
    workspace.run("compile a.frag -t vliw --unroll 0").expect(2);
}
