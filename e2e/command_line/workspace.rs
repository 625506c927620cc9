//! A temporary folder in which to run `slotscope`.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const CHIPS: [&str; 3] = ["mali400", "evergreen", "cayman"];
pub const TARGETS: [&str; 4] = ["nir", "mali400", "evergreen", "cayman"];

pub const TINT_VERTEX: &str = "\
attribute vec4 position;
varying vec4 colour;
void main() {
    gl_Position = position * 2.0;
    colour = position.wzyx;
}
";
pub const TINT_FRAGMENT: &str = "\
varying vec4 colour;
uniform float strength;
void main() {
    if (strength < 0.0) discard;
    gl_FragColor = colour * strength + (1.0 - 0.75);
}
";

/// The command under test: the one that cargo built, unless `SLOTSCOPE_COMMAND` names another.
pub fn program() -> OsString {
    std::env::var_os("SLOTSCOPE_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_slotscope").into())
}

pub fn project(relative: &str) -> PathBuf {
    testing::project_path(relative)
}

/// It starts with `tint.vert` and `tint.frag`.
pub struct Workspace(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self(TempDir::new().unwrap());
        workspace.write("tint.vert", TINT_VERTEX);
        workspace.write("tint.frag", TINT_FRAGMENT);
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(program());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments), b"")
    }

    /// Runs a command with `--compiler`.
    pub fn run_with(&self, compiler: &str, arguments: &str) -> Run {
        Run::of(self.command(arguments).args(["--compiler", compiler]), b"")
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn output(&self, arguments: &str) -> String {
        self.run(arguments).expect(0).stdout
    }

    /// The JSON that a command prints. The command must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.output(arguments)).unwrap()
    }
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { status: output.status.code(), bytes: output.stdout, stdout, stderr }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// The cells of each line that has tabs.
    pub fn rows(&self) -> Vec<Vec<&str>> {
        let lines = self.stdout.lines().filter(|line| line.contains('\t'));
        lines.map(|line| line.split('\t').collect()).collect()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
