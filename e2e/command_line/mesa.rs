//! `--compiler` with Debian's two releases of Mesa.

use std::process::Command;

use testing::{files_below, read_text, say_skipped, shared};

use crate::record::{self, Record};
use crate::workspace::{Run, Workspace, assert_contains, project};

/// The status with which `./x mesa` says that this system has no Debian packages.
const UNAVAILABLE: i32 = 69;
const RELEASES: [(&str, &str); 2] = [("25.0.7", ""), ("22.3.6", "--stable")];

/// The command that runs a release with these options, if the release can be had.
fn mesa((version, flag): (&str, &str), options: &str) -> Option<String> {
    let test = project("tests/shaders/basic/discard.shader_test");
    let output = Command::new(project("x"))
        .arg("mesa")
        .args(flag.split_whitespace())
        .arg(test)
        .output()
        .unwrap();
    let is_absent = output.status.code() == Some(UNAVAILABLE);
    assert!(is_absent || output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    if !String::from_utf8_lossy(&output.stdout).contains(&format!("Mesa {version}")) {
        say_skipped(&format!("Debian's Mesa {version} is not to be had here"));
        return None;
    }
    Some(format!("'{}' mesa {flag} {options} {{}}", project("x").display()))
}

fn examples() -> Workspace {
    let workspace = Workspace::new();
    for name in ["palette", "history"] {
        workspace.write(
            &format!("{name}.frag"),
            read_text(&project(&format!("static/examples/mesa-{name}.frag"))),
        );
    }
    workspace
}

#[test]
fn each_release_shows_its_own_faults_on_both_chips() {
    let workspace = examples();
    for (release, history) in RELEASES.into_iter().zip(["mismatch", "agree"]) {
        let Some(mesa) = mesa(release, "") else { return };
        for chip in ["evergreen", "cayman"] {
            for (files, verdict) in [
                ("tint.vert tint.frag", "agree"),
                ("palette.frag", "mismatch"),
                ("history.frag", history),
            ] {
                let run = workspace.run_with(&mesa, &format!("check {files} -t {chip} -s fs"));
                assert_eq!(run.rows()[0][0], verdict, "{release:?} {chip}: {}", run.stdout);
            }
        }
    }
}

#[test]
fn a_stage_alone_keeps_its_varyings() {
    let workspace = Workspace::new();
    for release in RELEASES {
        let Some(mesa) = mesa(release, "") else { return };
        assert_contains(
            &workspace.run_with(&mesa, "check tint.frag").expect(0).stdout,
            "its NIR agrees with the GLSL",
        );
        assert_contains(
            &workspace.run_with(&mesa, "compile tint.frag").expect(0).stdout,
            "INTERP_",
        );
        assert_contains(&workspace.run_with(&mesa, "compile tint.vert").expect(0).stdout, ".wzyx");
    }
}

#[test]
fn what_glsl_lets_mesa_do_in_its_own_way_raises_no_alarm() {
    let workspace = Workspace::new();
    let bodies = [
        "layout(origin_upper_left) in vec4 gl_FragCoord;
         void main() { gl_FragColor = gl_FragCoord / 64.0; }",
        "uniform vec2 u; void main() { gl_FragColor = vec4(asin(u.x), acos(u.x), atan(u.y, u.x), 1); }",
        // Mesa adds the small term to the large one before that cancels.
        "uniform vec3 u;
         void main() { gl_FragColor = vec4(floor(u.x * 4.0 + 1.0) * 4096.0 - floor(u.y * 4.0 + 1.0) * 4096.0 + sin(u.z)); }",
        "uniform vec4 u; void main() { gl_FragData[0] = u; gl_FragData[1] = -u; }",
    ];
    for release in RELEASES {
        let Some(mesa) = mesa(release, "") else { return };
        for body in bodies {
            workspace.write("a.frag", format!("#version 150 compatibility\n{body}"));
            let run = workspace.run_with(&mesa, "check a.frag").expect(0);
            assert_contains(&run.stdout, "its NIR agrees with the GLSL");
            assert_eq!(run.stderr.contains("fewer colour buffers"), body.contains("gl_FragData"));
        }
    }
}

#[test]
fn the_steps_name_mesas_scheduler() {
    let workspace = examples();
    for release in RELEASES {
        let Some(mesa) = mesa(release, "--steps") else { return };
        assert_contains(
            &workspace.run_with(&mesa, "check palette.frag").expect(1).stdout,
            "after the driver's pass log_sfn_scheduler",
        );
        workspace.run_with(&mesa, "check tint.vert tint.frag").expect(0);
    }
}

#[test]
fn an_index_that_is_overwritten_before_it_is_loaded_again_is_blamed() {
    let Some(mesa) = mesa(RELEASES[0], "") else { return };
    let workspace = Workspace::new();
    // The discard ends a clause, so the next one must load the index again.
    workspace.write(
        "a.frag",
        "#version 130
        uniform int n;
        void main() {
            int a[2] = int[]((n + 2) / 2, n);
            int picked = a[n % 2];
            if (n == 3.0) discard;
            gl_FragColor = vec4(picked);
        }",
    );
    let run = workspace.run_with(&mesa, "check a.frag").expect(1);
    assert_contains(&run.stdout, "overwrites the value that `AND_INT");
    assert_contains(&run.stdout, "wrote; `MOVA_INT");
}

#[test]
fn a_reduced_test_passes_on_our_code_and_still_goes_wrong_in_mesa() {
    let Some(mesa) = mesa(RELEASES[0], "") else { return };
    let workspace = examples();
    workspace.run_with(&mesa, "reduce palette.frag --emit test -o small.shader_test").expect(0);
    assert_contains(&workspace.read("small.shader_test"), "probe");
    workspace.output("test small.shader_test -t evergreen");
    assert_contains(
        &workspace.run_with(&mesa, "check small.shader_test").expect(1).stdout,
        "overwrites the value",
    );
}

#[test]
fn clearing_the_write_that_is_blamed_mends_the_code() {
    let Some(mesa) = mesa(RELEASES[0], "") else { return };
    let workspace = examples();
    let listing = workspace.run_with(&mesa, "compile palette.frag").expect(0).stdout;
    let mend = |line: &str| match line.strip_prefix(" 0048 ") {
        // The hex goes, since it would contradict the text.
        Some(rest) => {
            format!("{}\n", rest["00000000 00000000".len()..].replacen("R1.x", "__.x", 1))
        }
        None => format!("{line}\n"),
    };
    workspace.write("mended.s", listing.lines().map(mend).collect::<String>());
    workspace.run_with(&mesa, "check palette.frag -s fs --patch mended.s").expect(0);
}

#[test]
fn a_lost_negation_of_a_forwarded_value_is_blamed() {
    let Some(mesa) = mesa(RELEASES[0], "") else { return };
    let workspace = Workspace::new();
    workspace
        .write("a.frag", "uniform vec4 u; void main() { gl_FragColor = exp2(-fract(u * 1.37)); }");
    let listing = workspace.run_with(&mesa, "compile a.frag -t cayman").expect(0).stdout;
    let spoil = |line: &str| match line.contains("-PV") {
        true => format!("{}\n", line[" 0000 00000000 00000000".len()..].replace("-PV", "PV")),
        false => format!("{line}\n"),
    };
    workspace.write("wrong.s", listing.lines().map(spoil).collect::<String>());
    let run = workspace.run_with(&mesa, "check a.frag -t cayman -s fs --patch wrong.s").expect(1);
    assert_contains(&run.stdout, "from PV.z, where the NIR has -");
}

#[test]
#[ignore = "slow unless optimised, so `./x test release` runs it on the packaged command"]
fn the_applications_agree_or_are_listed() {
    let Some(corpus) = shared("corpus") else { return };
    let root = corpus.parent().unwrap();
    let is_thorough = testing::is_thorough();
    let paths =
        ["corpus/apps", "corpus-extra/apps"].into_iter().flat_map(|it| files_below(&root.join(it)));
    let paths = paths.step_by(if is_thorough { 1 } else { 20 });
    let paths =
        Vec::from_iter(paths.map(|it| it.strip_prefix(root).unwrap().display().to_string()));
    let mut found = Record::new();
    for (release, chip) in RELEASES.into_iter().flat_map(|it| [(it, "evergreen"), (it, "cayman")]) {
        let Some(mesa) = mesa(release, "") else { return };
        let mut command = Workspace::new().command(&format!("check -t {chip}"));
        let run = Run::of(command.args(["--compiler", &mesa]).args(&paths).current_dir(root), b"");
        let rows = run.rows();
        assert!(paths.iter().all(|path| rows.iter().any(|row| row[1] == path)), "{}", run.stderr);
        // A stage without code is inconclusive, which its program's error already says.
        let has_error = |path| rows.iter().any(|row| row[..2] == ["error", path]);
        let others =
            rows.iter().filter(|row| row[0] == "error" || row[0] != "agree" && !has_error(row[1]));
        found.extend(
            others.map(|row| {
                (format!("{} {} {chip} {}", row[1], release.0, row[0]), row[3].to_owned())
            }),
        );
    }
    let listed = record::read(&project("tests/expected-failures/check/mesa.txt"));
    let listed =
        listed.keys().filter(|key| paths.iter().any(|path| key.split(' ').next() == Some(path)));
    assert!(found.keys().eq(listed), "{found:#?}");
}
