//! The dwords, split into fields.

use view::{BitField, EncodedRow, Encoding};

use crate::isa::{
    Binary, Field, HEADER_DWORDS, Notation, Opcode, Operand, Operation, WordFormat, operand_text,
};
use crate::machine::{Class, MAX_SLOTS, Machine};

pub fn encoding(Binary { machine, words }: &Binary, dwords: &[u32]) -> Encoding {
    let (format, (header, body)) = (WordFormat::new(machine), dwords.split_at(HEADER_DWORDS));
    let mut rows =
        vec![EncodedRow { offset: 0, dwords: header.to_vec(), fields: header_fields(machine) }];
    for (at, (word, dwords)) in words.iter().zip(body.chunks(format.dwords)).enumerate() {
        let mut fields = Vec::new();
        for issued in word {
            for placed in &format.slots[usize::from(issued.slot)] {
                let (name, help) = placed.field.name_and_help();
                fields.push(BitField {
                    unit: machine.slot_name(issued.slot).into(),
                    name: name.into(),
                    low_bit: placed.low_bit,
                    width: placed.width,
                    meaning: meaning(&issued.operation, placed.field, placed.get(dwords))
                        .unwrap_or_else(|| "unused".to_owned()),
                    help: help.into(),
                    origin: issued.origin.map(|it| it.id()),
                });
            }
        }
        rows.push(EncodedRow {
            offset: (HEADER_DWORDS + at * format.dwords) as u32,
            dwords: dwords.to_vec(),
            fields,
        });
    }
    Encoding { rows }
}

fn meaning(operation: &Operation, field: Field, value: u32) -> Option<String> {
    let opcode = operation.opcode;
    let text = |operand| operand_text(operand, opcode, Notation::ASSEMBLY);
    let operand =
        |index: usize| (index < opcode.operands()).then(|| text(operation.sources[index]));
    let address = if let Opcode::Load(it) | Opcode::Store(it) = opcode { Some(it) } else { None };
    let is_lookup = matches!(opcode, Opcode::Lookup(_));
    match field {
        Field::Opcode => Some(opcode.mnemonic().to_owned()),
        Field::Dest => Some(operation.dest?.to_string()),
        Field::A => operand(0),
        Field::B => operand(1),
        Field::C => operand(2),
        Field::Guard => {
            operation.guard.map(|it| format!("{}{}", if it.sense { "" } else { "!" }, it.register))
        }
        Field::Immediate if opcode.uses_immediate() => Some((value as i32).to_string()),
        Field::Immediate => Some(text(Operand::Constant(operation.constant()?))),
        Field::Space => Some(address?.space.name().to_owned()),
        Field::Number => {
            (is_lookup || address?.space.number().is_some()).then(|| value.to_string())
        }
        Field::Lane => {
            (is_lookup || address.is_some()).then(|| nir::letters([value as u8].into_iter()))
        }
    }
}

fn header_fields(machine: &Machine) -> Vec<BitField> {
    let halves = (0..machine.slots().end.into()).chain(MAX_SLOTS..MAX_SLOTS + Class::TIMED + 3);
    let description = machine.to_string();
    // The description has a line for each field of the header, in the same order.
    let field = |(half, line): (usize, &str)| {
        let (name, meaning) = line.split_once(' ').expect("a setting has a value");
        BitField {
            unit: "machine".into(),
            name: name.to_owned().into(),
            low_bit: 16 * half as u32,
            width: 16,
            meaning: meaning.to_owned(),
            help: "The header describes the machine, from which the format of the words follows."
                .into(),
            origin: None,
        }
    };
    halves.zip(description.lines()).map(field).collect()
}
