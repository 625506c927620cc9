//! Encodes and decodes one 64-bit ALU instruction.

use super::fields::alu;
use super::opcode::Code;
use super::{Format, Opcode, Word};

/// The constants that cost neither a literal nor a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inline {
    Zero,
    One,
    IntegerOne,
    IntegerMinusOne,
    Half,
}

impl Inline {
    const ALL: [Inline; 5] =
        [Self::Zero, Self::One, Self::IntegerOne, Self::IntegerMinusOne, Self::Half];

    pub fn from_bits(bits: u32) -> Option<Inline> {
        Self::ALL.into_iter().find(|inline| inline.bits() == bits)
    }

    pub fn bits(self) -> u32 {
        [0, 1f32.to_bits(), 1, u32::MAX, 0.5f32.to_bits()][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["0", "1.0", "1", "-1", "0.5"][self as usize]
    }
}

/// What an operand's selector means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    Register(u8),
    Cache {
        set: u8,
        constant: u8,
    },
    /// The head of local memory's queue A (0) or B (1).
    Queue {
        queue: u8,
        pops: bool,
    },
    Inline(Inline),
    Literal,
    PreviousVector,
    PreviousScalar,
    Parameter(u8),
    /// Timers, ids and double constants.
    Other(u16),
}

const CACHE_SETS: [u16; 4] = [128, 160, 256, 288];

impl Select {
    fn from_code(code: u16) -> Select {
        match code {
            0..128 => Select::Register(code as u8),
            128..192 => Select::Cache { set: (code as u8 - 128) / 32, constant: code as u8 % 32 },
            256..320 => Select::Cache { set: 2 + code as u8 / 32, constant: code as u8 % 32 },
            219..=222 => Select::Queue { queue: (code as u8 - 219) % 2, pops: code >= 221 },
            248..=252 => Select::Inline(Inline::ALL[usize::from(code - 248)]),
            253 => Select::Literal,
            254 => Select::PreviousVector,
            255 => Select::PreviousScalar,
            448..480 => Select::Parameter((code - 448) as u8),
            _ => Select::Other(code),
        }
    }

    fn code(self) -> u16 {
        match self {
            Select::Register(register) => register.into(),
            Select::Cache { set, constant } => CACHE_SETS[usize::from(set)] + u16::from(constant),
            Select::Queue { queue, pops } => 219 + u16::from(queue) + 2 * u16::from(pops),
            Select::Inline(inline) => 248 + inline as u16,
            Select::Literal => 253,
            Select::PreviousVector => 254,
            Select::PreviousScalar => 255,
            Select::Parameter(parameter) => 448 + u16::from(parameter),
            Select::Other(code) => code,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub select: Select,
    pub channel: u8,
    pub relative: bool,
    pub negate: bool,
    pub absolute: bool,
}

impl Operand {
    pub const fn new(select: Select, channel: u8) -> Self {
        Self { select, channel, relative: false, negate: false, absolute: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Opcode,
    pub operands: [Operand; 3],
    pub register: u8,
    pub channel: u8,
    pub relative: bool,
    pub writes: bool,
    pub clamp: bool,
    /// 1 doubles the result, 2 quadruples it and 3 halves it.
    pub scale: u8,
    pub updates_mask: bool,
    pub updates_predicate: bool,
    /// It runs only where the predicate bit has this value.
    pub predicate: Option<bool>,
    pub bank_swizzle: u8,
    /// The offset of an operation on local memory, in dwords.
    pub local_offset: u8,
    pub last: bool,
}

impl Instruction {
    /// An instruction with every other field clear.
    pub fn new(op: Opcode) -> Self {
        Self {
            op,
            operands: [Operand::new(Select::Register(0), 0); 3],
            register: 0,
            channel: 0,
            relative: false,
            writes: op.is_op3(),
            clamp: false,
            scale: 0,
            updates_mask: false,
            updates_predicate: false,
            predicate: None,
            bank_swizzle: 0,
            local_offset: 0,
            last: false,
        }
    }

    pub fn sources(&self) -> &[Operand] {
        &self.operands[..self.op.operands()]
    }

    pub fn format(&self) -> Format {
        match self.op.code() {
            Code::Op2(_) => Format::Op2,
            Code::Op3(_) => Format::Op3,
            Code::Lds(_) => Format::Lds,
        }
    }

    /// How many literals its group must have.
    pub fn literals_needed(&self) -> usize {
        let literals = self.sources().iter().filter(|source| source.select == Select::Literal);
        literals.map(|source| usize::from(source.channel) + 1).max().unwrap_or(0)
    }

    pub fn is_relative(&self) -> bool {
        (self.relative && self.writes) || self.sources().iter().any(|source| source.relative)
    }

    pub fn decode(word: Word) -> Option<Instruction> {
        let op = Opcode::from_code(match word.get(alu::OP3) {
            0..4 => Code::Op2(word.get(alu::OP2) as u16),
            alu::LDS_INDEX_OP => Code::Lds(word.get(alu::LDS_OP) as u16),
            code => Code::Op3(code as u16),
        })?;
        let mut inst = Instruction::new(op);
        let format = inst.format();
        for index in 0..op.operands() {
            let [select, relative, channel, negate] = alu::SOURCES[index];
            inst.operands[index] = Operand {
                select: Select::from_code(word.get(select) as u16),
                channel: word.get(channel) as u8,
                relative: word.has(relative),
                negate: format != Format::Lds && word.has(negate),
                absolute: format == Format::Op2 && word.has(alu::ABSOLUTE[index]),
            };
        }
        inst.channel = word.get(alu::DST_CHAN) as u8;
        inst.bank_swizzle = word.get(alu::BANK_SWIZZLE) as u8;
        inst.predicate = word.get(alu::PRED_SEL).checked_sub(2).map(|value| value == 1);
        inst.last = word.has(alu::LAST);
        if format == Format::Lds {
            let bits = alu::IDX_OFFSET.iter().rev();
            inst.local_offset = bits.fold(0, |offset, &bit| offset << 1 | word.get(bit) as u8);
            return Some(inst);
        }
        inst.register = word.get(alu::DST_GPR) as u8;
        inst.relative = word.has(alu::DST_REL);
        inst.clamp = word.has(alu::CLAMP);
        if format == Format::Op2 {
            inst.writes = word.has(alu::WRITE);
            inst.scale = word.get(alu::OMOD) as u8;
            inst.updates_mask = word.has(alu::UPDATE_EXEC_MASK);
            inst.updates_predicate = word.has(alu::UPDATE_PRED);
        }
        Some(inst)
    }

    pub fn encode(&self) -> Word {
        let mut word = Word::default()
            .with(alu::DST_CHAN, self.channel)
            .with(alu::BANK_SWIZZLE, self.bank_swizzle)
            .with(alu::PRED_SEL, self.predicate.map_or(0, |value| 2 + u32::from(value)))
            .with(alu::LAST, self.last)
            .with(alu::DST_GPR, self.register)
            .with(alu::DST_REL, self.relative)
            .with(alu::CLAMP, self.clamp);
        for (source, [select, relative, channel, negate]) in self.sources().iter().zip(alu::SOURCES)
        {
            word = word.with(select, source.select.code()).with(relative, source.relative);
            word = word.with(channel, source.channel).with(negate, source.negate);
        }
        match self.op.code() {
            Code::Op2(code) => word
                .with(alu::OP2, code)
                .with(alu::SRC0_ABS, self.operands[0].absolute)
                .with(alu::SRC1_ABS, self.operands[1].absolute)
                .with(alu::WRITE, self.writes)
                .with(alu::OMOD, self.scale)
                .with(alu::UPDATE_EXEC_MASK, self.updates_mask)
                .with(alu::UPDATE_PRED, self.updates_predicate),
            Code::Op3(code) => word.with(alu::OP3, code),
            Code::Lds(code) => word
                .with(alu::OP3, alu::LDS_INDEX_OP)
                .with(alu::LDS_OP, code)
                .with_each(alu::IDX_OFFSET, std::array::from_fn(|bit| self.local_offset >> bit)),
        }
    }
}
