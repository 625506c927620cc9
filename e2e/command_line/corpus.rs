//! The reference corpus on every target, against the recorded failures and size ratios.
//!
//! `SLOTSCOPE_RECORD=1 cargo test --test suite corpus` writes both records anew. It keeps the causes
//! that are there, and gives a new failure the runner's reason.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use testing::{files_below, read_text, shared};

use crate::workspace::{CHIPS, Run, Workspace, project};

/// The lines of a record: a name, a tab, and a cause or a figure.
type Record = BTreeMap<String, String>;

fn read_record(path: &Path) -> Record {
    let entry = |line: &str| match line.split_once('\t') {
        Some((name, value)) if !value.is_empty() => (name.to_owned(), value.to_owned()),
        _ => panic!("{}: `{line}` needs a tab and a cause or figure", path.display()),
    };
    read_text(path).lines().map(entry).collect()
}

/// Returns whether it did.
fn write_record_if_asked(path: &Path, record: &Record) -> bool {
    let is_asked = std::env::var_os("SLOTSCOPE_RECORD").is_some();
    if is_asked {
        let lines = record.iter().map(|(name, value)| format!("{name}\t{value}\n"));
        fs::write(path, lines.collect::<String>()).unwrap();
    }
    is_asked
}

/// The target's list, the compile-only tests, and the cases whose first line names the target.
fn tests_for(target: &str, root: &Path) -> Vec<PathBuf> {
    if target == "metal" {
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
    let Some(corpus) = shared("corpus") else { return };
    let root = corpus.parent().unwrap();
    let relative = |path: &Path| path.strip_prefix(root).unwrap().display().to_string();
    let tests = tests_for(target, root);
    let workspace = Workspace::new();
    workspace.write("list.txt", tests.iter().map(|path| relative(path) + "\n").collect::<String>());
    let run =
        Run::of(workspace.command(&format!("test -t {target} --list list.txt")).arg(root), b"");
    let rows = run.rows();
    assert_eq!(rows.len(), tests.len(), "{}", run.stderr);

    let path = project(&format!("tests/expected-failures/{target}.txt"));
    let expected = read_record(&path);
    // A skip is not a pass, and neither is a run in the interpreter, which comes with a remark.
    let failures = rows.iter().filter(|row| row[0] != "pass" || !row[2].is_empty()).map(|row| {
        let name = relative(Path::new(row[1]));
        let cause = expected.get(&name).map_or(row[2], String::as_str).to_owned();
        (name, cause)
    });
    let failures: Record = failures.collect();
    if !write_record_if_asked(&path, &failures) {
        let new: Vec<_> =
            failures.iter().filter(|(name, _)| !expected.contains_key(*name)).collect();
        let fixed: Vec<_> = expected.keys().filter(|name| !failures.contains_key(*name)).collect();
        assert!(
            new.is_empty() && fixed.is_empty(),
            "new failures: {new:#?}\nlisted, but passing: {fixed:#?}"
        );
    }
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
    for target in CHIPS {
        let workspace = Workspace::new();
        let mut command =
            workspace.command(&format!("stats apps -t {target} --baseline mesa/stats.tsv"));
        let run = Run::of(command.current_dir(&corpus), b"");
        for line in run.stdout.lines().filter_map(|line| line.strip_prefix("size ratio ")) {
            let (unit, rest) = line.split_once(": ").unwrap();
            ratios.insert(unit.to_owned(), rest.split(' ').next().unwrap().to_owned());
        }
    }
    let path = project("tests/size-ratios.txt");
    write_record_if_asked(&path, &ratios);
    let recorded = read_record(&path);
    assert!(ratios.keys().eq(recorded.keys()) && ratios.len() == 3 * CHIPS.len(), "{ratios:#?}");
    for (unit, ratio) in &ratios {
        let [now, before] = [ratio, &recorded[unit]].map(|figure| figure.parse::<f64>().unwrap());
        assert!(now <= before, "the size ratio of {unit} went from {before} to {now}");
    }
}

#[test]
fn the_pixel_scheduler_ends_on_every_application_with_few_registers() {
    let Some(corpus) = shared("corpus") else { return };
    let workspace = Workspace::new();
    let compiled = |options: &str| {
        let mut command = workspace.command(&format!("stats apps -t mali400 -s fs {options}"));
        let run = Run::of(command.current_dir(&corpus), b"");
        run.stdout.lines().filter(|line| line.contains("\tfs\tok\t")).count()
    };
    let with_all_registers = compiled("");
    assert!(with_all_registers >= 225);
    assert_eq!(compiled("--register-limit 4 --heuristic source-order"), with_all_registers);
}
