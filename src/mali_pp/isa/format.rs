//! Encodes and decodes instructions, and splits them into labelled bit fields.

use backend::DecodeError;
use view::{BitField, OriginId, Sort};

use super::fields::{self, Codec, Field};
use super::{Instruction, Unit};

/// Room for the longest instruction, and for reading any field as 64 bits.
type Buffer = [u32; 20];

/// A codec that works through one instruction, unit by unit.
trait Cursor: Codec {
    /// The fields that follow are those of `unit`, counted from bit `base`.
    fn enter(&mut self, unit: Unit, base: u32);
}

/// Passes every field through the cursor, and returns the length that the control word states.
fn traverse(cursor: &mut impl Cursor, instruction: &mut Instruction) -> u8 {
    let count = fields::control(cursor, instruction);
    let mut base = 32;
    for (unit, operation) in Unit::ALL.into_iter().zip(&mut instruction.operations) {
        if let Some(operation) = operation {
            cursor.enter(unit, base);
            fields::operation(cursor, unit, operation);
            base += unit.bits();
        }
    }
    count
}

fn flip(buffer: &mut Buffer, bit: u32, value: u32) {
    let (index, shifted) = (bit as usize / 32, u64::from(value) << (bit % 32));
    buffer[index] ^= shifted as u32;
    buffer[index + 1] ^= (shifted >> 32) as u32;
}

#[derive(Default)]
struct Writer {
    buffer: Buffer,
    base: u32,
}

impl Codec for Writer {
    fn transfer(&mut self, field: Field, value: u32) -> u32 {
        flip(&mut self.buffer, self.base + field.low, value & u32::MAX >> (32 - field.width));
        value
    }
}

impl Cursor for Writer {
    fn enter(&mut self, _: Unit, base: u32) {
        self.base = base;
    }
}

pub fn encode(instruction: &Instruction, dwords: &mut Vec<u32>) {
    let mut writer = Writer::default();
    let count = traverse(&mut writer, &mut instruction.clone());
    dwords.extend(&writer.buffer[..count.into()]);
}

/// Clears each field that it reads, so that only stray bits are left.
#[derive(Default)]
struct Reader {
    buffer: Buffer,
    base: u32,
}

impl Codec for Reader {
    fn transfer(&mut self, field: Field, _: u32) -> u32 {
        let bit = self.base + field.low;
        let index = bit as usize / 32;
        let pair = u64::from(self.buffer[index]) | u64::from(self.buffer[index + 1]) << 32;
        let value = (pair >> (bit % 32)) as u32 & u32::MAX >> (32 - field.width);
        flip(&mut self.buffer, bit, value);
        value
    }
}

impl Cursor for Reader {
    fn enter(&mut self, _: Unit, base: u32) {
        self.base = base;
    }
}

#[derive(Clone, Debug)]
pub struct Decoded {
    /// The offset in dwords from the start of the program.
    pub offset: u32,
    pub instruction: Instruction,
    pub has_stray_bits: bool,
}

impl Decoded {
    /// The index in `program` of the instruction `distance` dwords from this one.
    pub fn find_target(&self, program: &[Decoded], distance: i32) -> Option<usize> {
        let offset = self.offset.checked_add_signed(distance)?;
        program.binary_search_by_key(&offset, |decoded| decoded.offset).ok()
    }
}

pub fn decode(dwords: &[u32]) -> Result<Vec<Decoded>, DecodeError> {
    match decode_prefix(dwords) {
        (program, None) => Ok(program),
        (_, Some(at)) => {
            let problem = "is cut short, or its count does not match its fields";
            Err(DecodeError::Malformed { what: "instruction", at, problem })
        }
    }
}

/// Decodes up to the first instruction whose count is wrong, since nothing after that can be found.
/// Returns that instruction's offset too, if there is one.
pub fn decode_prefix(dwords: &[u32]) -> (Vec<Decoded>, Option<u32>) {
    let mut program = Vec::new();
    let mut rest = dwords;
    while !rest.is_empty() {
        let offset = (dwords.len() - rest.len()) as u32;
        let (mut reader, mut instruction) = (Reader::default(), Instruction::default());
        reader.buffer.iter_mut().zip(rest).for_each(|(copy, dword)| *copy = *dword);
        let count = traverse(&mut reader, &mut instruction);
        if count != instruction.count() || rest.len() < count.into() {
            return (program, Some(offset));
        }
        rest = &rest[count.into()..];
        let has_stray_bits = reader.buffer[..count.into()].iter().any(|&dword| dword != 0);
        program.push(Decoded { offset, instruction, has_stray_bits });
    }
    (program, None)
}

struct Explainer<F> {
    fields: Vec<BitField>,
    unit: Option<Unit>,
    base: u32,
    origin: F,
}

impl<F: Fn(Unit) -> Option<OriginId>> Codec for Explainer<F> {
    fn transfer(&mut self, field: Field, value: u32) -> u32 {
        self.fields.push(BitField {
            unit: self.unit.map_or("control", Unit::name).into(),
            name: field.name.into(),
            low_bit: self.base + field.low,
            width: field.width,
            meaning: field.describe(value),
            help: field.help.into(),
            origin: self.unit.and_then(&self.origin),
        });
        value
    }
}

impl<F: Fn(Unit) -> Option<OriginId>> Cursor for Explainer<F> {
    fn enter(&mut self, unit: Unit, base: u32) {
        (self.unit, self.base) = (Some(unit), base);
    }
}

/// The instruction's fields with their meanings, lowest first.
pub fn bit_fields(
    instruction: &Instruction,
    origin: impl Fn(Unit) -> Option<OriginId>,
) -> Vec<BitField> {
    let mut explainer = Explainer { fields: Vec::new(), unit: None, base: 0, origin };
    traverse(&mut explainer, &mut instruction.clone());
    explainer.fields.order_by_key(|field| field.low_bit);
    explainer.fields
}
