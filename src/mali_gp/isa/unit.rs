//! The six units, and the selectors by which their inputs name a value.

/// The units are listed in the order in which the disassembly numbers their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Add0,
    Add1,
    Mul0,
    Mul1,
    Pass,
    Complex,
}

use Unit::*;

/// Each unit's name, the code by which a store selects it, and its help text.
const UNITS: [(&str, u32, &str); 6] = [
    ("a0", 0, "The first adder: add, min, max, compare, floor or sign. Both share one opcode."),
    ("a1", 1, "The second adder, which has the first one's opcode."),
    ("m0", 2, "The first multiplier. A select or a function's last step takes both."),
    ("m1", 3, "The second multiplier, which has the first one's opcode."),
    ("p", 4, "The pass unit: moves, the conversions around exp2 and log2, and branch conditions."),
    ("c", 6, "The complex unit: function seeds, addresses and moves. Its result lasts one word."),
];

impl Unit {
    pub const ALL: [Unit; 6] = [Add0, Add1, Mul0, Mul1, Pass, Complex];
    /// The first columns of Mesa's table of slots. Three of loads and one of stores follow.
    pub const IN_SLOT_TABLE: [Unit; 6] = [Mul0, Mul1, Add0, Add1, Pass, Complex];

    pub fn name(self) -> &'static str {
        UNITS[self as usize].0
    }

    pub fn store_code(self) -> u32 {
        UNITS[self as usize].1
    }

    pub fn from_store_code(code: u32) -> Option<Unit> {
        Unit::ALL.into_iter().find(|unit| unit.store_code() == code)
    }

    pub fn help(self) -> &'static str {
        UNITS[self as usize].2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    Port0(u8),
    Port1(u8),
    Memory(u8),
    /// What port 0 fetched one word back.
    EarlierPort0(u8),
    /// A unit's result, one or two words back.
    Forward(Unit, u8),
    /// 0 for an adder, 1 for a multiplier.
    Identity,
    Unused,
    Unknown(u8),
}

/// The selectors from code 16 on.
const FORWARDS: [Selector; 12] = {
    use Selector::{Forward, Unused};
    [
        Forward(Add0, 1),
        Forward(Add1, 1),
        Forward(Mul0, 1),
        Forward(Mul1, 1),
        Forward(Pass, 1),
        Unused,
        Forward(Complex, 1),
        Forward(Pass, 2),
        Forward(Add0, 2),
        Forward(Add1, 2),
        Forward(Mul0, 2),
        Forward(Mul1, 2),
    ]
};

impl Selector {
    /// The meaning of a code in an `_a` or `_src` field.
    pub fn decode(code: u32) -> Selector {
        let lane = (code % 4) as u8;
        match code {
            0..=3 => Selector::Port0(lane),
            4..=7 => Selector::Port1(lane),
            8..=11 => Selector::Unknown(lane),
            12..=15 => Selector::Memory(lane),
            16..=27 => FORWARDS[code as usize - 16],
            _ => Selector::EarlierPort0(lane),
        }
    }

    /// In a `_b` field the complex unit's code means the identity.
    pub fn decode_second(code: u32) -> Selector {
        match Selector::decode(code) {
            Selector::Forward(Complex, _) => Selector::Identity,
            selector => selector,
        }
    }

    pub fn code(self) -> u32 {
        match self {
            Selector::Port0(lane) => lane.into(),
            Selector::Port1(lane) => 4 + u32::from(lane),
            Selector::Unknown(lane) => 8 + u32::from(lane),
            Selector::Memory(lane) => 12 + u32::from(lane),
            Selector::EarlierPort0(lane) => 28 + u32::from(lane),
            Selector::Identity => Selector::Forward(Complex, 1).code(),
            Selector::Forward(..) | Selector::Unused => {
                let index = FORWARDS.iter().position(|&selector| selector == self);
                16 + index.expect("a result that can be forwarded") as u32
            }
        }
    }
}
