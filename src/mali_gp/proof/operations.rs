//! The terms that each unit computes, and the places that hold them, for gpir and words alike.

use std::collections::BTreeSet;
use std::ops::Range;

use backend::proof::{Builder, Laws, Operator, Term};
use base::machine::{Layout, Storage, StorageKind};
use view::IntoTree;

use crate::ir::{Op, Program};
use crate::isa::{Function, MEMORY_SLOTS, Opcode};

/// Where the source's arrays lie. An indexed access is assumed to stay within one of them.
pub struct MemoryMap {
    /// The end of the uniform arrays, which start at 0.
    uniform_slots: usize,
    /// The first vec4 of each temporary array, and the end of the last.
    bounds: BTreeSet<usize>,
}

impl MemoryMap {
    pub fn of(program: &Program) -> Self {
        let starts = program.placed().filter_map(|node| match program[node].op {
            Op::LoadTemporary { array, .. } | Op::StoreTemporary { array, .. } => {
                Some(array.into())
            }
            _ => None,
        });
        let bounds = starts.chain([MEMORY_SLOTS]).into_set();
        Self { uniform_slots: program.layout.uniforms.len() / 4, bounds }
    }

    /// The array that holds a vec4.
    pub fn array_at(&self, slot: usize) -> Option<Range<usize>> {
        if slot < self.uniform_slots {
            return Some(0..self.uniform_slots);
        }
        Some(*self.bounds.range(..=slot).next_back()?..*self.bounds.range(slot + 1..).next()?)
    }
}

pub fn register(number: u8) -> Storage {
    Storage::numbered(StorageKind::Register, "$", number.into())
}

pub fn varying(number: u8) -> Storage {
    Storage::numbered(StorageKind::Output, "varying", number.into())
}

pub fn temporary(slot: usize) -> Storage {
    Storage::numbered(StorageKind::Memory, "memory", slot as u32)
}

pub fn attribute(builder: &mut Builder, slot: u8, lane: u8) -> Term {
    builder.apply(Operator::new("attribute").with(4 * slot + lane), &[])
}

/// Memory holds what the driver uploads, and the temporaries after that.
pub fn memory(builder: &mut Builder, layout: &Layout, slot: usize, lane: u8) -> Term {
    match layout.uniforms.get(4 * slot + usize::from(lane)) {
        None => builder.read(temporary(slot), lane),
        word => builder.uniform(word),
    }
}

/// Reads the vec4 that lies `index` beyond `slot`, within `array`.
pub fn load(
    builder: &mut Builder,
    layout: &Layout,
    array: Range<usize>,
    (slot, index, lane): (usize, Term, u8),
) -> Term {
    let first = array.start as i64 - slot as i64;
    let elements: Vec<_> = array.map(|slot| memory(builder, layout, slot, lane)).collect();
    builder.read_indexed(index, first, &elements)
}

pub fn store(builder: &mut Builder, array: Range<usize>, (address, lane): (Term, u8), value: Term) {
    let (first, elements) = (array.start as i64, Vec::from_iter(array.map(temporary)));
    builder.write_indexed((address, first), (&elements, lane), value);
}

pub fn compute(builder: &mut Builder, opcode: Opcode, inputs: &[Term]) -> Term {
    let laws = match opcode {
        Opcode::PassMove | Opcode::ComplexMove => return inputs[0],
        _ if opcode.address_register().is_some() => return inputs[0],
        Opcode::Add => Laws::Sum,
        Opcode::Mul => Laws::Product,
        Opcode::Min | Opcode::Max => Laws::Idempotent,
        Opcode::Select => Laws::Lazy,
        _ => Laws::None,
    };
    builder.apply(Operator::new(opcode.name()).with_laws(laws), inputs)
}

/// A function is the one sequence of steps that the hardware defines for it.
pub fn function(builder: &mut Builder, function: Function, mut argument: Term) -> Term {
    if function == Function::Exp2 {
        argument = compute(builder, Opcode::PreExp2, &[argument]);
    }
    let seed = compute(builder, function.seed(), &[argument]);
    let helper = compute(builder, Opcode::Complex2, &[argument; 2]);
    let result = compute(builder, Opcode::Complex1, &[seed, helper, seed, argument]);
    if function == Function::Log2 { compute(builder, Opcode::PostLog2, &[result]) } else { result }
}
