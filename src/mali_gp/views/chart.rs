//! Live ranges: the registers, and beside them the results in flight.

use view::{LiveRange, RegisterChart, Transfer, TransferKind};

use super::word_label;
use crate::ir::assembly::Assembly;
use crate::isa::{REGISTERS, Selector, Unit, lane_name};

/// Each unit has two lanes, for the results of even and of odd words, which overlap.
const FIRST_FLIGHT_LANE: u32 = 4 * REGISTERS as u32;

pub fn chart(assembly: &Assembly) -> RegisterChart {
    let steps = assembly.words.len();
    let mut ranges: Vec<_> = (assembly.residences.iter())
        .map(|residence| LiveRange {
            lane: residence.lane.into(),
            first_step: *residence.words.start() as u32,
            last_step: *residence.words.end() as u32,
            name: residence
                .variable
                .map_or_else(|| residence.node.to_string(), |it| it.to_string()),
            origin: Some(residence.origin.id()),
        })
        .collect();
    let mut pressure = vec![0; steps];
    for range in &ranges {
        pressure[range.first_step as usize..range.last_step as usize]
            .iter_mut()
            .for_each(|it| *it += 1);
    }
    ranges.extend(
        (0..steps).flat_map(|at| Unit::ALL.map(|unit| flight(assembly, at, unit))).flatten(),
    );

    let mut lanes: Vec<u32> = ranges.iter().map(|range| range.lane).collect();
    lanes.sort();
    lanes.dedup();
    for range in &mut ranges {
        range.lane = lanes.partition_point(|&lane| lane < range.lane) as u32;
    }
    RegisterChart {
        lanes: lanes.into_iter().map(name).collect(),
        steps: (0..steps).map(word_label).collect(),
        ranges,
        pressure,
        capacity: assembly.register_lanes,
        transfers: (0..steps).flat_map(|at| transfers(assembly, at)).collect(),
    }
}

fn name(lane: u32) -> String {
    match lane.checked_sub(FIRST_FLIGHT_LANE) {
        None => format!("${}.{}", lane / 4, lane_name((lane % 4) as u8)),
        Some(index) => format!("^{}.{}", Unit::ALL[index as usize / 2].name(), index % 2),
    }
}

/// The time for which a unit's result is forwarded, if it is.
fn flight(assembly: &Assembly, at: usize, unit: Unit) -> Option<LiveRange> {
    let note = assembly.notes[at].units[unit as usize]?;
    let distance = [2, 1].into_iter().find(|&distance| {
        let (reader, selector) = (at + usize::from(distance), Selector::Forward(unit, distance));
        reader < assembly.words.len()
            && assembly.readers(reader, |it| it == selector).next().is_some()
    })?;
    Some(LiveRange {
        lane: FIRST_FLIGHT_LANE + 2 * unit as u32 + at as u32 % 2,
        first_step: at as u32,
        last_step: at as u32 + u32::from(distance),
        name: note.node.to_string(),
        origin: Some(note.origin.id()),
    })
}

fn transfers(assembly: &Assembly, at: usize) -> impl Iterator<Item = Transfer> + use<> {
    let reader = assembly.fill(at).and_then(|unit| assembly.notes[at].units[unit as usize]);
    let spills = assembly.spills(at).map(|note| (TransferKind::Spill, note));
    let all = spills.chain(reader.map(|note| (TransferKind::Fill, note)));
    all.map(move |(kind, note)| Transfer { step: at as u32, kind, origin: Some(note.origin.id()) })
}
