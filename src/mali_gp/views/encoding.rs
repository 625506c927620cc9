//! Each word split into its fields, with what their values mean.

use view::{BitField, EncodedRow, Encoding};

use super::word_label;
use crate::ir::assembly::{Assembly, Note};
use crate::isa::field::*;
use crate::isa::{FIELDS, Family, Field, Part, STORE_SOURCES, Selector, Unit, describe_input};

pub fn encoding(assembly: &Assembly) -> Encoding {
    let row = |at: usize| EncodedRow {
        offset: 4 * at as u32,
        dwords: assembly.words[at].dwords().to_vec(),
        fields: FIELDS.iter().map(|field| bit_field(assembly, at, field)).collect(),
    };
    Encoding { rows: (0..assembly.words.len()).map(row).collect() }
}

fn bit_field(assembly: &Assembly, at: usize, field: &Field) -> BitField {
    let unit = match field.part {
        Part::Unit(unit) => unit.name(),
        Part::Port0 => "port0",
        Part::Port1 => "port1",
        Part::Memory => "mem",
        Part::Store(_) => "store",
        Part::Branch => "branch",
    };
    BitField {
        unit: unit.into(),
        name: field.name.into(),
        low_bit: field.low_bit,
        width: field.width,
        meaning: meaning(assembly, at, field),
        help: field.help.into(),
        origin: note(assembly, at, field).map(|note| note.origin.id()),
    }
}

fn note(assembly: &Assembly, at: usize, field: &Field) -> Option<Note> {
    let (word, notes) = (assembly.words[at], &assembly.notes[at]);
    let unit = |unit: Unit| notes.units[unit as usize];
    if let Some(lane) = STORE_SOURCES.iter().position(|&it| it == field) {
        return notes.stores[lane];
    }
    match field.part {
        _ if field == MUL_OPCODE => unit(Unit::Mul0).or(unit(Unit::Mul1)),
        Part::Unit(Unit::Mul1)
            if word.opcode(Family::Multipliers).is_ok_and(|it| it.takes_both_multipliers()) =>
        {
            unit(Unit::Mul0)
        }
        Part::Unit(own) => unit(own),
        Part::Store(half) => {
            notes.stores[2 * usize::from(half)..][..2].iter().find_map(|&note| note)
        }
        Part::Branch => word.branch_target().and(unit(Unit::Pass)),
        Part::Port0 | Part::Port1 | Part::Memory => None,
    }
}

fn meaning(assembly: &Assembly, at: usize, field: &Field) -> String {
    let word = assembly.words[at];
    let value = word.get(field);
    let is_among = |fields: &[&Field]| fields.contains(&field);
    let input = |unit, selector| describe_input(&assembly.words, at, unit, selector);
    let vector = |selector| input(Unit::Pass, selector).trim_end_matches(".x").to_owned();
    let idle_or_unknown = |idle| if value == field.idle { idle } else { "unknown" };
    match field.part {
        _ if field.width == 1 => ["no", "yes"][value as usize].to_owned(),
        Part::Unit(unit) if is_among(&[ADD_OPCODE, MUL_OPCODE, PASS_OPCODE, COMPLEX_OPCODE]) => {
            word.opcode(Family::of(unit))
                .map_or(idle_or_unknown("idle"), |opcode| opcode.name())
                .to_owned()
        }
        Part::Unit(unit) if is_among(&[ADD0_B, ADD1_B, MUL0_B, MUL1_B]) => {
            input(unit, Selector::decode_second(value))
        }
        Part::Unit(unit) => input(unit, Selector::decode(value)),
        Part::Port0 => vector(Selector::Port0(0)),
        Part::Port1 => vector(Selector::Port1(0)),
        Part::Memory if field == MEMORY_ADDRESS => vector(Selector::Memory(0)),
        Part::Memory => match word.memory_index() {
            Ok(Some(register)) => format!("addr{register}"),
            _ => idle_or_unknown("none").to_owned(),
        },
        Part::Store(_) if is_among(&STORE_SOURCES) => {
            Unit::from_store_code(value).map_or(idle_or_unknown("none"), Unit::name).to_owned()
        }
        Part::Store(half) => word.destination(half).to_string(),
        Part::Branch if field == TARGET => {
            word.branch_target().map_or("none".to_owned(), word_label)
        }
        Part::Branch if value == field.idle || !word.mode_agrees() => {
            idle_or_unknown("ordinary").to_owned()
        }
        Part::Branch => if word.is_set(BRANCH) { "branch" } else { "store to memory" }.to_owned(),
    }
}
