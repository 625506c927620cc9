//! Tells the observer how a block was scheduled.

use backend::schedule::OpId;
use base::trace::Observer;
use view::{Decision, Sort};

use super::graph::Graph;
use super::list::{Event, Schedule};
use super::table::{FIRST_SPILL_LOCATION, Storage};
use crate::ir::assembly::WordNotes;
use crate::isa::{component_name, rules};

/// Reports the dependences, and what the list scheduler did.
pub fn choices(block: usize, graph: &Graph, events: &[Event], observer: &mut Observer) {
    let origin = |operation: OpId| graph.operations[operation].origin.id();
    let mut report = |decision| observer.report(|| decision);
    report(Decision::Block { block: block as u32 });
    for id in graph.operations.keys() {
        for edge in graph.dependences.edges_from(id) {
            let (node, on) = (origin(edge.to), origin(edge.from));
            report(Decision::Depends { node, on, kind: edge.kind, distance: edge.distance });
        }
    }
    for &event in events {
        report(match event {
            Event::Ready { operation, at, priority } => {
                Decision::Ready { node: origin(operation), word: at as u32, priority }
            }
            Event::Refused { operation, at, rule } => Decision::Refused {
                node: origin(operation),
                word: at as u32,
                slot: None,
                rule: rule.clone(),
            },
            Event::Placed { operation, at } => {
                Decision::Chosen { node: origin(operation), word: at as u32 }
            }
            Event::Closed { at } => Decision::Closed { word: at as u32 },
        });
    }
}

const TOO_LATE: &str = "Values get registers in the order in which forwarding would lose them, and keep them, so it is the latecomer that goes.";

/// Reports the slot of each operation and the location of each stored value. `notes` are those of
/// the block's own words.
pub fn results(graph: &Graph, schedule: &Schedule, notes: &[WordNotes], observer: &mut Observer) {
    let mut report = |decision| observer.report(|| decision);
    for (word, notes) in (0..).zip(notes) {
        for (column, note) in notes.cells() {
            report(Decision::Placed { node: note.origin.id(), word, slot: column as u32 });
        }
    }
    let storages = graph.operations.values().zip(schedule.storages.values());
    let mut storages: Vec<(_, Storage)> = storages
        .filter_map(|(operation, &storage)| Some((operation.origin.id(), storage?)))
        .collect();
    storages.order_by_key(|(_, storage)| storage.stored);
    let mut in_registers: Vec<(_, Storage)> = Vec::new();
    for (value, storage) in storages {
        in_registers.retain(|(_, other)| other.last_fetch > storage.stored);
        if let location @ ..FIRST_SPILL_LOCATION = usize::from(storage.location) {
            report(Decision::Assigned { value, place: component_name(location as u8) });
            in_registers.push((value, storage));
        } else {
            report(Decision::Crowded { values: in_registers.iter().map(|it| it.0).collect() });
            report(Decision::Spilled { value, rule: rules::REGISTERS_FULL.with_detail(TOO_LATE) });
        }
    }
}
