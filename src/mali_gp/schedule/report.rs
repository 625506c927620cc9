//! Tells the observer how a block was scheduled.

use base::trace::Observer;
use view::Decision;

use super::board::{FIRST_SPILL_HOME, Stay};
use super::graph::Task;
use super::list::{Event, Outcome};
use crate::ir::Program;
use crate::ir::assembly::WordNotes;
use crate::isa::{lane_name, rules};

/// The dependences, and what the list scheduler did.
pub fn choices(
    program: &Program,
    block: usize,
    tasks: &[Task],
    events: &[Event],
    observer: &mut Observer,
) {
    let origin = |task: usize| program[tasks[task].node].origin.id();
    let mut report = |decision| observer.report(|| decision);
    report(Decision::Block { block: block as u32 });
    for (number, task) in tasks.iter().enumerate() {
        for edge in &task.successors {
            let (node, on) = (origin(edge.to as usize), origin(number));
            report(Decision::Depends { node, on, kind: edge.kind, distance: edge.distance.into() });
        }
    }
    for &event in events {
        report(match event {
            Event::Ready { task, at, priority } => {
                Decision::Ready { node: origin(task), word: at as u32, priority }
            }
            Event::Refused { task, at, rule } => Decision::Refused {
                node: origin(task),
                word: at as u32,
                slot: None,
                rule: rule.clone(),
            },
            Event::Placed { task, at } => Decision::Chosen { node: origin(task), word: at as u32 },
            Event::Closed { at } => Decision::Closed { word: at as u32 },
        });
    }
}

/// The slots and the homes. `notes` are those of the block's own words.
pub fn results(
    program: &Program,
    tasks: &[Task],
    outcome: &Outcome,
    notes: &[WordNotes],
    observer: &mut Observer,
) {
    let mut report = |decision| observer.report(|| decision);
    for (word, notes) in (0..).zip(notes) {
        for (column, note) in notes.cells() {
            report(Decision::Placed { node: note.origin.id(), word, slot: column as u32 });
        }
    }
    let stays = tasks.iter().zip(&outcome.stays);
    let mut stays: Vec<(_, Stay)> =
        stays.filter_map(|(task, &stay)| Some((program[task.node].origin.id(), stay?))).collect();
    stays.sort_by_key(|(_, stay)| stay.stored);
    let mut residents: Vec<(_, Stay)> = Vec::new();
    for (value, stay) in stays {
        residents.retain(|(_, other)| other.last_fetch > stay.stored);
        if let home @ ..FIRST_SPILL_HOME = usize::from(stay.home) {
            let place = format!("${}.{}", home / 4, lane_name((home % 4) as u8));
            report(Decision::Assigned { value, place });
            residents.push((value, stay));
        } else {
            report(Decision::Crowded { values: residents.iter().map(|it| it.0).collect() });
            report(Decision::Spilled { value, rule: rules::REGISTERS_FULL.clone() });
        }
    }
}
