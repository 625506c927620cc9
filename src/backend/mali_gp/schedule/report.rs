//! Tells the observer how a block was scheduled.

use slotscope_view::Decision;

use super::board::FIRST_SPILL_HOME;
use super::graph::Task;
use super::list::{Event, Outcome};
use crate::backend::mali_gp::assembly::{Purpose, WordNotes};
use crate::backend::mali_gp::ir::Program;
use crate::backend::mali_gp::isa::{lane_name, rules};
use crate::trace::Observer;

/// `notes` are those of the block's own words.
pub fn block(
    program: &Program,
    block: usize,
    tasks: &[Task],
    outcome: &Outcome,
    notes: &[WordNotes],
    observer: &mut Observer,
) {
    let origin = |task: usize| program[tasks[task].node].origin;
    let mut report = |decision| observer.report(|| decision);
    report(Decision::Block { block: block as u32 });
    for (number, task) in tasks.iter().enumerate() {
        for edge in &task.successors {
            let (node, on) = (origin(edge.to as usize).id(), origin(number).id());
            report(Decision::Depends { node, on, kind: edge.kind, distance: edge.distance.into() });
        }
    }
    for &event in &outcome.events {
        report(match event {
            Event::Ready { task, at, priority } => {
                Decision::Ready { node: origin(task).id(), word: at as u32, priority }
            }
            Event::Refused { task, at, rule } => Decision::Refused {
                node: origin(task).id(),
                word: at as u32,
                slot: None,
                rule: rule.clone(),
            },
            Event::Placed { task, at } => {
                let cell = notes[at].cells().find(|(_, note)| note.origin == origin(task));
                let slot = cell.map_or(0, |(column, _)| column as u32);
                Decision::Placed { node: origin(task).id(), word: at as u32, slot }
            }
        });
    }
    for (at, word) in notes.iter().enumerate() {
        for (column, note) in word.cells().filter(|(_, note)| note.purpose != Purpose::Node) {
            report(Decision::Placed {
                node: note.origin.id(),
                word: at as u32,
                slot: column as u32,
            });
        }
    }
    for (task, stay) in outcome.stays.iter().enumerate() {
        let value = origin(task).id();
        match stay.map(|stay| usize::from(stay.home)) {
            Some(home @ ..FIRST_SPILL_HOME) => {
                let place = format!("${}.{}", home / 4, lane_name((home % 4) as u8));
                report(Decision::Assigned { value, place });
            }
            Some(_) => report(Decision::Spilled { value, rule: rules::REGISTERS_FULL.clone() }),
            None => {}
        }
    }
}
