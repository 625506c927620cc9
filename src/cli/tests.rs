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
