//! Checks words against the rules that no interlock enforces.
//!
//! Words that pass never notice a result that is on its way. They would therefore compute the same
//! if every latency were 1, which the proof relies on.

use backend::Violation;
use view::{Rule, Sort};

use super::{Issued, Word, successors};
use crate::machine::Machine;

pub static DECODING: Rule = Rule::new("decoding", "The dwords are not a program for this machine.");
static LATENCY: Rule = Rule::new(
    "latency",
    "A register is read before the result that is on its way to it has arrived. Nothing waits for it, so the old value is read.",
);
static WRITE_ORDER: Rule = Rule::new(
    "write-order",
    "Two results for one register must be issued in different words, and arrive in that order.",
);
static ONE_BRANCH: Rule = Rule::new(
    "one-branch",
    "A branch cannot share a word with another, or stand in another's delay.",
);
static BRANCH_TARGET: Rule = Rule::new(
    "branch-target",
    "A branch must go to a word outside every branch's delay, or to the end, and its own delay must be within the program.",
);

pub fn violations(machine: &Machine, words: &[Word]) -> Vec<Violation> {
    let mut found = Vec::new();
    let mut report =
        |at: usize, rule: &Rule| found.push(Violation { at: at as u32, rule: rule.clone() });
    let delay = machine.branch_delay as usize;
    let branches = |words: &[Word]| {
        words.iter().flatten().filter(|it| it.operation.opcode.target().is_some()).count()
    };
    for (at, word) in words.iter().enumerate() {
        for issued in word {
            check_result(machine, words, (at, issued), &mut report);
            let Some(target) = issued.operation.opcode.target() else { continue };
            if branches(&words[at.saturating_sub(delay)..=at]) > 1 {
                report(at, &ONE_BRANCH);
            }
            let before_target = words.get((target as usize).saturating_sub(delay)..target as usize);
            if at + delay >= words.len() || before_target.is_none_or(|it| branches(it) > 0) {
                report(at, &BRANCH_TARGET);
            }
        }
    }
    found.order_by_key(|it| it.at);
    found.dedup();
    found
}

/// Follows every path from an operation until its result arrives.
fn check_result(
    machine: &Machine,
    words: &[Word],
    (start, writer): (usize, &Issued),
    report: &mut impl FnMut(usize, &Rule),
) {
    let Some(register) = writer.operation.dest else { return };
    if words[start].iter().filter(|it| it.operation.dest == Some(register)).count() > 1 {
        report(start, &WRITE_ORDER);
    }
    let (latency, mut reached) = (machine.latency(writer.operation.class()), vec![start]);
    for elapsed in 1..latency {
        let next = reached.iter().flat_map(|&at| successors(words, machine.branch_delay, at));
        reached = next.collect();
        reached.order();
        reached.dedup();
        for &at in &reached {
            for Issued { operation, .. } in &words[at] {
                if operation.reads().any(|it| it == register) {
                    report(at, &LATENCY);
                }
                if operation.dest == Some(register)
                    && elapsed + machine.latency(operation.class()) <= latency
                {
                    report(at, &WRITE_ORDER);
                }
            }
        }
    }
}
