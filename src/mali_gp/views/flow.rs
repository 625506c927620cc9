//! What each unit and each store of a word reads and writes.

use backend::flow::{Effect, Flow, FlowInstruction, Place, Reads, Sink};

use crate::ir::assembly::Assembly;
use crate::isa::{
    Destination, FIRST_STORE_COLUMN, Instruction, Opcode, Port0, REGISTERS, Selector, Unit,
    component_name, field,
};

/// Places are numbered in this order: register lanes, address registers, one place for all of
/// memory, and forwarded results.
const ADDRESSES: u32 = 4 * REGISTERS as u32;
const MEMORY: u32 = ADDRESSES + 4;
const RESULTS: u32 = MEMORY + 1;

fn register(number: u32, lane: u8) -> Place {
    Place::from_u32(4 * number + u32::from(lane))
}

/// A result lasts two more words, so each unit has three places.
fn result(unit: Unit, at: usize) -> Place {
    Place::from_u32(RESULTS + 3 * unit as u32 + at as u32 % 3)
}

fn place_name(place: Place) -> String {
    match place.as_u32() {
        lane @ ..ADDRESSES => component_name(lane as u8),
        address @ ADDRESSES..MEMORY => format!("addr{}", address - ADDRESSES),
        MEMORY => "memory".to_owned(),
        index => format!("the result of {}", Unit::ALL[(index - RESULTS) as usize / 3].name()),
    }
}

pub fn flow(assembly: &Assembly) -> Flow {
    let instruction = |at: usize| FlowInstruction {
        at: at as u32,
        label: format!("{at:03}"),
        title: format!("instruction {at}"),
        next: [at + 1].into_iter().chain(assembly.words[at].branch_target()).collect(),
        effects: [unit_effects(assembly, at), store_effects(assembly, at)].concat(),
    };
    // Forwarded results count as given, because the legality checker already reports a missing one.
    let given = (MEMORY..RESULTS + 3 * Unit::ALL.len() as u32).map(Place::from_u32).collect();
    let instructions = (0..assembly.words.len()).map(instruction).collect();
    Flow { instructions, register_lanes: ADDRESSES, given, place_name }
}

fn reads(words: &[Instruction], at: usize, selector: Selector) -> [Option<Place>; 2] {
    let port0 = |word: Instruction, lane| match word.port0() {
        Port0::Register(number) => Some(register(number.into(), lane)),
        Port0::Attribute(_) => None,
    };
    let place = match selector {
        Selector::Port0(lane) => port0(words[at], lane),
        Selector::EarlierPort0(lane) => at.checked_sub(1).and_then(|at| port0(words[at], lane)),
        Selector::Port1(lane) => Some(register(words[at].get(field::PORT1_ADDRESS), lane)),
        Selector::Forward(unit, distance) => Some(result(unit, at + 3 - usize::from(distance))),
        Selector::Memory(_) => {
            let index = words[at].memory_index().ok().flatten();
            return [Some(MEMORY), index.map(|it| ADDRESSES + it as u32)]
                .map(|place| place.map(Place::from_u32));
        }
        Selector::Identity | Selector::Unused | Selector::Unknown(_) => None,
    };
    [place, None]
}

fn unit_effects(assembly: &Assembly, at: usize) -> Vec<Effect> {
    let effects = assembly.words[at].operations().filter_map(|(unit, operation)| {
        let inputs = operation.inputs.iter().map(|it| reads(&assembly.words, at, it.selector));
        let address = operation.opcode.ok().and_then(Opcode::address_register);
        let place = address.map_or(result(unit, at), |it| Place::from_u32(ADDRESSES + it as u32));
        let origin = assembly.notes[at].units[unit as usize]?.origin;
        let reads = inputs.flatten().flatten().collect();
        Some(Effect::new((0, unit as u8), origin, reads, Sink::Write(place)))
    });
    effects.collect()
}

/// The effects of the stores and the branch, which read results of their own word.
fn store_effects(assembly: &Assembly, at: usize) -> Vec<Effect> {
    let (word, notes) = (assembly.words[at], &assembly.notes[at]);
    let taking = |unit, column, origin, sink| {
        Effect::new((1, column), origin, Reads::from_slice(&[result(unit, at)]), sink)
    };
    let stores = word.stores().filter_map(|(destination, lane, unit)| {
        let sink = match destination {
            Destination::Register(number) => Sink::Write(register(number.into(), lane)),
            Destination::Temporary => Sink::MayWrite(Place::from_u32(MEMORY)),
            Destination::Varying(slot) => {
                let mut outputs = assembly.layout.outputs.iter();
                let output = outputs.find(|it| (it.slot, it.lane) == (slot.into(), lane));
                output.map_or(Sink::Memory, |it| Sink::Output(it.location, it.component))
            }
        };
        let origin = notes.stores[usize::from(lane)]?.origin;
        Some(taking(unit, FIRST_STORE_COLUMN as u8 + lane, origin, sink))
    });
    let branch = word.branch_target().and(notes.units[Unit::Pass as usize]);
    let branch = branch.map(|it| taking(Unit::Pass, Unit::Pass as u8, it.origin, Sink::Condition));
    stores.chain(branch).collect()
}
