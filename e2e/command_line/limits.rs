//! Past each limit comes a refusal that names it, within a gibibyte. Below them, long input compiles.

use std::process::{Command, Stdio};

use crate::workspace::{Run, Workspace, assert_contains, program};

const DECLARATIONS: &str = "#version 130\nuniform float u; in vec4 v; out vec4 c;\n";

fn in_main(body: &str) -> String {
    format!("{DECLARATIONS}void main() {{ c = v;\n{body} }}")
}

fn run_in_a_gibibyte(arguments: &str, name: &str, text: &str) -> Run {
    let workspace = Workspace::new();
    workspace.write(name, text);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -v 1048576; exec \"$0\" {arguments} {name}")]);
    shell.arg(program()).current_dir(workspace.path(""));
    Run::of(shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), b"")
}

#[test]
fn a_shader_past_a_limit_is_refused_by_name() {
    let doubling = |line: fn(usize) -> String| (1..40).map(line).collect::<String>();
    let calls = doubling(|n| format!("vec4 f{n}(vec4 a) {{ return f{0}(f{0}(a)); }}\n", n - 1));
    let macros = doubling(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    for (text, limit) in [
        (in_main(&" ".repeat(4 << 20)), "limit of 4 MiB"),
        (in_main(&";".repeat(1 << 20)), "limit of 1048576 tokens"),
        (format!("#define M0 ;;;;;;;;\n{macros}M39"), "limit of 1048576 tokens"),
        (in_main(&format!("c = {}v;", "(".repeat(100_000))), "limit of 256"),
        (in_main("float a[70000];"), "65536 scalars"),
        (in_main(&"c = c * v + u;\n".repeat(20_000)), "limit of 131072 instructions"),
        (
            format!(
                "{DECLARATIONS}vec4 f0(vec4 a) {{ return a * a; }}\n{calls}void main() {{ c = f39(v); }}"
            ),
            "limit of 131072",
        ),
    ] {
        let run = run_in_a_gibibyte("compile -t cayman", "large.frag", &text).expect(1);
        assert_contains(&run.stderr, limit);
    }
}

#[test]
fn other_text_past_the_size_limit_is_refused_by_name() {
    let nir = Workspace::new().output("compile tint.frag -t nir") + &"\n".repeat(40 << 20);
    assert_contains(
        &run_in_a_gibibyte("compile -t cayman", "a.log", &nir).expect(1).stderr,
        " MiB",
    );
}

#[test]
fn a_frame_or_a_texture_past_the_limit_fails_its_test() {
    let shader = "[fragment shader]\nvoid main() { gl_FragColor = vec4(1); }\n";
    for text in [
        format!("[require]\nSIZE 5000 5000\n{shader}[test]\nclear\n"),
        format!("{shader}[test]\ntexture rgbw 0 (5000, 5000)\n"),
    ] {
        let run = run_in_a_gibibyte("test -t nir", "a.shader_test", &text).expect(1);
        assert_contains(&run.stdout, "4096");
    }
}

#[test]
fn an_endless_loop_is_reported() {
    let text = in_main("while (u == 0.0) c += v;");
    let run = run_in_a_gibibyte("run -t nir", "a.frag", &text).expect(1);
    assert_contains(&run.stderr, "endless loop");
}

#[test]
fn long_chains_compile_and_nested_loops_unroll_only_so_far() {
    let arms: String =
        (0..1000).map(|n| format!("if (u < {n}.5) c = sin(v + {n}.0); else ")).collect();
    let loops: String = (0..8).map(|n| format!("for (int i{n} = 0; i{n} < 30; i{n}++)")).collect();
    for target in ["mali400", "evergreen", "metal"] {
        for body in [
            format!("{arms} discard;"),
            format!("c = v{};", " * v + u".repeat(2000)),
            format!("{loops} c = c * c + u;"),
        ] {
            run_in_a_gibibyte(&format!("compile -t {target}"), "a.frag", &in_main(&body)).expect(0);
        }
    }
}
