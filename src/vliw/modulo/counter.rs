//! The test of a counted loop, and how to tell ahead of time that it will pass.

use nir::AluOp;

use crate::ir::{Inst, LinearValues, Program, Root};
use crate::isa::{Address, Opcode, Operand, Operation, Register, Space};

/// With a larger step, the distance that a pipeline looks ahead might not fit in 31 bits.
const MAX_STEP: u32 = 1 << 16;
/// How many operations deep a value is followed to show that all pixels share it.
const MAX_DEPTH: u32 = 6;

/// The loop goes on while `tested`, which is `register + offset`, has not passed `limit`.
#[derive(Clone, Copy)]
pub struct Counter {
    pub tested: Register,
    /// The register whose value on entry grows by `step` in each iteration.
    pub register: Register,
    pub offset: i32,
    step: i32,
    limit: Operand,
    is_signed: bool,
    is_inclusive: bool,
}

impl Counter {
    /// `values` are those of the whole block, of which `branch` is the last instruction.
    pub fn new(branch: &Operation, values: &LinearValues) -> Option<Self> {
        let Opcode::Branch(comparison, _) = branch.opcode else { return None };
        (0..2).find_map(|side| {
            let (value, limit) = (values.operands.last()?[side], branch.sources[1 - side]);
            let Root::Entry(register) = value.root else { return None };
            let step =
                values.step(value.root).filter(|it| (1..=MAX_STEP).contains(&it.unsigned_abs()))?;
            let is_inclusive = matches!(comparison, AluOp::Ige | AluOp::Uge);
            let approaches = match comparison {
                AluOp::Ieq => false,
                AluOp::Ine => true,
                _ => (step > 0) == ((side == 0) != is_inclusive),
            };
            let (tested, offset) = (branch.sources[side].register()?, value.offset);
            let is_signed = !matches!(comparison, AluOp::Ult | AluOp::Uge);
            let is_fixed = !limit.register().is_some_and(|it| values.is_written(it));
            (approaches && is_fixed).then_some(Self {
                tested,
                register,
                offset,
                step,
                limit,
                is_signed,
                is_inclusive,
            })
        })
    }

    /// Computes the limit that a tested value must be short of, if the test is to pass for it and for
    /// the next `ahead` values. The limit stops at the end of the integers, and does not wrap around.
    pub fn limit_ahead(
        &self,
        ahead: u32,
        mut compute: impl FnMut(AluOp, [Operand; 2]) -> Operand,
    ) -> Operand {
        let distance = (ahead * self.step.unsigned_abs()).saturating_sub(self.is_inclusive.into());
        if distance == 0 {
            return self.limit;
        }
        let lowest = u32::from(self.is_signed) << 31;
        let (clamps, end, change) = match self.step > 0 {
            true => ([AluOp::Umax, AluOp::Imax], lowest + distance, distance.wrapping_neg()),
            false => ([AluOp::Umin, AluOp::Imin], !lowest - distance, distance),
        };
        // A branch has no immediate, so a constant limit is zero and leaves room for this one.
        let clamped =
            compute(clamps[usize::from(self.is_signed)], [self.limit, Operand::Constant(end)]);
        compute(AluOp::Iadd, [clamped, Operand::Constant(change)])
    }

    /// The branch that is taken if `value` is short of a limit from [`Self::limit_ahead`].
    pub fn branch_if_short(&self, value: Operand, limit: Operand, target: u32) -> Operation {
        let comparison = if self.is_signed { AluOp::Ilt } else { AluOp::Ult };
        let operands = if self.step > 0 { [value, limit] } else { [limit, value] };
        Operation::new(Opcode::Branch(comparison, target), None, &operands)
    }

    /// Whether the loop in block `position` surely has the same count for all pixels.
    pub fn is_uniform(&self, program: &Program, position: usize) -> bool {
        let outside = program.blocks[..position].iter().chain(&program.blocks[position + 1..]);
        let outside: Vec<&Inst> = outside.flat_map(|block| &block.insts).collect();
        self.limit
            .register()
            .into_iter()
            .chain([self.register])
            .all(|it| is_uniform(&outside, it, MAX_DEPTH))
    }
}

fn is_uniform(insts: &[&Inst], register: Register, depth: u32) -> bool {
    let mut writers = insts.iter().map(|it| it.operation).filter(|it| it.dest == Some(register));
    let (Some(only), None, 1..) = (writers.next(), writers.next(), depth) else { return false };
    matches!(only.opcode, Opcode::Alu(_) | Opcode::Load(Address { space: Space::Uniform(_), .. }))
        && only.reads().all(|it| is_uniform(insts, it, depth - 1))
}
