//! Priorities from a trial schedule that is made from the end of the block backwards.
//!
//! Unlike heights, they know that units are scarce, so the work for the busiest unit starts early.
//! The trial knows nothing of registers or ports.

use backend::schedule::{OpId, OpMap};
use cranelift_entity::SecondaryMap;

use super::graph::{Graph, PartId};
use crate::isa::UnitSet;

/// Time counts back from the end of the block, in stages. A word has room for this many.
const STAGES: u32 = 8;
/// How far behind the earliest word so far a part looks for room, which keeps the time linear.
const REACH: usize = 16;

/// Gives each operation of `sequence`, from the last to the first, the latest units that are free.
pub fn deadlines(graph: &Graph, sequence: impl DoubleEndedIterator<Item = OpId>) -> OpMap<u32> {
    let mut deadlines = graph.dependences.table(|_| 0);
    let mut times = SecondaryMap::<PartId, u32>::with_capacity(graph.parts.len());
    let mut busy: Vec<UnitSet> = Vec::new();
    for id in sequence.rev().flat_map(|operation| graph.operations[operation].parts().rev()) {
        let part = &graph.parts[id];
        let edges = graph.part_dependences.edges_from(id).iter();
        let least = edges.map(|edge| times[edge.to] + edge.gap as u32).max().unwrap_or(0);
        let first = ((least / STAGES) as usize).max(busy.len().saturating_sub(REACH));
        let latest_in = |word: usize| {
            let free = part.units.without(busy.get(word).copied().unwrap_or_default());
            let slots = free
                .iter()
                .map(|unit| (STAGES * word as u32 + STAGES - 1 - u32::from(unit.stage()), unit));
            slots.filter(|&(time, _)| time >= least).min_by_key(|&(time, _)| time)
        };
        let (time, unit) = (first..).find_map(latest_in).expect("an empty word has every unit");
        let word = (time / STAGES) as usize;
        busy.resize(busy.len().max(word + 1), UnitSet::default());
        busy[word] = busy[word].with(unit);
        // The first part of a later operation may be earlier still, if only its last part waits for this.
        let later = graph.dependences.successors(part.operation).map(|it| deadlines[it]);
        (times[id], deadlines[part.operation]) = (time, later.fold(time, u32::max));
    }
    deadlines
}
