//! The live ranges of the registers, and beside them those of forwarded results.

use backend::chart::{ChartBuilder, ValueLabel};
use view::{RegisterChart, TransferKind};

use super::word_label;
use crate::ir::assembly::Assembly;
use crate::isa::{REGISTERS, Selector, Unit, component_name};

/// Each unit has two lanes, for the results of even and of odd words, which overlap.
const FIRST_FORWARDING_LANE: u32 = 4 * REGISTERS as u32;

pub fn chart(assembly: &Assembly) -> RegisterChart {
    let mut builder = ChartBuilder::new(assembly.register_lanes);
    for at in 0..assembly.words.len() {
        builder.add_step(word_label(at));
        add_transfers(&mut builder, assembly, at);
    }
    for range in &assembly.residences {
        let name = range.variable.map_or_else(|| range.node.to_string(), |it| it.to_string());
        let steps = *range.words.start() as u32..=*range.words.end() as u32;
        builder.add_range(
            range.lane.into(),
            steps,
            ValueLabel { name, origin: Some(range.origin) },
        );
    }
    for (at, notes) in assembly.notes.iter().enumerate() {
        for (unit, note) in Unit::ALL.into_iter().zip(notes.units) {
            if let Some(note) = note
                && let Some(distance) = forwarding_distance(assembly, at, unit)
            {
                let step = at as u32;
                let lane = FIRST_FORWARDING_LANE + 2 * unit as u32 + step % 2;
                let label = ValueLabel { name: note.node.to_string(), origin: Some(note.origin) };
                builder.add_forwarded(lane, step..=step + u32::from(distance), label);
            }
        }
    }
    builder.finish(name)
}

fn name(lane: u32) -> String {
    match lane.checked_sub(FIRST_FORWARDING_LANE) {
        None => component_name(lane as u8),
        Some(index) => format!("^{}.{}", Unit::ALL[index as usize / 2].name(), index % 2),
    }
}

/// How many words later a unit's result is last read by forwarding, if it is read so at all.
fn forwarding_distance(assembly: &Assembly, at: usize, unit: Unit) -> Option<u8> {
    [2, 1].into_iter().find(|&distance| {
        let (reader, selector) = (at + usize::from(distance), Selector::Forward(unit, distance));
        reader < assembly.words.len()
            && assembly.readers(reader, |it| it == selector).next().is_some()
    })
}

fn add_transfers(builder: &mut ChartBuilder, assembly: &Assembly, at: usize) {
    for note in assembly.spills(at) {
        builder.add_transfer(at as u32, TransferKind::Spill, Some(note.origin));
    }
    if let Some(note) = assembly.fill(at).and_then(|unit| assembly.notes[at].units[unit as usize]) {
        builder.add_transfer(at as u32, TransferKind::Fill, Some(note.origin));
    }
}
