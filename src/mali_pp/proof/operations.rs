//! The terms that each unit computes, for ppir and for machine words alike.

use std::array::from_fn;
use std::collections::BTreeSet;
use std::ops::Range;

use backend::proof::{Builder, Laws, Operator, Term};
use base::machine::{Binding, Interface, Storage, StorageKind, UniformWord};
use nir::mask_lanes;
use view::IntoTree;

use crate::ir::{Op, Program};
use crate::isa::{Condition, Modifier, Opcode, Preparation, Selectors, VaryingInput};
use crate::sim::semantics;

pub type Vector = [Term; 4];
pub const UNDEFINED: Vector = [Term::UNDEFINED; 4];

/// Where the source's arrays lie. An indexed access is assumed to stay within one of them.
pub struct Arrays {
    /// The first stack slot of each array, and the end of the last.
    bounds: BTreeSet<u32>,
    pub uniform_slots: u32,
}

impl Arrays {
    pub fn of(program: &Program) -> Self {
        let starts = program.iter().filter_map(|(_, id)| array_of(program.nodes[id].op));
        let bounds = starts.chain([program.stack_slots]).into_set();
        Self { bounds, uniform_slots: program.indexed_uniforms.len() as u32 }
    }

    /// The stack slots that an operation's index may reach.
    pub fn reach(&self, op: Op) -> Option<Range<u32>> {
        let first = array_of(op)?;
        Some(first..*self.bounds.range(first + 1..).next()?)
    }
}

fn array_of(op: Op) -> Option<u32> {
    match op {
        Op::LoadStack { array, .. } | Op::StoreStack { array, .. } => Some(array),
        _ => None,
    }
}

/// A slot of the stack, or the slots that an index reaches from it.
pub struct StackAddress {
    pub slot: i64,
    pub index: Option<(Term, Range<u32>)>,
}

fn stack(slot: u32) -> Storage {
    Storage::numbered(StorageKind::Memory, "stack", slot)
}

pub fn read(builder: &mut Builder, storage: Storage) -> Vector {
    from_fn(|lane| builder.read(storage, lane as u8))
}

pub fn write(builder: &mut Builder, storage: Storage, mask: u8, value: Vector) {
    mask_lanes(mask).for_each(|lane| builder.write(storage, lane, value[usize::from(lane)]));
}

pub fn hold(builder: &mut Builder, storage: Storage, value: Vector) -> Vector {
    from_fn(|lane| builder.hold(storage, lane as u8, value[lane]))
}

pub fn swizzled(
    builder: &mut Builder,
    vector: Vector,
    (selectors, absolute, negate): (Selectors, bool, bool),
) -> Vector {
    selectors.map(|lane| builder.modified(vector[usize::from(lane)], absolute, negate))
}

pub fn constant(builder: &mut Builder, value: f32) -> Term {
    builder.constant(semantics::to_half(value).to_bits())
}

pub fn uniform(builder: &mut Builder, word: Option<&UniformWord>) -> Term {
    match word {
        Some(&UniformWord::Constant(bits)) => constant(builder, f32::from_bits(bits)),
        word => builder.uniform(word),
    }
}

pub fn load_stack(builder: &mut Builder, StackAddress { slot, index }: StackAddress) -> Vector {
    let Some((index, slots)) = index else { return read(builder, stack(slot as u32)) };
    let rows: Vec<_> = slots.clone().map(|slot| read(builder, stack(slot))).collect();
    load_row(builder, index, i64::from(slots.start) - slot, &rows)
}

/// `first` is the value of `index` that chooses the first row.
pub fn load_row(builder: &mut Builder, index: Term, first: i64, rows: &[Vector]) -> Vector {
    let column = |lane| Vec::from_iter(rows.iter().map(|row: &Vector| row[lane]));
    from_fn(|lane| builder.read_indexed(index, first, &column(lane)))
}

pub fn store_stack(
    builder: &mut Builder,
    StackAddress { slot, index }: StackAddress,
    data: Vector,
) {
    let Some((index, slots)) = index else { return write(builder, stack(slot as u32), 15, data) };
    let (first, elements) = (i64::from(slots.start) - slot, Vec::from_iter(slots.map(stack)));
    for (lane, value) in (0..).zip(data) {
        builder.write_indexed((index, first), (&elements, lane), value);
    }
}

/// One arithmetic operation, with its operands read.
pub struct Arithmetic {
    pub opcode: Opcode,
    pub scale: i8,
    pub modifier: Modifier,
    pub operands: [Vector; 2],
    /// The scalar multiplier's result, on which a select depends.
    pub condition: Term,
    pub mask: u8,
    pub reverses_rows: bool,
}

impl Arithmetic {
    pub fn result(&self, builder: &mut Builder) -> Vector {
        let modifier = Operator::new(self.modifier.suffix());
        from_fn(|lane| match (self.lane(builder, lane), self.modifier) {
            (value, Modifier::None) => value,
            (value, _) => builder.apply(modifier, &[value]),
        })
    }

    fn lane(&self, builder: &mut Builder, lane: usize) -> Term {
        let (opcode, [a, b]) = (self.opcode, &self.operands);
        let operator = Operator::new(opcode.name()).with(self.scale as u8);
        let laws = match opcode {
            Opcode::Mul if self.scale == 0 => Laws::Product,
            _ if opcode.is_commutative() => Laws::Commutative,
            _ => Laws::None,
        };
        match opcode {
            Opcode::Mov => a[lane],
            Opcode::Sum3 => builder.apply(operator, &a[..3]),
            Opcode::Sum4 => builder.apply(operator, a),
            Opcode::Select => {
                builder.apply(operator.with_laws(Laws::Lazy), &[self.condition, a[lane], b[lane]])
            }
            Opcode::Ddx | Opcode::Ddy => {
                let value = builder.apply(operator.with(self.reverses_rows), &[a[lane], b[lane]]);
                if self.mask >> lane & 1 != 0 {
                    builder.reads_quad(value);
                }
                value
            }
            _ => builder.apply(operator.with_laws(laws), &[a[lane], b[lane]][..opcode.operands()]),
        }
    }
}

/// Reads `lanes` varying values from position `first`, and repeats them to fill a vector.
pub fn interpolated(builder: &mut Builder, inputs: &[Binding], first: i64, lanes: u8) -> Vector {
    from_fn(|lane| {
        let position = first + (lane % usize::from(lanes)) as i64;
        let is_here = |it: &&Binding| i64::from(it.slot) * 4 + i64::from(it.lane) == position;
        inputs.iter().rfind(is_here).map_or(Term::UNDEFINED, |input| {
            let number = u32::from(input.location.0) << 2 | u32::from(input.component);
            builder.apply(Operator::new("varying").with(number << 2 | input.scalar as u32), &[])
        })
    })
}

pub fn frame_color(builder: &mut Builder) -> Vector {
    [0u8, 1, 2, 3].map(|lane| builder.apply(Operator::new("fb_color").with(lane), &[]))
}

pub fn special_input(builder: &mut Builder, input: VaryingInput) -> Vector {
    from_fn(|lane| builder.apply(Operator::new("input").with(4 * input as u8 + lane as u8), &[]))
}

pub fn prepared(builder: &mut Builder, preparation: Preparation, vector: Vector) -> Vector {
    let others = match preparation {
        Preparation::None => return vector,
        Preparation::Unknown => return UNDEFINED,
        Preparation::DivideByZ => &vector[2..3],
        Preparation::DivideByW => &vector[3..],
        Preparation::Cube | Preparation::Normalize => &vector[..3],
    };
    let operator = Operator::new("prepare").with(preparation as u8);
    vector.map(|lane| builder.apply(operator, &[others, &[lane]].concat()))
}

/// A varying keeps its full precision until it is written to a register.
pub fn rounded(builder: &mut Builder, vector: Vector) -> Vector {
    vector.map(|lane| builder.apply(Operator::new("round"), &[lane]))
}

pub struct Lookup {
    pub sampler: u16,
    pub kind: u8,
    pub coordinate: Vector,
    pub level: Option<Term>,
    pub is_explicit: bool,
}

impl Lookup {
    pub fn texel(&self, builder: &mut Builder, interface: &Interface) -> Vector {
        let ty = interface.uniforms.samplers.get(usize::from(self.sampler)).map(|it| it.ty);
        let lanes =
            ty.map_or(4, |ty| usize::from(ty.dimension.coordinates()) + usize::from(ty.array));
        let operands = Vec::from_iter(self.coordinate[..lanes].iter().copied().chain(self.level));
        let fields = u32::from(self.sampler) << 8 | u32::from(self.kind);
        let operator = Operator::new("texld").with(fields << 1 | u32::from(self.is_explicit));
        let texel = builder.apply(operator, &operands);
        if !self.is_explicit {
            builder.reads_quad(texel);
        }
        from_fn(|lane| builder.apply(Operator::new("channel").with(lane as u8), &[texel]))
    }
}

pub fn condition(builder: &mut Builder, condition: Condition, operands: [Term; 2]) -> Term {
    match condition {
        Condition::ALWAYS => constant(builder, 1.0),
        _ => builder.apply(Operator::new("compare").with(condition.0), &operands),
    }
}

pub fn output(builder: &mut Builder, location: u16, component: u8, value: Term) {
    let storage = Storage::numbered(StorageKind::Output, "output", location.into());
    builder.write(storage, component, value);
}
