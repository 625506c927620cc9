//! Expresses NIR's float operations with the few that the GP has.

use base::source::Failure;
use nir::{AluOp, Src};

use super::Lowering;
use crate::ir::{Op, Operand};
use crate::isa::Function::{self, Exp2, Log2, Rcp, Rsqrt};
use crate::isa::Opcode::{self, *};

impl Lowering<'_> {
    /// Computes one lane of the result.
    pub(super) fn alu(&mut self, op: AluOp, srcs: &[Src], lane: u8) -> Result<Operand, Failure> {
        if op.is_vec() {
            return Ok(self.operand(srcs[usize::from(lane)], 0));
        }
        let [a, b, c] = [0, 1, 2].map(|index| self.operand(srcs[index.min(srcs.len() - 1)], lane));
        Ok(match op {
            AluOp::Mov | AluOp::Bitcast => a,
            AluOp::Fneg => -a,
            AluOp::Fabs => self.apply(Max, &[a, -a]),
            AluOp::Fadd => self.apply(Add, &[a, b]),
            AluOp::Fsub => self.apply(Add, &[a, -b]),
            AluOp::Fmul => self.apply(Mul, &[a, b]),
            AluOp::Fmin => self.apply(Min, &[a, b]),
            AluOp::Fmax => self.apply(Max, &[a, b]),
            AluOp::Ffloor => self.apply(Floor, &[a]),
            AluOp::Fceil => -self.apply(Floor, &[-a]),
            AluOp::Fsign => self.apply(Sign, &[a]),
            AluOp::Slt => self.apply(Less, &[a, b]),
            AluOp::Sge => self.apply(GreaterEqual, &[a, b]),
            AluOp::Seq => self.both_ways(Min, GreaterEqual, a, b),
            AluOp::Sne => {
                // Unlike `a < b || b < a`, this form is true when an operand is NaN.
                let equal = self.both_ways(Min, GreaterEqual, a, b);
                self.emit(Op::Not, &[equal])
            }
            AluOp::Fcsel => self.apply(Select, &[a, c, b]),
            AluOp::Frcp => self.function(Rcp, a),
            AluOp::Frsq => self.function(Rsqrt, a),
            AluOp::Fexp2 => self.function(Exp2, a),
            AluOp::Flog2 => self.function(Log2, a),
            // Unlike x * rsqrt(x), this is right for 0 and for infinity.
            AluOp::Fsqrt => {
                let inverse = self.function(Rsqrt, a);
                self.function(Rcp, inverse)
            }
            _ => {
                let what = format!("way to compute `{}`", op.name());
                return Err(self.unsupported(&what, "use floating-point arithmetic"));
            }
        })
    }

    pub(super) fn apply(&mut self, opcode: Opcode, operands: &[Operand]) -> Operand {
        self.emit(Op::Alu(opcode), operands)
    }

    fn function(&mut self, function: Function, argument: Operand) -> Operand {
        self.emit(Op::Function(function), &[argument])
    }

    fn both_ways(&mut self, join: Opcode, compare: Opcode, a: Operand, b: Operand) -> Operand {
        let answers = [self.apply(compare, &[a, b]), self.apply(compare, &[b, a])];
        self.apply(join, &answers)
    }
}
