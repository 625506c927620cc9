//! Finds the instructions of a log's NIR that no word computes.

use std::collections::{BTreeMap, BTreeSet};

use backend::log::{LogFormat, Purpose};
use nir::{Shader, Value};
use view::Sort;

use super::operations::{self, Operations, Sites};

/// The instructions of the NIR for which the words have too few operations of their opcode.
/// Among alike ones, those are taken that runs match least often.
pub fn missing(
    nir: &Shader,
    format: &dyn LogFormat,
    sites: &Sites,
    runs: &[Operations],
) -> Vec<Value> {
    // The driver drops an addition of zero.
    let is_kept = |inst: &nir::Inst| !inst.srcs.iter().any(|&src| nir.constant(src) == Some(0));
    let mut shortfalls = Vec::new();
    for ops in format.one_to_one() {
        let insts = nir
            .iter()
            .filter(|(_, inst)| inst.alu_op().is_some_and(|op| ops.contains(&op)) && is_kept(inst));
        let lanes = Vec::from_iter(
            insts.flat_map(|(value, inst)| (0..inst.width).map(move |lane| (value, lane))),
        );
        let words = sites.values().filter(|site| site.purpose == Purpose::Computes(ops)).count();
        shortfalls.extend(
            lanes.len().checked_sub(words).filter(|&it| it > 0).map(|count| (lanes, count)),
        );
    }
    let mut missing = BTreeSet::new();
    if !shortfalls.is_empty() {
        let matches = matches(runs);
        for (mut lanes, count) in shortfalls {
            lanes.retain(|lane| matches.get(lane).is_some_and(|&(matched, runs)| matched < runs));
            lanes.order_by_key(|lane| 1000 * matches[lane].0 / matches[lane].1);
            missing.extend(lanes.into_iter().take(count).map(|it| it.0));
        }
    }
    if sites.values().all(|site| site.purpose != Purpose::Indexes) && !missing.is_empty() {
        let is_indexed = |inst| operations::run_time_index(nir, inst).is_some();
        missing.extend(nir.iter().filter(|it| is_indexed(it.1)).map(|it| it.0));
    }
    nir.iter().map(|it| it.0).filter(|value| missing.contains(value)).collect()
}

/// For each lane of an instruction, in how many runs a word matched its first execution, and in
/// how many it ran.
fn matches(runs: &[Operations]) -> BTreeMap<(Value, u8), (u32, u32)> {
    let mut counts = BTreeMap::<_, (u32, u32)>::new();
    for run in runs {
        let mut seen = BTreeSet::new();
        for (it, is_claimed) in run.wanted.iter().zip(run.claims()) {
            if seen.insert((it.value, it.lane)) {
                let (matched, runs) = counts.entry((it.value, it.lane)).or_default();
                (*matched, *runs) = (*matched + u32::from(is_claimed), *runs + 1);
            }
        }
    }
    counts
}
