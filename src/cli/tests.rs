//! A command that cannot do what it is asked says so, and does not end with status 0.

use clap::Parser;
use tempfile::TempDir;

use super::{CommandLine, Outcome, Status};

const FRAGMENT: &str = "uniform vec4 c; uniform int n; uniform sampler2D s; varying vec2 uv;
    void main() { gl_FragColor = c * float(n) + texture2D(s, uv); }";

/// A folder that starts with `a.frag`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("a.frag", FRAGMENT);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    /// `@name` is a file in the folder.
    fn run(&self, arguments: &str) -> Outcome {
        let words = arguments.split(' ').map(|word| match word.strip_prefix('@') {
            Some(name) => self.0.path().join(name).into_os_string(),
            None => word.into(),
        });
        let line = CommandLine::try_parse_from(std::iter::once("slotscope".into()).chain(words));
        line.unwrap().command.run()
    }

    #[track_caller]
    fn assert_refused(&self, arguments: &str, reason: &str) {
        let error = self.run(arguments).expect_err(arguments);
        assert!(error.status == Status::Failed && error.message.contains(reason), "{error:?}");
    }
}

#[test]
fn a_value_that_would_be_ignored_or_wrapped_is_refused() {
    let folder = Folder::new();
    for (arguments, reason) in [
        ("tune @a.frag -t mali400 --set typo=1", "no such uniform or input"),
        ("reduce @a.frag -t mali400 --set typo=1", "no such uniform or input"),
        ("run @a.frag -t cayman --set n=5000000000", "does not fit in 32 bits"),
        ("run @a.frag -t cayman --set s=1,0,0,1 --pixel 3,3", "--texture"),
    ] {
        folder.assert_refused(arguments, reason);
    }
}

#[test]
fn a_form_that_the_input_never_has_is_an_error() {
    let folder = Folder::new();
    assert_eq!(folder.run("compile @a.frag -t nir -o @a.nir").unwrap(), Status::Done);
    folder.assert_refused("run @a.nir -t mali400 --after from_glsl", "no IR after the pass");
    for arguments in [
        "compile @a.nir -t mali400 --after from_glsl",
        "compile @a.nir -t mali400 --emit glsl-ir",
        "compile @a.nir -t mali400 --shader 2",
        "compile @a.frag -t vliw --emit log",
    ] {
        assert_eq!(folder.run(arguments).unwrap(), Status::Failed, "{arguments}");
    }
}

#[test]
fn a_patch_needs_machine_code() {
    let folder = Folder::new();
    folder.write("patch.s", "anything");
    let status = folder.run("check @a.frag -t nir -s fs --patch @patch.s").unwrap();
    assert_eq!(status, Status::Failed);
}

#[test]
fn stats_fails_on_an_error_that_stops_no_stage_and_on_an_empty_table() {
    let folder = Folder::new();
    folder.write(
        "a.vert",
        "varying vec2 uv; void main() { gl_Position = vec4(uv = vec2(1), 0, 1); }",
    );
    folder.assert_refused("stats @a.vert @a.frag -t cayman -s gs", "no program has a geometry");

    assert_eq!(folder.run("compile @a.frag -t cayman --emit log -o @a.log").unwrap(), Status::Done);
    assert_eq!(folder.run("stats @a.log -t cayman").unwrap(), Status::Done);
    let log = std::fs::read_to_string(folder.0.path().join("a.log")).unwrap();
    folder.write("a.log", &log.replace("MULADD_IEEE", "MUL_IEEE"));
    assert_eq!(folder.run("stats @a.log -t cayman").unwrap(), Status::Failed);
}
