//! The files in `tests/` that record known failures and figures.
//!
//! With `SLOTSCOPE_RECORD=1`, the tests that read a record write it anew. A failure that is already
//! listed keeps its cause, and a new one gets the reason that the command gave.

use std::collections::BTreeMap;
use std::path::Path;

use testing::read_text;

use crate::workspace::project;

/// Each line of a record is a name, a tab, and a cause or a figure.
pub type Record = BTreeMap<String, String>;

pub fn read(path: &Path) -> Record {
    let entry = |line: &str| match line.split_once('\t') {
        Some((name, value)) if !value.is_empty() => (name.to_owned(), value.to_owned()),
        _ => panic!("{}: `{line}` needs a tab and a cause or figure", path.display()),
    };
    read_text(path).lines().map(entry).collect()
}

pub fn write_if_asked(path: &Path, record: &Record) {
    if std::env::var_os("SLOTSCOPE_RECORD").is_some() {
        let lines = record.iter().map(|(name, value)| format!("{name}\t{value}\n"));
        std::fs::write(path, lines.collect::<String>()).unwrap();
    }
}

/// Asserts that the `failures` are exactly those that a file in `tests/expected-failures` names.
pub fn assert_failures(file: &str, mut failures: Record) {
    let path = project("tests/expected-failures").join(file);
    for (name, cause) in read(&path) {
        failures.entry(name).and_modify(|reason| *reason = cause);
    }
    write_if_asked(&path, &failures);
    let expected = read(&path);
    let new: Vec<_> = failures.iter().filter(|(name, _)| !expected.contains_key(*name)).collect();
    let fixed: Vec<_> = expected.keys().filter(|name| !failures.contains_key(*name)).collect();
    assert!(
        new.is_empty() && fixed.is_empty(),
        "new failures: {new:#?}\nlisted, but passing: {fixed:#?}"
    );
}
