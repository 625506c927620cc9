//! Finds the comparisons whose operands a legal implementation could make exactly equal.
//!
//! Steering can set an input to the very value that the chip computes for an inexact expression,
//! such as a sine. Perturbed runs land around that value, but almost never on it.

use std::collections::BTreeMap;

use base::machine::{Choice, Tie, Trace};

/// A tie is possible where the gap between the operands varies among the runs by more than it misses
/// zero.
pub fn possible_ties(runs: impl Iterator<Item = Trace>) -> Vec<Tie> {
    let mut gaps = BTreeMap::new();
    for (site, coverage) in runs.flat_map(|trace| trace.conditions) {
        if matches!(coverage.choice, Choice::Comparison { is_integer: false } | Choice::Clamp) {
            let gap = coverage.gap();
            let [low, high] = gaps.entry(site).or_insert([gap; 2]);
            (*low, *high) = (low.min(gap), high.max(gap));
        }
    }
    let close = gaps.into_iter().filter(|&(_, [low, high])| low.max(-high) < high - low);
    close.map(|(site, [low, high])| Tie { site, largest_gap: high.max(-low) }).collect()
}
