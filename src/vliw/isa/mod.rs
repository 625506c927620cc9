//! The instruction set. The IR uses the same operations, with as many registers as it likes.

mod assemble;
mod control;
mod fields;
mod legality;
mod opcode;
mod print;

pub use assemble::assemble;
use base::trace::Origin;
pub use control::{basic_blocks, successors};
use cranelift_entity::entity_impl;
pub use fields::{Field, HEADER_DWORDS, MAX_NUMBER, WordFormat};
pub use legality::{DECODING, violations};
pub use opcode::{Address, Lookup, Opcode, Space, negated};
pub use print::{Notation, operand_text};

use crate::machine::{Class, Machine};

/// The most words that a program may have.
pub const MAX_WORDS: u32 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u32);
entity_impl!(Register, "r");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Constant(u32),
    Register(Register),
}

impl Operand {
    /// It needs no immediate, and fills the places of the operands that an operation lacks.
    pub const ZERO: Operand = Operand::Constant(0);

    pub fn register(self) -> Option<Register> {
        if let Operand::Register(register) = self { Some(register) } else { None }
    }
}

/// The operation runs only if `(register != 0) == sense`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub register: Register,
    pub sense: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub opcode: Opcode,
    pub dest: Option<Register>,
    pub sources: [Operand; 3],
    pub guard: Option<Guard>,
}

impl Operation {
    pub fn new(opcode: Opcode, dest: Option<Register>, operands: &[Operand]) -> Self {
        let mut sources = [Operand::ZERO; 3];
        sources[..operands.len()].copy_from_slice(operands);
        Self { opcode, dest, sources, guard: None }
    }

    pub fn class(&self) -> Class {
        self.opcode.class()
    }

    pub fn reads(&self) -> impl Iterator<Item = Register> + use<> {
        let guard = self.guard.map(|guard| guard.register);
        self.sources.into_iter().filter_map(Operand::register).chain(guard)
    }

    /// The register whose old value is surely gone afterwards.
    pub fn kills(&self) -> Option<Register> {
        self.dest.filter(|_| self.guard.is_none())
    }

    pub fn rename_reads(&mut self, mut rename: impl FnMut(Register) -> Register) {
        for source in &mut self.sources {
            if let Operand::Register(register) = source {
                *register = rename(*register);
            }
        }
        if let Some(guard) = &mut self.guard {
            guard.register = rename(guard.register);
        }
    }

    pub fn rename(&mut self, mut rename: impl FnMut(Register) -> Register) {
        self.rename_reads(&mut rename);
        self.dest = self.dest.map(rename);
    }

    /// The first constant operand that is not zero.
    pub fn constant(&self) -> Option<u32> {
        self.sources.into_iter().find_map(|source| match source {
            Operand::Constant(bits @ 1..) => Some(bits),
            _ => None,
        })
    }

    /// The position of an operand that must go in a register, because there is only one immediate.
    pub fn excess_constant(&self) -> Option<usize> {
        let held = self.constant().filter(|_| !self.opcode.uses_immediate());
        let is_excess =
            |it: &Operand| matches!(*it, Operand::Constant(bits @ 1..) if Some(bits) != held);
        self.sources.iter().position(is_excess)
    }
}

/// An operation in its slot.
#[derive(Clone, Copy, Debug)]
pub struct Issued {
    pub slot: u8,
    pub operation: Operation,
    /// Words that were only decoded have none.
    pub origin: Option<Origin>,
}

/// The operations that are issued together, in the order of their slots.
pub type Word = Vec<Issued>;

/// A program. It starts with the description of its machine, since its words mean nothing without.
#[derive(Clone)]
pub struct Binary {
    pub machine: Machine,
    pub words: Vec<Word>,
}
