//! The description of a machine. Everything else in this crate is driven by it.

mod family;
mod text;

pub const MAX_SLOTS: usize = 16;
/// One operation can need five registers, even when every value is spilled.
pub const MIN_REGISTERS: u32 = 8;

/// A kind of operation. A slot accepts whole classes, and a class has one latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Move,
    Integer,
    Multiply,
    Float,
    Special,
    Load,
    Lookup,
    Store,
    Branch,
}

impl Class {
    pub const ALL: [Class; 9] = {
        use Class::*;
        [Move, Integer, Multiply, Float, Special, Load, Lookup, Store, Branch]
    };
    /// The first so many classes have results, and so latencies.
    pub const TIMED: usize = Class::Store as usize;
    /// The bits of all classes.
    const ANY: u16 = (1 << Class::ALL.len()) - 1;

    pub fn name(self) -> &'static str {
        ["move", "integer", "multiply", "float", "special", "load", "lookup", "store", "branch"]
            [self as usize]
    }

    pub fn bit(self) -> u16 {
        1 << self as u16
    }

    pub fn uses_memory(self) -> bool {
        matches!(self, Class::Load | Class::Lookup | Class::Store)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// A bit for each class that each slot accepts. The slots end at the first zero.
    pub(crate) accepted: [u16; MAX_SLOTS],
    pub(crate) latencies: [u32; Class::TIMED],
    pub(crate) registers: u32,
    /// The words after a branch that run whether or not it is taken.
    pub(crate) branch_delay: u32,
    /// Whether an operation can have a guard, which is a register that switches it on or off.
    pub(crate) predication: bool,
}

macro_rules! numbered {
    ($name:literal) => { numbered!($name: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) };
    ($name:literal: $($number:literal)*) => { [$(concat!($name, $number)),*] };
}

static SLOT_NAMES: [[&str; MAX_SLOTS]; 4] =
    [numbered!("int"), numbered!("mem"), numbered!("fp"), numbered!("any")];

impl Machine {
    pub(crate) fn slots(&self) -> std::ops::Range<u8> {
        0..self.accepted.iter().take_while(|&&classes| classes != 0).count() as u8
    }

    pub(crate) fn classes(&self, slot: u8) -> impl Iterator<Item = Class> + use<> {
        let accepted = self.accepted[usize::from(slot)];
        Class::ALL.into_iter().filter(move |class| accepted & class.bit() != 0)
    }

    /// A bit for each slot that accepts the class.
    pub(crate) fn slots_for(&self, class: Class) -> u16 {
        let bit = |classes: &u16| u16::from(classes & class.bit() != 0);
        self.accepted.iter().rfold(0, |slots, classes| slots << 1 | bit(classes))
    }

    /// The words from an operation to the first that can use what it did.
    pub(crate) fn latency(&self, class: Class) -> u32 {
        self.latencies.get(class as usize).copied().unwrap_or(1)
    }

    /// Slots are named after what they accept, and numbered among their like.
    pub(crate) fn slot_name(&self, slot: u8) -> &'static str {
        let kind = |slot| {
            let floats = self.classes(slot).any(|it| matches!(it, Class::Float | Class::Special));
            usize::from(self.classes(slot).any(Class::uses_memory)) + 2 * usize::from(floats)
        };
        SLOT_NAMES[kind(slot)][(0..slot).filter(|&earlier| kind(earlier) == kind(slot)).count()]
    }
}
