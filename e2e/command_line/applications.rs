//! `check` on every application shader of the reference corpus, for every target.
//!
//! No mismatch or internal error is allowed. A stage that is refused, unproved or inconclusive
//! must be listed with its cause in `tests/expected-failures/check/`.

use std::collections::BTreeSet;

use testing::{files_below, shared};

use crate::record::{self, Record};
use crate::workspace::{CHIPS, Run, Workspace};

#[test]
#[ignore = "slow unless optimised, so `./x test release` runs it on the packaged command"]
fn every_stage_of_every_application_agrees_on_every_target_or_is_listed() {
    let Some(corpus) = shared("corpus") else { return };
    let workspace = Workspace::new();
    let run = |arguments: String| {
        let run = Run::of(workspace.command(&arguments).current_dir(&corpus), b"");
        assert!(
            matches!(run.status, Some(0 | 1 | 4)),
            "{arguments}: {:?}\n{}",
            run.status,
            run.stderr
        );
        run
    };
    let plain = slotscope::targets::TARGETS.all().map(|target| (target.name(), ""));
    for (target, option) in plain.chain(CHIPS.map(|chip| (chip, "--like-mesa"))) {
        let check = run(format!("check apps -t {target} {option}"));
        let (mut exceptions, mut agreed, mut not_compiled) = (Record::new(), 0, BTreeSet::new());
        for row in check.rows() {
            match row[..] {
                ["agree", path, stage, detail]
                    if CHIPS.contains(&target) && !detail.contains("proved from") =>
                {
                    exceptions.insert(format!("{path} {stage} unproved"), detail.to_owned());
                }
                ["agree", ..] => agreed += 1,
                ["error", path, ..] => _ = not_compiled.insert(path),
                ["inconclusive", path, stage, reason] => {
                    exceptions.insert(format!("{path} {stage} inconclusive"), reason.to_owned());
                }
                _ => panic!("{target}: {row:?}"),
            }
        }
        // `check` reports only that a program does not compile; `stats` names the stage and the cause.
        if !not_compiled.is_empty() {
            let paths = Vec::from_iter(not_compiled).join(" ");
            let stats = run(format!("stats {paths} -t {target} {option}"));
            for row in stats.rows()[1..].iter().filter(|row| row[3] != "ok") {
                exceptions.insert(format!("{} {} refused", row[0], row[2]), row[4].to_owned());
            }
        }
        // Every application has a vertex and a fragment stage.
        let stages = 2 * files_below(&corpus.join("apps")).len();
        assert_eq!(agreed + exceptions.len(), stages, "{target}: a stage has no verdict");
        record::assert_failures(&format!("check/{target}{option}.txt"), exceptions);
    }
}

/// `mutate` itself fails if a mutant that counts is proved.
#[test]
#[ignore = "slow unless optimised, so `./x test release` runs it on the packaged command"]
fn a_sample_of_mutants_is_never_proved_and_escapes_only_where_listed() {
    let Some(corpus) = shared("corpus") else { return };
    let (workspace, mut escapes) = (Workspace::new(), Record::new());
    for chip in CHIPS {
        let mut command = workspace.command(&format!("mutate apps -t {chip} --every 24"));
        let run = Run::of(command.current_dir(&corpus), b"").expect(0);
        let mut counting = 0;
        for row in run.rows() {
            match row[..] {
                [form, path, stage, change, _evidence] => {
                    escapes.insert(format!("{chip} {path} {stage} {form}"), change.to_owned());
                }
                [target, _, _, _, count, ..] if target == chip => {
                    counting += count.parse::<u32>().unwrap()
                }
                _ => {}
            }
        }
        assert!(counting >= 30, "{chip}: only {counting} mutants count");
    }
    record::assert_failures("check/mutants.txt", escapes);
}
