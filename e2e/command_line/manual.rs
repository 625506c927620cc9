//! The manual's commands run, and its links lead somewhere.

use std::path::PathBuf;
use std::process::Command;

use testing::{files_below, read_text};

use crate::workspace::{Workspace, program, project};

/// These build, install or serve, or run the reference corpus. Other tests do each of them.
const TESTED_ELSEWHERE: [&str; 4] = ["./x ", "cargo ", "slotscope serve", "../shared"];

fn pages() -> Vec<PathBuf> {
    let files = files_below(&project("docs")).into_iter().chain([project("README.md")]);
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

#[cfg(unix)]
#[test]
fn every_command_in_the_manual_runs() {
    let mut commands = 0;
    for page in pages() {
        let workspace = Workspace::new();
        for folder in ["src", "static", "tests"] {
            std::os::unix::fs::symlink(project(folder), workspace.path(folder)).unwrap();
        }
        let text = read_text(&page);
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        let runs_here = |line: &&str| !TESTED_ELSEWHERE.iter().any(|other| line.contains(other));
        let lines: Vec<_> = blocks.flat_map(str::lines).filter(runs_here).collect();
        commands += lines.iter().filter(|line| line.starts_with("slotscope ")).count();
        // A command that is meant to fail says so.
        let script = lines.join("\n").replace("# exits 1", "&& exit 9 || [ $? = 1 ] #");
        let script = format!("set -eo pipefail; slotscope() {{ \"$PROGRAM\" \"$@\"; }}\n{script}");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script]).env("PROGRAM", program());
        let output = shell.current_dir(workspace.path("")).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}: {errors}", page.display());
    }
    assert!(commands >= 30);
}

#[test]
fn every_link_in_the_manual_leads_to_a_page_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "").replace(' ', "-")
    };
    for page in pages() {
        let text = read_text(&page);
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                read_text(&path)
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            let is_good =
                link.contains("://") || path.exists() && (heading.is_empty() || has_heading());
            assert!(is_good, "{}: {link}", page.display());
        }
    }
}
