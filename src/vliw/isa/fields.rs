//! The encoding, which follows from the machine's description.
//!
//! A word holds its slots in order, and each slot the fields that its classes need.

use backend::DecodeError;

use super::opcode::TABLE;
use super::{Address, Binary, Guard, Issued, Lookup, Opcode, Operand, Operation, Register, Space};
use crate::machine::{Class, MAX_SLOTS, Machine};

/// The header has 16 bits for each slot, for each latency, and for the three other settings.
pub const HEADER_DWORDS: usize = (MAX_SLOTS + Class::TIMED + 3).div_ceil(2);
/// The highest number of an array, a buffer or a sampler.
pub const MAX_NUMBER: u32 = 1023;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Opcode,
    Dest,
    A,
    B,
    C,
    Guard,
    Immediate,
    Space,
    Number,
    Lane,
}

type Values = [u32; Field::ALL.len()];

impl Field {
    const ALL: [Field; 10] = {
        use Field::*;
        [Opcode, Dest, A, B, C, Guard, Immediate, Space, Number, Lane]
    };

    pub fn name_and_help(self) -> (&'static str, &'static str) {
        let operand = "An operand: 0 is zero, 1 is the immediate, and 2 is the first register.";
        match self {
            Field::Opcode => ("opcode", "The operation. 0 leaves the slot empty."),
            Field::Dest => ("dest", "The register that gets the result."),
            Field::A => ("a", operand),
            Field::B => ("b", operand),
            Field::C => ("c", operand),
            Field::Guard => ("guard", "The register that switches the operation on, if any."),
            Field::Immediate => {
                ("immediate", "A constant, an offset, a target or a lookup's options.")
            }
            Field::Space => ("space", "The part of memory."),
            Field::Number => ("number", "Which array, buffer or sampler."),
            Field::Lane => ("lane", "Which scalar of a vector, or which channel of a texel."),
        }
    }

    /// The width in bits. It is 0 if the slot has no use for the field.
    fn width(self, machine: &Machine, slot: u8) -> u32 {
        let bits_for = |values: u32| values.next_power_of_two().ilog2();
        let memory = u32::from(machine.classes(slot).any(Class::uses_memory));
        match self {
            Field::Opcode => 7,
            Field::Dest => bits_for(machine.registers),
            Field::A | Field::B | Field::C => bits_for(machine.registers + 2),
            Field::Guard => u32::from(machine.predication) * bits_for(2 * machine.registers + 1),
            Field::Immediate => 32,
            Field::Space => 3 * memory,
            Field::Number => bits_for(MAX_NUMBER + 1) * memory,
            Field::Lane => 2 * memory,
        }
    }
}

/// Where a field is in a word.
pub struct PlacedField {
    pub field: Field,
    pub low_bit: u32,
    pub width: u32,
}

impl PlacedField {
    pub fn get(&self, word: &[u32]) -> u32 {
        let (first, shift) = (self.low_bit as usize / 32, self.low_bit % 32);
        let pair = word[first..].iter().take(2).rfold(0, |pair, &it| pair << 32 | u64::from(it));
        (pair >> shift & ((1 << self.width) - 1)) as u32
    }

    fn set(&self, word: &mut [u32], value: u32) {
        let (first, pair) = (self.low_bit as usize / 32, u64::from(value) << (self.low_bit % 32));
        word[first..].iter_mut().zip([pair, pair >> 32]).for_each(|(it, bits)| *it |= bits as u32);
    }
}

pub struct WordFormat {
    pub slots: Vec<Vec<PlacedField>>,
    pub dwords: usize,
}

impl WordFormat {
    pub fn new(machine: &Machine) -> Self {
        let (mut slots, mut low_bit) = (Vec::new(), 0);
        for slot in machine.slots() {
            let mut fields = Vec::new();
            for field in Field::ALL {
                let width = field.width(machine, slot);
                fields.extend((width > 0).then_some(PlacedField { field, low_bit, width }));
                low_bit += width;
            }
            slots.push(fields);
        }
        Self { slots, dwords: low_bit.div_ceil(32) as usize }
    }

    fn encode(&self, word: &[Issued]) -> Vec<u32> {
        let mut dwords = vec![0; self.dwords];
        for issued in word {
            let values = issued.operation.to_fields();
            for placed in &self.slots[usize::from(issued.slot)] {
                placed.set(&mut dwords, values[placed.field as usize]);
            }
        }
        dwords
    }

    fn decode(
        &self,
        machine: &Machine,
        dwords: &[u32],
        at: u32,
    ) -> Result<Vec<Issued>, DecodeError> {
        let malformed = |problem| DecodeError::Malformed { what: "word", at, problem };
        let mut word = Vec::new();
        for (slot, fields) in (0..).zip(&self.slots) {
            let mut values = Values::default();
            fields.iter().for_each(|placed| values[placed.field as usize] = placed.get(dwords));
            if values[Field::Opcode as usize] != 0 {
                let unknown = DecodeError::UnknownOpcode { what: "operation", at };
                let operation = Operation::from_fields(values).ok_or(unknown)?;
                operation.check_encodable(machine, slot).map_err(malformed)?;
                word.push(Issued { slot, operation, origin: None });
            }
        }
        // Each program has one encoding, so that its assembly loses nothing.
        if self.encode(&word) == dwords { Ok(word) } else { Err(malformed("has stray bits")) }
    }
}

impl Operation {
    /// The error completes a sentence about the operation or its word.
    pub fn check_encodable(&self, machine: &Machine, slot: u8) -> Result<(), &'static str> {
        if machine.slots_for(self.class()) >> slot & 1 == 0 {
            Err("uses a slot for what that slot does not accept")
        } else if self.reads().chain(self.dest).any(|it| it.as_u32() >= machine.registers) {
            Err("names a register that the machine does not have")
        } else if self.guard.is_some() && !machine.predication {
            Err("has a guard, but the machine has no predication")
        } else if self.excess_constant().is_some() {
            Err("needs a second immediate, so a constant must go in a register")
        } else {
            Ok(())
        }
    }

    fn to_fields(self) -> Values {
        let [a, b, c] = self.sources.map(|source| match source {
            Operand::Constant(bits) => (bits != 0).into(),
            Operand::Register(register) => 2 + register.as_u32(),
        });
        let [immediate, space, number, lane] = match self.opcode {
            Opcode::Load(Address { space, offset, lane })
            | Opcode::Store(Address { space, offset, lane }) => {
                [offset as u32, space.code() as u32, space.number().unwrap_or(0), lane.into()]
            }
            Opcode::Lookup(lookup) => [lookup.options(), 0, lookup.sampler, lookup.channel.into()],
            opcode => [opcode.target().or(self.constant()).unwrap_or(0), 0, 0, 0],
        };
        let opcode = 1 + self.opcode.position().expect("the opcode is in the table") as u32;
        let guard = self.guard.map_or(0, |it| 1 + 2 * it.register.as_u32() + u32::from(!it.sense));
        let dest = self.dest.map_or(0, Register::as_u32);
        [opcode, dest, a, b, c, guard, immediate, space, number, lane]
    }

    fn from_fields(values: Values) -> Option<Self> {
        let [opcode, dest, a, b, c, guard, immediate, space, number, lane] = values;
        let mut opcode = TABLE.get(opcode as usize - 1)?.1;
        match &mut opcode {
            Opcode::Load(address) | Opcode::Store(address) => {
                let space = *Space::all(number).get(space as usize)?;
                *address = Address { space, offset: immediate as i32, lane: lane as u8 };
            }
            Opcode::Lookup(lookup) => {
                let [x, y, z, rest] = immediate.to_le_bytes();
                (lookup.sampler, lookup.channel) = (number, lane as u8);
                lookup.texel_offset = [x, y, z].map(|it| it as i8);
                (lookup.is_indexed, lookup.more) = (rest & 16 != 0, rest & 15);
            }
            Opcode::Jump(target) | Opcode::Branch(_, target) => *target = immediate,
            Opcode::Alu(_) | Opcode::Derivative(_) | Opcode::Discard => {}
        }
        let sources = [a, b, c].map(|code| match code {
            0 | 1 => Operand::Constant(code * immediate),
            _ => Operand::Register(Register(code - 2)),
        });
        let dest = opcode.has_result().then_some(Register(dest));
        let guard = guard.checked_sub(1);
        let guard = guard.map(|it| Guard { register: Register(it / 2), sense: it % 2 == 0 });
        Some(Operation { guard, ..Operation::new(opcode, dest, &sources[..opcode.operands()]) })
    }
}

impl Lookup {
    /// What the lookup keeps in the immediate.
    pub fn options(self) -> u32 {
        let [x, y, z] = self.texel_offset.map(|it| it as u8);
        u32::from_le_bytes([x, y, z, u8::from(self.is_indexed) << 4 | self.more])
    }
}

fn encode_header(machine: &Machine) -> Vec<u32> {
    let others = [machine.registers, machine.branch_delay, machine.predication.into()];
    let halves = [&machine.accepted.map(u32::from)[..], &machine.latencies, &others].concat();
    halves.chunks(2).map(|pair| pair.iter().rfold(0, |dword, half| dword << 16 | half)).collect()
}

fn decode_header(header: &[u32]) -> Option<Machine> {
    let half = |index: usize| header[index / 2] >> (16 * (index % 2)) & 0xffff;
    let machine = Machine {
        accepted: std::array::from_fn(|slot| half(slot) as u16),
        latencies: std::array::from_fn(|class| half(MAX_SLOTS + class)),
        registers: half(MAX_SLOTS + Class::TIMED),
        branch_delay: half(MAX_SLOTS + Class::TIMED + 1),
        predication: half(MAX_SLOTS + Class::TIMED + 2) != 0,
    };
    // The reader of descriptions is what knows which machines are possible.
    Machine::parse(&machine.to_string()).ok().filter(|it| encode_header(it) == header)
}

impl Binary {
    pub fn encode(&self) -> Vec<u32> {
        let format = WordFormat::new(&self.machine);
        let words = self.words.iter().flat_map(|word| format.encode(word));
        encode_header(&self.machine).into_iter().chain(words).collect()
    }

    pub fn decode(dwords: &[u32]) -> Result<Binary, DecodeError> {
        let past_end = DecodeError::PastEnd { at: dwords.len() as u32 };
        let (header, body) = dwords.split_at_checked(HEADER_DWORDS).ok_or(past_end)?;
        let problem = "does not describe a possible machine";
        let machine = decode_header(header);
        let machine = machine.ok_or(DecodeError::Malformed { what: "header", at: 0, problem })?;
        let format = WordFormat::new(&machine);
        if !body.len().is_multiple_of(format.dwords) {
            return Err(past_end);
        }
        let words = body.chunks(format.dwords).zip((HEADER_DWORDS as u32..).step_by(format.dwords));
        let words = words.map(|(dwords, at)| format.decode(&machine, dwords, at));
        Ok(Binary { machine, words: words.collect::<Result<_, _>>()? })
    }
}
