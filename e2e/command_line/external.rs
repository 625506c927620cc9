//! `--compiler`, with small scripts in the place of a driver.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use protocol::request::{AnyRequest, RunCompiler, encode_batch};
use protocol::{Program, Source, Stage};

use crate::workspace::{TINT_FRAGMENT, Workspace, assert_contains, program};

const SCRIPT: &str = "sh compiler.sh {}";
const ANGLES: &str = "\
varying vec4 v;
void main() {
    vec4 x = v * v;
    x.y = atan(x.x, v.w);
    x += v.wzyx;
    gl_FragColor = x;
}
";

/// `compile FILE` in the script prints Slotscope's own log.
fn with_script(body: &str) -> Workspace {
    let workspace = Workspace::new();
    let own = program().into_string().unwrap();
    workspace.write(
        "compiler.sh",
        format!(
            "compile() {{ '{own}' compile -t cayman --like-mesa --emit log \"$@\"; }}\n{body}\n"
        ),
    );
    workspace.write("angles.frag", ANGLES);
    workspace
}

#[test]
fn the_log_may_come_on_either_stream_and_gives_the_chip() {
    for body in ["compile \"$1\"", "echo starting; compile \"$1\" >&2"] {
        let workspace = with_script(body);
        let own = workspace.output("compile tint.frag -t cayman --like-mesa --emit hex");
        assert_eq!(
            workspace.run_with(SCRIPT, "compile tint.frag --emit hex").expect(0).stdout,
            own
        );
        assert_eq!(
            workspace.run_with(SCRIPT, "stats tint.frag").expect(0).rows()[1][1..4],
            ["cayman", "fs", "ok"]
        );
        let run = workspace.run_with(SCRIPT, "check tint.vert tint.frag").expect(0);
        assert_eq!(run.stdout.matches("its NIR agrees with the GLSL").count(), 2, "{}", run.stdout);
    }
}

#[test]
fn a_fault_in_the_other_front_end_is_a_mismatch_against_the_glsl() {
    let workspace = with_script(
        "sed 's/1.0 - 0.75/1.0 + 0.75/' \"$1\" > misread.shader_test; compile misread.shader_test",
    );
    let run = workspace.run_with(SCRIPT, "check tint.vert tint.frag").expect(1);
    assert_eq!(run.rows()[0][0], "agree");
    assert_contains(run.rows()[1][3], "against the GLSL");
}

#[test]
fn both_sides_see_the_same_pixel_whichever_way_the_driver_counts_rows() {
    for chip in ["mali400", "cayman"] {
        let own = program().into_string().unwrap();
        let workspace = Workspace::new();
        workspace.write("rows.frag", "void main() { gl_FragColor = gl_FragCoord.xyxy / 64.0; }");
        let compiler = format!("'{own}' compile {{}} -t {chip} --like-mesa --emit log");
        assert_contains(
            &workspace.run_with(&compiler, "check rows.frag").expect(0).stdout,
            "agrees with the GLSL",
        );
    }
}

#[test]
fn each_way_of_failing_is_a_result_of_its_own_and_can_be_reduced() {
    for (failure, said) in [
        ("kill -SEGV $$", "the compiler crashed"),
        (
            "{ echo 'error: no arctangent' >&2; exit 1; }",
            "the compiler refused the program: error: no arctangent",
        ),
        ("exit 0", "the compiler printed no code"),
    ] {
        let workspace = with_script(&format!("grep -q atan \"$1\" && {failure}\ncompile \"$1\""));
        assert_contains(
            workspace.run_with(SCRIPT, "check angles.frag -t cayman").expect(1).rows()[0][3],
            said,
        );
        let small = workspace.run_with(SCRIPT, "reduce angles.frag -t cayman").expect(0).stdout;
        assert!(small.contains("atan") && !small.contains('*') && !small.contains('+'), "{small}");
    }
    let run = with_script("sleep 100")
        .run_with(SCRIPT, "check angles.frag -t cayman --compiler-timeout 1");
    assert_contains(&run.expect(1).stdout, "the compiler hangs");
}

#[test]
fn neither_a_name_nor_a_text_reaches_a_shell() {
    let workspace = with_script("compile \"$1\"");
    let name = "$(touch${IFS}ran);'.frag";
    workspace.write(name, format!("// $(touch ran) `touch ran`\n{TINT_FRAGMENT}"));
    workspace.run_with("sh compiler.sh {} ; touch ran", &format!("check {name}")).expect(0);
    assert!(!workspace.path("ran").exists());
    assert_contains(
        &workspace.run_with("sh compiler.sh", "check tint.frag").expect(2).stderr,
        "write {}",
    );
    assert_contains(
        &workspace.run_with("./absent {}", "check tint.frag").expect(1).stderr,
        "cannot run the compiler",
    );
}

#[test]
fn fuzz_keeps_a_reduced_example_for_each_cause() {
    let workspace = with_script("grep -q 'struct S' \"$1\" && kill -ABRT $$\ncompile \"$1\"");
    let run = workspace.run_with(SCRIPT, "fuzz 3 -t cayman -o found").expect(1);
    let groups = Vec::from_iter(run.rows().into_iter().filter(|row| row[0] == "group"));
    assert_eq!(groups, [["group", "found/cayman-0", "3 programs", "the compiler crashed"]]);
    assert_eq!(workspace.read("found/cayman-0/seeds.txt"), "0\n1\n2\n");
    assert!(workspace.read("found/cayman-0/reduced.shader_test").lines().count() < 20);
    assert_contains(&workspace.read("found/cayman-0/report.md"), "#v1.");

    workspace.output("fuzz 2 -t cayman --write-only -o programs");
    assert_eq!(
        workspace.read("programs/slotscope-cayman-0.shader_test"),
        workspace.read("found/cayman-0/generated.shader_test")
    );
}

#[test]
fn only_the_served_page_may_run_the_compiler() {
    let workspace = with_script("touch ran; compile \"$1\"");
    ["site/index.html", "site/pkg/worker_bg.wasm"]
        .into_iter()
        .for_each(|it| workspace.write(it, ""));
    let mut server = workspace
        .command("serve --site site --port 0")
        .args(["--compiler", SCRIPT])
        .spawn()
        .unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let own = line.split('/').nth(2).unwrap();
    let sources = vec![Source { stage: Stage::Fragment, text: TINT_FRAGMENT.into() }];
    let program = Program { sources, target: "cayman".into(), ..Program::default() };
    let body = encode_batch(&[AnyRequest::from(RunCompiler { program })]);
    let ask = |host: &str, origin: Option<&str>| {
        let mut stream = TcpStream::connect(own).unwrap();
        let origin = origin.map_or(String::new(), |it| format!("Origin: http://{it}\r\n"));
        let head = format!(
            "POST /compiler HTTP/1.1\r\nHost: {host}\r\n{origin}Content-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).unwrap();
        (String::from_utf8_lossy(&status[9..]).into_owned(), workspace.path("ran").exists())
    };
    let foreign = own.replace("127.0.0.1", "example.org");
    let askers = [
        (own, Some(&*foreign)),
        (&foreign, Some(&foreign)),
        (&foreign, Some(own)),
        (own, Some("127.0.0.1:1")),
        (own, None),
        (own, Some(own)),
    ];
    let answers = askers.map(|(host, origin)| ask(host, origin));
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(answers[..5], vec![("403".to_owned(), false); 5]);
    assert_eq!(answers[5], ("200".to_owned(), true));
}
