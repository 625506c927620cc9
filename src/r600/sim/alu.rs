//! What the operations of one group compute from their operands.

use base::machine::{Interpolation, Lane, NumberModel, TRUE};
use nir::AluOp;

use crate::isa::{Chip, Comparison, Evaluation, Opcode, Outcome, SLOT_NAMES, flush};

const SIGN: u32 = 1 << 31;

/// The slope of every interpolated parameter along I and along J.
const SLOPES: [f32; 2] = [1.0, 3.0];

/// One slot's operation, with its operands read and modified.
#[derive(Clone, Copy)]
pub struct Operation {
    pub op: Opcode,
    /// A parameter reads as its value at this fragment.
    pub operands: [Lane; 3],
    /// The interpolation mode of the parameter operand, if there is one.
    pub interpolation: Interpolation,
    pub scale: u8,
    pub clamp: bool,
}

pub type Slots<T> = [T; SLOT_NAMES.len()];

pub fn modify(value: Lane, absolute: bool, negate: bool) -> Lane {
    let magnitude = if absolute { value? & !SIGN } else { value? };
    Some(if negate { magnitude ^ SIGN } else { magnitude })
}

/// The barycentrics that every fragment is given. A thread's varyings arrive already interpolated,
/// so the simulator models each as a plane that has the thread's value at this (I, J). Code that
/// uses any other pair, or swaps the two, gets a different value.
pub fn barycentrics(interpolation: Interpolation) -> [f32; 2] {
    match interpolation {
        Interpolation::Smooth => [0.25, 0.5],
        Interpolation::Centroid => [0.375, 0.25],
        Interpolation::NoPerspectiveCentroid => [0.5, 0.125],
        _ => [0.125, 0.375],
    }
}

/// The result of each slot.
pub fn evaluate(chip: Chip, group: &Slots<Option<Operation>>) -> Slots<Lane> {
    let mut results = [None; 5];
    for (slot, operation) in group.iter().enumerate() {
        if let Some(operation) = operation {
            results[slot] = compute(chip, group, slot, operation).map(|it| operation.finish(it));
        }
    }
    results
}

/// Whether the result of a predicate or kill instruction says that its comparison held.
pub fn comparison_held(op: Opcode, result: u32) -> bool {
    (result == 0) == op.has_outcome(Outcome::Predicate)
}

fn float(bits: Lane) -> Option<f32> {
    bits.map(|bits| flush(f32::from_bits(bits)))
}

fn rounded(value: f32) -> u32 {
    NumberModel::F32.round(value).to_bits()
}

impl Operation {
    fn finish(&self, bits: u32) -> u32 {
        if self.scale == 0 && !self.clamp {
            return bits;
        }
        let scaled = f32::from_bits(bits) * [1.0, 2.0, 4.0, 0.5][usize::from(self.scale)];
        rounded(match self.clamp {
            true if scaled > 0.0 => scaled.min(1.0),
            true => 0.0,
            false => scaled,
        })
    }
}

fn compute(chip: Chip, group: &Slots<Option<Operation>>, slot: usize, this: &Operation) -> Lane {
    let [a, b, c] = this.operands;
    Some(match this.op.evaluation() {
        Evaluation::Arithmetic(compute) => rounded(compute(float(a)?, float(b)?, float(c)?)),
        Evaluation::Bits(compute) => compute(a?, b?, c?),
        Evaluation::ToFloat(convert) => rounded(convert(a?)),
        Evaluation::FromFloat(convert) => {
            let follows_mode = matches!(this.op, Opcode::FltToInt | Opcode::FltToUint);
            let a = float(a)?;
            convert(if follows_mode && chip.conversion_rounds { libm::rintf(a) } else { a })
        }
        Evaluation::Periodic(compute) => {
            let turns = float(a).filter(|turns| turns.is_nan() || turns.abs() <= 256.0)?;
            rounded(compute(turns) as f32)
        }
        Evaluation::Compare(comparison) => return compare(comparison, this.operands),
        Evaluation::Move => a?,
        Evaluation::Dot(_) if this.op.is_reduction() => rounded(sum_from(group, 0)?),
        Evaluation::Dot(_) => rounded(sum_from(group, slot)?),
        Evaluation::Cooperative => return compute_cross_slot(group, slot, this),
        Evaluation::Effect => return None,
    })
}

fn compare(comparison: Comparison, [a, b, c]: [Lane; 3]) -> Lane {
    if comparison.2 == Outcome::Choice {
        return if comparison.holds(a?, 0) { b } else { c };
    }
    let holds = comparison.holds(a?, b?);
    Some(match comparison.2 {
        Outcome::Mask => TRUE * u32::from(holds),
        Outcome::Predicate => f32::from(!holds).to_bits(),
        _ => f32::from(holds).to_bits(),
    })
}

/// The products from this slot to the end of its chain, added from the highest slot down.
fn sum_from(group: &Slots<Option<Operation>>, slot: usize) -> Option<f32> {
    let operation = group[..4].get(slot)?.as_ref()?;
    let (a, b) = (float(operation.operands[0])?, float(operation.operands[1])?);
    match operation.op.evaluation() {
        Evaluation::Dot(multiply) if slot == 3 && operation.op.is_reduction() => {
            Some(flush(multiply(a, b, 0.0)))
        }
        Evaluation::Dot(multiply) => {
            Some(flush(flush(multiply(a, b, 0.0)) + sum_from(group, slot + 1)?))
        }
        Evaluation::Arithmetic(multiply) => Some(flush(multiply(a, b, 0.0))),
        _ => None,
    }
}

fn compute_cross_slot(group: &Slots<Option<Operation>>, slot: usize, this: &Operation) -> Lane {
    let a_of = |slot: usize| float(group.get(slot)?.as_ref()?.operands[0]);
    let is_flat = this.interpolation == Interpolation::Flat;
    let slopes = if is_flat { [0.0; 2] } else { SLOPES };
    let at = |value: Lane, i: f32, j: f32| {
        let [own_i, own_j] = barycentrics(this.interpolation);
        let change = (i - own_i) * slopes[0] + (j - own_j) * slopes[1];
        if change == 0.0 { value } else { Some(rounded(float(value)? + change)) }
    };
    match this.op {
        Opcode::Cube => {
            let direction = [a_of(2), a_of(3), a_of(0), None].map(|it| it.map(f32::to_bits));
            *AluOp::Cube.evaluate(&[direction], 4, NumberModel::F32).get(slot)?
        }
        Opcode::Max4 => {
            // Which zero `f32::max` returns depends on the platform.
            let Evaluation::Arithmetic(max) = Opcode::MaxDx10.evaluation() else { return None };
            (1..4).try_fold(a_of(0)?, |most, slot| Some(max(most, a_of(slot)?, 0.0))).map(rounded)
        }
        Opcode::InterpLoadP0 => at(this.operands[0], 0.0, 0.0),
        Opcode::InterpLoadP10 => Some(slopes[0].to_bits()),
        Opcode::InterpLoadP20 => Some(slopes[1].to_bits()),
        op => {
            let is_double = matches!(op, Opcode::InterpXy | Opcode::InterpZw);
            let pair = if is_double { 2 * (slot % 2) } else { slot & 2 };
            let value = at(this.operands[1], a_of(pair + 1)?, a_of(pair)?)?;
            Some(flush(f32::from_bits(value)).to_bits())
        }
    }
}
