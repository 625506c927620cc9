//! The terms that the slots of a group compute, for sfn and for machine words alike.

use backend::proof::{Builder, Laws, Operator, Term};
use base::machine::{Layout, Storage, StorageKind};

use crate::isa::{Chip, Opcode, Outcome, Units};
use crate::sim::alu::Slots;

/// Which way the lane goes at the next branch.
pub const CONDITION: Storage = Storage::named(StorageKind::Register, "the predicate");
pub const ADDRESS: Storage = Storage::named(StorageKind::Register, "AR");

/// A sum that is padded with 0 * 0 turns -0 into +0, which the source must allow.
const MAY_LOSE_ZERO_SIGN: Operator = Operator::new("may lose the sign of zero");

/// One slot's operation, with its operands read and modified.
#[derive(Clone, Copy)]
pub struct Operation {
    pub op: Opcode,
    pub operands: [Term; 3],
    pub scale: u8,
    pub clamp: bool,
    /// Whether a product of zeros here is meant as padding, and not as a term of the source.
    pub is_padding: bool,
}

pub fn constant(builder: &mut Builder, layout: &Layout, buffer: u8, index: u32) -> Term {
    match buffer {
        0 => builder.uniform(layout.uniforms.get(index as usize)),
        _ => builder
            .apply(Operator::new("constant").with(u64::from(buffer) << 32 | u64::from(index)), &[]),
    }
}

pub fn parameter(builder: &mut Builder, index: u8, channel: u8) -> Term {
    builder.apply(Operator::new("parameter").with(4 * index + channel), &[])
}

/// Notes that the source does not mind if an operation's result has the wrong sign of zero.
pub fn allow_padding(builder: &mut Builder, operation: &Operation) {
    if matches!(operation.op, Opcode::MulAddIeee | Opcode::Add) {
        let sum = compute(builder, &[None; 5], 0, operation);
        let allowance = builder.apply(MAY_LOSE_ZERO_SIGN, &[sum]);
        builder.precondition(allowance);
    }
}

/// The result of one slot.
pub fn result(builder: &mut Builder, group: &Slots<Option<Operation>>, slot: usize) -> Term {
    let Some(operation) = &group[slot] else { return Term::UNDEFINED };
    let value = compute(builder, group, slot, operation);
    match 2 * operation.scale + u8::from(operation.clamp) {
        0 => value,
        modifiers => builder.apply(Operator::new("output modifiers").with(modifiers), &[value]),
    }
}

fn compute(
    builder: &mut Builder,
    group: &Slots<Option<Operation>>,
    slot: usize,
    &Operation { op, operands, .. }: &Operation,
) -> Term {
    let operator = Operator::new(op.name());
    match op {
        Opcode::Mov | Opcode::MovaInt => operands[0],
        Opcode::Add | Opcode::MulIeee => commuting(builder, op, [operands[0], operands[1]]),
        Opcode::MulAddIeee => multiply_add(builder, operands),
        Opcode::DotIeee => sum_from(builder, group, slot),
        Opcode::Dot4Ieee => sum_from(builder, group, 0),
        // Joined slots share their operands. Both chips join the same ones.
        _ if let Units::Joined(mask) = op.units(Chip::EVERGREEN) => {
            let mut all = Vec::new();
            for member in nir::mask_lanes(mask).map(|slot| group[usize::from(slot)]) {
                let operands = member.map_or([Term::UNDEFINED; 3], |it| it.operands);
                all.extend(&operands[..op.operands()]);
            }
            builder.apply(operator.with(slot as u8).with_laws(Laws::Lazy), &all)
        }
        _ if op.has_outcome(Outcome::Choice) => {
            builder.apply(operator.with_laws(Laws::Lazy), &operands)
        }
        _ => builder.apply(operator, &operands[..op.operands()]),
    }
}

fn commuting(builder: &mut Builder, op: Opcode, operands: [Term; 2]) -> Term {
    builder.apply(Operator::new(op.name()).with_laws(Laws::Commutative), &operands)
}

/// The hardware rounds the product, so this is the same as two operations.
fn multiply_add(builder: &mut Builder, [a, b, c]: [Term; 3]) -> Term {
    // An addition joins a dot product as a product with 1.
    let is_addition = b == builder.constant(1f32.to_bits());
    let product = if is_addition { a } else { commuting(builder, Opcode::MulIeee, [a, b]) };
    commuting(builder, Opcode::Add, [product, c])
}

/// The products from this slot to the end of its chain, added from the highest slot down.
fn sum_from(builder: &mut Builder, group: &Slots<Option<Operation>>, slot: usize) -> Term {
    let Some(Some(Operation { op, operands: [a, b, _], is_padding, .. })) =
        group[..4].get(slot).copied()
    else {
        return Term::UNDEFINED;
    };
    match op {
        Opcode::MulIeee => commuting(builder, op, [a, b]),
        Opcode::Dot4Ieee if slot == 3 => commuting(builder, Opcode::MulIeee, [a, b]),
        Opcode::Dot4Ieee if is_padding && [a, b] == [builder.constant(0); 2] => {
            let sum = sum_from(builder, group, slot + 1);
            let need = builder.apply(MAY_LOSE_ZERO_SIGN, &[sum]);
            builder.precondition(need);
            sum
        }
        Opcode::Dot4Ieee | Opcode::DotIeee => {
            let rest = sum_from(builder, group, slot + 1);
            multiply_add(builder, [a, b, rest])
        }
        _ => Term::UNDEFINED,
    }
}
