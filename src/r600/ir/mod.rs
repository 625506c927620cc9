//! sfn: scalar values, machine opcodes and structured control flow, from selection to allocation.
//!
//! A program is one flat list. Before scheduling, its instructions run one after another, except
//! for the few operations that are groups from the start. Afterwards every ALU operation is in an
//! [`Inst::Group`], and [`Inst::Clause`] opens each clause. `validate.rs` lists the invariants.

mod constants;
mod execute;
mod instruction;
mod layout;
mod print;
pub mod properties;
mod validate;

use std::ops::{Index, IndexMut};

use base::machine::{Executor, Interface, Layout, NumberModel};
use base::trace::{InvalidIr, Ir, Level, Origin, Snapshot};
pub use constants::ConstantReads;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
pub use instruction::*;
pub use validate::{ValidationError, check, nests};
use view::Listing;

use crate::isa::Chip;
use crate::sim::world::Preload;

/// One scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "value");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);
entity_impl!(ArrayId, "array");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The value is written once, before all of its reads.
    Ssa,
    /// The value is present when the program starts, and is never written.
    Preloaded,
    Variable,
    Element(ArrayId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueInfo {
    pub kind: Kind,
    /// Values with one number share a register, and so need different channels.
    pub number: u32,
    /// The channel is only a preference until `pinned` is set. The scheduler pins every channel.
    pub channel: u8,
    pub pinned: bool,
    /// A fetch, an export or the hardware needs it in a general register with others of its number.
    pub grouped: bool,
    /// The hardware register. The allocator sets it, unless the hardware has fixed it from the
    /// start.
    pub register: Option<u8>,
}

impl ValueInfo {
    /// Whether every read gives the same value.
    pub fn is_constant(&self) -> bool {
        matches!(self.kind, Kind::Ssa | Kind::Preloaded)
    }
}

/// An indexable run of registers, in some of their channels. Its values are consecutive: all
/// elements of the first lane, then of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    pub first: Value,
    pub length: u32,
    pub lanes: u8,
}

impl Array {
    pub fn element(self, index: u32, lane: u8) -> Value {
        Value::new(self.first.index() + (u32::from(lane) * self.length + index) as usize)
    }

    /// The index and lane of one of its values.
    pub fn position(self, element: Value) -> (u32, u8) {
        let offset = element.0 - self.first.0;
        (offset % self.length, (offset / self.length) as u8)
    }

    pub fn values(self) -> impl Iterator<Item = Value> {
        (0..self.length * u32::from(self.lanes)).map(move |offset| Value(self.first.0 + offset))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Selected,
    Scheduled,
    Allocated,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub chip: Chip,
    pub interface: Interface,
    pub phase: Phase,
    pub insts: Vec<Inst>,
    /// Every value that was ever made. Those that no instruction names are dead.
    pub values: PrimaryMap<Value, ValueInfo>,
    /// One more than the highest number of a value.
    pub numbers: u32,
    pub arrays: PrimaryMap<ArrayId, Array>,
    pub preloads: Vec<(Value, Preload, Origin)>,
    /// The parts of the layout that instruction selection decides. [`Program::layout`] gives the
    /// whole.
    pub bindings: Layout,
    /// Whether buffer 0 will be laid out after scheduling, so that any two of its scalars can share
    /// a constant port.
    pub uniforms_float: bool,
    /// The size of each lane's scratch memory, in vec4s.
    pub scratch: u32,
}

impl Program {
    pub fn new(chip: Chip, interface: Interface) -> Self {
        Self {
            chip,
            interface,
            phase: Phase::Selected,
            insts: Vec::new(),
            values: PrimaryMap::new(),
            numbers: 0,
            arrays: PrimaryMap::new(),
            preloads: Vec::new(),
            bindings: Layout::default(),
            uniforms_float: false,
            scratch: 0,
        }
    }

    pub fn new_number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers - 1
    }

    /// A value in a register of its own, in any channel.
    pub fn new_value(&mut self, kind: Kind) -> Value {
        let number = self.new_number();
        let value = self.new_member(number, 0);
        (self[value].kind, self[value].grouped) = (kind, false);
        value
    }

    /// An SSA value that shares the register of this number.
    pub fn new_member(&mut self, number: u32, channel: u8) -> Value {
        let (kind, register) = (Kind::Ssa, None);
        self.values.push(ValueInfo {
            kind,
            number,
            channel,
            pinned: false,
            grouped: true,
            register,
        })
    }

    pub fn array_of(&self, value: Value) -> Option<Array> {
        match self[value].kind {
            Kind::Element(array) => Some(self.arrays[array]),
            _ => None,
        }
    }

    /// The values that an access may touch. An indexed access may touch its lane of every element.
    pub fn reach(&self, value: Value, indexed: bool) -> impl Iterator<Item = Value> + use<> {
        let (first, count) = match indexed.then(|| self.array_of(value)).flatten() {
            Some(array) => (array.element(0, array.position(value).1), array.length),
            None => (value, 1),
        };
        (first.0..first.0 + count).map(Value)
    }

    /// How many operands name each value.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        for inst in &self.insts {
            inst.for_each_read(|value, _| counts[value.index()] += 1);
        }
        counts
    }
}

impl Index<Value> for Program {
    type Output = ValueInfo;

    fn index(&self, value: Value) -> &ValueInfo {
        &self.values[value]
    }
}

impl IndexMut<Value> for Program {
    fn index_mut(&mut self, value: Value) -> &mut ValueInfo {
        &mut self.values[value]
    }
}

impl Snapshot for Program {
    fn level(&self) -> Level {
        Level::Lowered
    }

    fn listing(&self) -> Listing {
        print::listing(self)
    }

    fn size(&self) -> usize {
        let size = |inst: &Inst| match inst {
            Inst::Alu(_) | Inst::Group(_) => inst.alus().len(),
            Inst::Clause | Inst::Flow(Flow::If | Flow::Else | Flow::EndIf | Flow::EndLoop, _) => 0,
            _ => 1,
        };
        self.insts.iter().map(size).sum()
    }

    fn executor(&self, _: NumberModel) -> Box<dyn Executor + '_> {
        Box::new(execute::Interpreter::new(self))
    }
}

impl Ir for Program {
    fn validate(&self) -> Result<(), InvalidIr> {
        validate::validate(self)
    }
}
