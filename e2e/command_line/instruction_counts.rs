//! Counts the instructions that compiling executes. Unlike a time, the count does not depend on
//! what else the machine is doing.

use std::process::Command;

use crate::record::{self, Record};
use crate::workspace::{CHIPS, Workspace, program, project};

const GREATEST_GROWTH: f64 = 1.03;

/// The instructions that `stats` executes on the examples, as Callgrind counts them.
fn instructions(target: &str) -> u64 {
    let workspace = Workspace::new();
    let mut command = Command::new("valgrind");
    command.args(["--tool=callgrind", "--callgrind-out-file=counts"]).arg(program());
    command.args(["stats", "-t", target]).arg(project("static/examples"));
    // Threads that wait for work spin, which would be counted.
    command.env("RAYON_NUM_THREADS", "1").current_dir(workspace.path(""));
    let output = command.output().expect("valgrind is installed");
    let compiled = String::from_utf8_lossy(&output.stdout).matches("\tok").count();
    assert!(compiled >= 25, "{output:?}");
    let counts = workspace.read("counts");
    counts.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap().parse().unwrap()
}

#[test]
#[ignore = "the record is for the packaged command, so `./x test release` runs it"]
fn compiling_executes_no_more_instructions_than_recorded() {
    let counts = CHIPS.map(|chip| (chip, instructions(chip)));
    let path = project("tests/instruction-counts.txt");
    let record = Record::from(counts.map(|(chip, count)| (chip.to_owned(), count.to_string())));
    record::write_if_asked(&path, &record);
    let recorded = record::read(&path);
    for (chip, now) in counts {
        let before: f64 = recorded[chip].parse().unwrap();
        assert!(now as f64 <= before * GREATEST_GROWTH, "{chip} went from {before} to {now}");
    }
}
