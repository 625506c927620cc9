//! `test`, and the project's own `.shader_test` files on every target that can take them.

use testing::{files_below, read_text};

use crate::workspace::{Run, TARGETS, Workspace, assert_contains, project};

fn all_pass(target: &str, folders: &[&str]) {
    let folders: Vec<_> = folders.iter().map(|name| project("tests/shaders").join(name)).collect();
    let count = folders.iter().flat_map(|folder| files_below(folder)).count();
    let run = Run::of(Workspace::new().command(&format!("test -t {target}")).args(folders), b"");
    let others: Vec<_> =
        run.rows().into_iter().filter(|row| row[0] != "pass" || !row[2].is_empty()).collect();
    assert!(others.is_empty(), "{others:#?}");
    assert!(run.expect(0).stdout.ends_with(&format!("\n{count} passed, 0 failed, 0 skipped\n")));
}

#[test]
fn fixtures_pass_on_nir() {
    all_pass("nir", &["basic", "emulated", "modern", "stages"]);
}

#[test]
fn fixtures_pass_on_mali400() {
    all_pass("mali400", &["basic", "emulated"]);
}

#[test]
fn fixtures_pass_on_metal() {
    // One of the other fixtures sets a depth texture mode, which Metal lacks.
    all_pass("metal", &["basic"]);
}

#[test]
fn fixtures_pass_on_evergreen() {
    all_pass("evergreen", &["basic", "emulated", "modern", "stages"]);
}

#[test]
fn fixtures_pass_on_cayman() {
    all_pass("cayman", &["basic", "emulated", "modern", "stages"]);
}

#[test]
fn every_probe_of_every_fixture_fails_when_its_colour_is_wrong() {
    let workspace = Workspace::new();
    let mut count = 0;
    for path in files_below(&project("tests/shaders")) {
        let lines: Vec<_> = read_text(&path).lines().map(str::to_owned).collect();
        for index in (0..lines.len()).filter(|&index| lines[index].contains("probe ")) {
            let (start, last) = lines[index].trim_end_matches(')').rsplit_once(' ').unwrap();
            let value: f32 = last.parse().unwrap();
            let mut spoiled = lines.clone();
            spoiled[index] =
                format!("{start} {}", if value > 0.5 { value - 0.03 } else { value + 0.03 });
            workspace.write(&format!("spoiled/{count}.shader_test"), spoiled.join("\n"));
            count += 1;
        }
    }
    let run = workspace.run("test spoiled -t nir").expect(1);
    assert_contains(&run.stdout, &format!("\n0 passed, {count} failed, 0 skipped\n"));
    run.rows().iter().for_each(|row| assert_contains(row[2], "pixel ("));
}

fn drawing(body: &str, commands: &str) -> String {
    format!("[fragment shader]\nuniform vec4 u;\nvoid main() {{ {body} }}\n[test]\n{commands}\n")
}

#[test]
fn one_wrong_pixel_fails_a_probe_of_all_on_every_target() {
    let workspace = Workspace::new();
    let body = "gl_FragColor = vec4(gl_FragCoord.xy == vec2(13.5, 7.5));";
    workspace.write("a.shader_test", drawing(body, "draw rect -1 -1 2 2\nprobe all rgb 0 0 0"));
    for target in TARGETS {
        let run = workspace.run(&format!("test a.shader_test -t {target}")).expect(1);
        assert_eq!(
            run.rows()[0][2],
            "line 6: pixel (13, 7) is (1.000, 1.000, 1.000), expected (0.000, 0.000, 0.000)"
        );
    }
}

#[test]
fn failures_and_skips_give_their_reasons() {
    let drawn = |commands: &str| {
        drawing("gl_FragColor.rgb = u.rgb;", &format!("draw rect -1 -1 2 2\n{commands}"))
    };
    let config = |result: &str, body: &str| {
        format!("// [config]\n// expect_result: {result}\n// [end config]\n{body}")
    };
    let cases = [
        ("shader_test", drawn("probe all rgb 0 0 0"), "pass", ""),
        ("shader_test", drawn("probe all rgba 0 0 0 0"), "fail", "never written"),
        ("shader_test", drawn("probe rgb 250 0 0 0 0"), "fail", "outside the 250 x 250 frame"),
        ("shader_test", drawn("probe rgb 1 1 0 0"), "fail", "expected 3 numbers"),
        ("shader_test", drawn("uniform vec4 w 1 1 1 1"), "fail", "line 6: there is no uniform `w`"),
        ("shader_test", drawn("uniform ivec4 u 1 1 1 1"), "fail", "not of type ivec4"),
        ("shader_test", drawn("blit"), "fail", "unknown command `blit`"),
        ("shader_test", drawn("texture rgbw 0 (99999, 1)"), "fail", "1 to 4096 texels"),
        ("shader_test", drawn("draw arrays GL_POINTS 0 4000000000"), "fail", "at most"),
        ("shader_test", drawn("draw rect patch -1 -1 2 2"), "fail", "tessellation evaluation"),
        ("shader_test", drawn("link error"), "fail", "links, but should not"),
        ("shader_test", drawing("oops;", "link error"), "fail", "not a compile error"),
        ("shader_test", drawing("oops;", "link success"), "fail", "line 3: "),
        ("shader_test", drawing("", ""), "skip", "no [test] commands"),
        (
            "shader_test",
            drawn("[require]\nGL_ARB_gpu_shader_fp64"),
            "skip",
            "GL_ARB_gpu_shader_fp64",
        ),
        ("shader_test", drawn("[compute shader]"), "skip", "[compute shader]"),
        ("frag", config("fail", "void main() {}"), "fail", "accepted, but should not"),
        ("frag", config("pass", "void main() {"), "fail", "line 4: "),
        ("frag", "void main() {}".to_owned(), "skip", "no [config] block"),
    ];
    let workspace = Workspace::new();
    for (index, (extension, text, ..)) in cases.iter().enumerate() {
        workspace.write(&format!("cases/{index:02}.{extension}"), text);
    }
    let run = workspace.run("test cases -t nir").expect(1);
    assert_eq!(run.rows().len(), cases.len());
    for (row, (_, _, verdict, reason)) in run.rows().iter().zip(cases) {
        assert_eq!(row[0], verdict, "{row:?}");
        assert_contains(row[2], reason);
    }
}

#[test]
fn a_list_chooses_tests_and_a_missing_stage_is_a_skip() {
    let workspace = Workspace::new();
    workspace.write("list.txt", "# Two that exist.\r\nstages/barrier.shader_test\r\n\r\nbasic/facing.shader_test\r\ngone.shader_test");
    let mut command = workspace.command("test -t mali400 --list list.txt");
    let run = Run::of(command.arg(project("tests/shaders")), b"").expect(1);
    assert_eq!(run.rows().iter().map(|row| row[0]).collect::<Vec<_>>(), ["skip", "pass", "fail"]);
    assert!(run.stdout.ends_with("1 passed, 1 failed, 1 skipped\n"));
}
