//! Keeps a fault of Rust 1.95 and 1.96 out of the optimised builds.
//!
//! When a comparison with a constant is branched on, those compilers branch on the operand instead
//! and delete the comparison, even if something else still reads it. The optimised MIR then reads a
//! `bool` that nothing assigns.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};

use testing::files_below;

/// Names each function that reads a `bool` which it never assigns or borrows, with that local.
fn unassigned_reads(lines: impl Iterator<Item = String>) -> Vec<String> {
    let (mut found, mut function) = (Vec::new(), String::new());
    let (mut unassigned, mut read) = (BTreeSet::new(), BTreeSet::new());
    for line in lines {
        let statement = line.trim_start();
        if line == "}" {
            found.extend(
                unassigned.intersection(&read).map(|local| format!("{local} in {function}")),
            );
            (unassigned, read) = Default::default();
        } else if statement.len() == line.len() {
            function = line;
        } else if let Some(declaration) = statement.strip_prefix("let ") {
            let local = declaration.trim_start_matches("mut ").strip_suffix(": bool;");
            unassigned.extend(local.map(str::to_owned));
        } else if !unassigned.is_empty() && !statement.starts_with("debug ") {
            let words = statement.split([' ', '(', ')', '[', ']', ',', ';', '&']);
            for (before, word) in std::iter::once("").chain(words.clone()).zip(words) {
                match before {
                    _ if !unassigned.contains(word) => {}
                    "copy" | "move" => _ = read.insert(word.to_owned()),
                    "StorageLive" | "StorageDead" => {}
                    _ => _ = unassigned.remove(word),
                }
            }
        }
    }
    found
}

#[test]
fn a_read_of_a_deleted_comparison_is_found() {
    let scan = |comparison: &str| {
        let mir = format!(
            "fn eat(_1: u8) -> usize {{
    let mut _2: bool;
    bb0: {{
        StorageLive(_2);
        {comparison}
        _0 = copy _2 as usize (IntToInt);
        switchInt(copy _1) -> [7: bb1, otherwise: bb2];
    }}
}}"
        );
        unassigned_reads(mir.lines().map(str::to_owned))
    };
    assert_eq!(scan(""), ["_2 in fn eat(_1: u8) -> usize {"]);
    assert_eq!(scan("_2 = Eq(copy _1, const 7_u8);"), [""; 0]);
}

#[test]
#[ignore = "needs the MIR that `./x package` leaves, so `./x test release` runs it"]
fn no_optimised_crate_reads_a_deleted_comparison() {
    let folders = std::env::var_os("SLOTSCOPE_MIR").expect("SLOTSCOPE_MIR lists folders of MIR");
    for folder in std::env::split_paths(&folders) {
        let mut files = files_below(&folder);
        files.retain(|path| path.extension().is_some_and(|it| it == "mir"));
        assert!(!files.is_empty(), "{} holds no MIR", folder.display());
        for path in files {
            let lines = BufReader::new(File::open(&path).unwrap()).lines().map(Result::unwrap);
            assert_eq!(unassigned_reads(lines), [""; 0], "{}", path.display());
        }
    }
}
