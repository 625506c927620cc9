//! Machine words, split into the fields of their formats.

use base::trace::Origin;
use view::{BitField, EncodedRow, Encoding, Sort};

use super::grid::literal_text;
use crate::isa::disassemble::{Provenance, compact, register_name, write_operand};
use crate::isa::fields::alu;
use crate::isa::{
    Binary, Field, Format, Group, Instruction, Meaning, SLOT_NAMES, TRANS, TRANS_CYCLES,
    VECTOR_CYCLES, Word, channel_name,
};

/// What the fields of one instruction need to explain themselves.
struct FieldContext<'a> {
    at: u32,
    unit: String,
    format: Format,
    /// The operation's name and help.
    operation: (&'static str, &'static str),
    alu: Option<(u8, &'a Instruction, &'a Group)>,
}

pub fn encoding(binary: &Binary, dwords: &[u32], provenance: &Provenance) -> Encoding {
    let mut rows = Vec::new();
    let mut add = |subject: FieldContext| rows.push(subject.row(dwords, provenance));
    for (at, control) in (0..).step_by(2).zip(&binary.controls) {
        let operation = (control.op.name(), control.op.help());
        add(FieldContext {
            at,
            unit: "control".into(),
            format: control.op.format(),
            operation,
            alu: None,
        });
        for fetch in control.fetches() {
            let operation = (fetch.op.name(), fetch.op.help());
            add(FieldContext {
                at: fetch.at,
                unit: "fetch".into(),
                format: fetch.op.format(),
                operation,
                alu: None,
            });
        }
    }
    for group in binary.groups() {
        for (at, &(slot, ref inst)) in (group.at..).step_by(2).zip(&group.insts) {
            let (unit, operation) =
                (SLOT_NAMES[usize::from(slot)].into(), (inst.op.name(), inst.op.help()));
            add(FieldContext {
                at,
                unit,
                format: inst.format(),
                operation,
                alu: Some((slot, inst, group)),
            });
        }
    }
    for group in binary.groups() {
        let pairs = (group.literals_at()..).step_by(2).zip(group.literals.chunks(2));
        rows.extend(pairs.map(|(at, pair)| literal_row(at, pair, dwords, provenance)));
    }
    rows.order_by_key(|row| row.offset);
    Encoding { rows }
}

fn literal_row(at: u32, pair: &[u32], dwords: &[u32], provenance: &Provenance) -> EncodedRow {
    let field = |(index, &bits): (u32, &u32)| BitField {
        unit: "literal".into(),
        name: "LITERAL".into(),
        low_bit: 32 * index,
        width: 32,
        meaning: literal_text(bits),
        help: "A constant that the group before it reads.".into(),
        origin: provenance.at(at + index).map(Origin::id),
    };
    EncodedRow {
        offset: at,
        dwords: dwords[at as usize..][..2].to_vec(),
        fields: (0..).zip(pair).map(field).collect(),
    }
}

impl FieldContext<'_> {
    fn row(&self, dwords: &[u32], provenance: &Provenance) -> EncodedRow {
        let is_long = self.format.fields().any(|field| field.low >= 64);
        let dwords = dwords[self.at as usize..][..if is_long { 4 } else { 2 }].to_vec();
        let word = Word::from_dwords(&dwords);
        let explain = |field: Field| BitField {
            unit: self.unit.clone().into(),
            name: field.name.into(),
            low_bit: field.low,
            width: field.width,
            meaning: self.meaning(word, field),
            help: match field.meaning {
                Meaning::Operation => {
                    format!("{} {}: {}", field.help, self.operation.0, self.operation.1).into()
                }
                _ => field.help.into(),
            },
            origin: provenance.at(self.at).map(Origin::id),
        };
        let mut fields: Vec<_> = self.format.fields().map(explain).collect();
        fields.order_by_key(|field| field.low_bit);
        EncodedRow { offset: self.at, dwords, fields }
    }

    fn meaning(&self, word: Word, field: Field) -> String {
        let value = word.get(field);
        match (field.meaning, self.alu) {
            (_, Some((slot, ..))) if field == alu::BANK_SWIZZLE => {
                let (kind, table) = if slot == TRANS {
                    ("SCL", &TRANS_CYCLES[..])
                } else {
                    ("VEC", &VECTOR_CYCLES[..])
                };
                table
                    .get(value as usize)
                    .map_or("reserved".into(), |[a, b, c]| format!("{kind}_{a}{b}{c}"))
            }
            (Meaning::Source(index), Some((_, inst, group))) => {
                match inst.sources().get(usize::from(index)) {
                    Some(source) => compact(|out| write_operand(out, source, &group.literals)),
                    None => "unused".into(),
                }
            }
            (Meaning::Number | Meaning::Source(_), _) => value.to_string(),
            (Meaning::Signed, _) => word.signed(field).to_string(),
            (Meaning::Flag, _) => if value == 0 { "no" } else { "yes" }.into(),
            (Meaning::Count, _) => (value + 1).to_string(),
            (Meaning::Address, _) => format!("@{}", 2 * value),
            (Meaning::Register, _) => register_name(value as u8, false),
            (Meaning::Selector, _) => channel_name(value as u8).into(),
            (Meaning::Operation, _) => self.operation.0.into(),
            (Meaning::Names(names), _) => {
                names.get(value as usize).map_or("reserved", |name| name).into()
            }
        }
    }
}
