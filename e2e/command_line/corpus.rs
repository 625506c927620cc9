//! The reference corpus on every target, against the recorded failures and size ratios.

use std::path::{Path, PathBuf};

use testing::{files_below, read_text, shared};

use crate::record::{self, Record};
use crate::workspace::{CHIPS, Run, Workspace, project};

/// The target's list, the compile-only tests, and the cases whose first line names the target.
fn tests_for(target: &str, root: &Path) -> Vec<PathBuf> {
    if matches!(target, "metal" | "vliw") {
        // It has no list, and takes every test of the vertex and fragment stages.
        return ["basic", "modern"]
            .map(|it| files_below(&root.join("corpus/run").join(it)))
            .concat();
    }
    let list = read_text(&root.join(format!("corpus/lists/{target}.txt")));
    let mut tests: Vec<_> = list.lines().map(|path| root.join("corpus").join(path)).collect();
    tests.extend(files_below(&root.join("corpus/compile")));
    let applies = |case: &PathBuf| {
        target == "nir" || read_text(case).lines().next().unwrap().contains(target)
    };
    tests.extend(files_below(&root.join("cases")).into_iter().filter(applies));
    tests
}

fn only_expected_failures(target: &str) {
    only_expected_failures_with(target, "");
    if CHIPS.contains(&target) {
        only_expected_failures_with(target, "--like-mesa");
    }
}

fn only_expected_failures_with(target: &str, option: &str) {
    let Some(corpus) = shared("corpus") else { return };
    let root = corpus.parent().unwrap();
    let relative = |path: &Path| path.strip_prefix(root).unwrap().display().to_string();
    let tests = tests_for(target, root);
    let workspace = Workspace::new();
    workspace.write("list.txt", tests.iter().map(|path| relative(path) + "\n").collect::<String>());
    let run = Run::of(
        workspace.command(&format!("test -t {target} {option} --list list.txt")).arg(root),
        b"",
    );
    let rows = run.rows();
    assert_eq!(rows.len(), tests.len(), "{}", run.stderr);

    // A skip is not a pass, and neither is a run in the interpreter, which comes with a remark.
    let failures = rows.iter().filter(|row| row[0] != "pass" || !row[2].is_empty());
    let failures = failures.map(|row| (relative(Path::new(row[1])), row[2].to_owned()));
    record::assert_failures(&format!("{target}{option}.txt"), failures.collect());
}

#[test]
fn nir() {
    only_expected_failures("nir");
}

#[test]
fn mali400() {
    only_expected_failures("mali400");
}

#[test]
fn metal() {
    only_expected_failures("metal");
}

#[test]
fn vliw() {
    only_expected_failures("vliw");
}

#[test]
fn evergreen() {
    only_expected_failures("evergreen");
}

#[test]
fn cayman() {
    only_expected_failures("cayman");
}

#[test]
fn no_size_ratio_is_worse_than_recorded() {
    let Some(corpus) = shared("corpus") else { return };
    let mut ratios = Record::new();
    for (target, option) in CHIPS.into_iter().flat_map(|it| [(it, ""), (it, " --like-mesa")]) {
        let workspace = Workspace::new();
        let mut command =
            workspace.command(&format!("stats apps -t {target}{option} --baseline mesa/stats.tsv"));
        let run = Run::of(command.current_dir(&corpus), b"");
        for line in run.stdout.lines().filter_map(|line| line.strip_prefix("size ratio ")) {
            let (unit, rest) = line.split_once(": ").unwrap();
            ratios.insert(format!("{unit}{option}"), rest.split(' ').next().unwrap().to_owned());
        }
    }
    let path = project("tests/size-ratios.txt");
    record::write_if_asked(&path, &ratios);
    let recorded = record::read(&path);
    assert!(ratios.keys().eq(recorded.keys()) && ratios.len() == 6 * CHIPS.len(), "{ratios:#?}");
    for (unit, ratio) in &ratios {
        let [now, before] = [ratio, &recorded[unit]].map(|figure| figure.parse::<f64>().unwrap());
        assert!(now <= before, "the size ratio of {unit} went from {before} to {now}");
    }
}

#[test]
fn the_pixel_scheduler_ends_on_every_application_with_few_registers() {
    let Some(corpus) = shared("corpus") else { return };
    let workspace = Workspace::new();
    let run = Run::of(
        workspace
            .command("stats apps -t mali400 -s fs --register-limit 4 --heuristic source-order")
            .current_dir(&corpus),
        b"",
    );
    // The shaders that are refused must be those that are refused with all registers.
    let refused = record::read(&project("tests/expected-failures/check/mali400.txt"));
    let rows = run.rows();
    assert_eq!(rows[1..].len(), files_below(&corpus.join("apps")).len(), "{}", run.stderr);
    for row in &rows[1..] {
        let is_known = refused.contains_key(&format!("{} fs refused", row[0]));
        assert_eq!(row[3] != "ok", is_known, "{row:?}");
    }
}
