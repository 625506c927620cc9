//! Selects ALU operations and derivatives.

use base::machine::Axis;
use base::source::Failure;
use nir::{AluOp, mask_lanes};
use smallvec::SmallVec;

use super::operands::{Base, Term, Terms, partition};
use super::{Lowering, first_lanes};
use crate::ir::{Op, Operand, Target};
use crate::isa::{Modifier, Opcode, Unit};

/// The operations that the chip has under another name.
fn equivalent(op: AluOp) -> Option<Opcode> {
    Some(match op {
        AluOp::Fadd => Opcode::Add,
        AluOp::Fmul => Opcode::Mul,
        AluOp::Fmin => Opcode::Min,
        AluOp::Fmax => Opcode::Max,
        AluOp::Ffloor => Opcode::Floor,
        AluOp::Fceil => Opcode::Ceil,
        AluOp::Ffract => Opcode::Fract,
        AluOp::Sge => Opcode::Ge,
        AluOp::Seq => Opcode::Eq,
        AluOp::Sne => Opcode::Ne,
        AluOp::Fsum3 => Opcode::Sum3,
        AluOp::Fsum4 => Opcode::Sum4,
        AluOp::Frcp => Opcode::Rcp,
        AluOp::Fsqrt => Opcode::Sqrt,
        AluOp::Frsq => Opcode::Rsqrt,
        AluOp::Fexp2 => Opcode::Exp2,
        AluOp::Flog2 => Opcode::Log2,
        AluOp::FsinTurns => Opcode::Sin,
        AluOp::FcosTurns => Opcode::Cos,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub fn arithmetic(&mut self, op: AluOp) -> Result<Terms, Failure> {
        let inputs: SmallVec<[Terms; 4]> =
            self.inst.srcs.iter().map(|&src| self.read(src)).collect();
        let mask = first_lanes(self.inst.width);
        let is_zero =
            |terms: &Terms| mask_lanes(mask).all(|it| terms[it as usize].value() == Some(0.0));
        let modified = |lowering: &mut Self, modifier, input: Terms| {
            lowering.operation(Opcode::Mov, modifier, &[input], mask)
        };
        Ok(match (op, &inputs[..]) {
            (AluOp::Mov, &[a]) => a,
            (AluOp::Fneg, &[a]) => a.map(Term::negated),
            (AluOp::Fabs, &[a]) => a.map(Term::magnitude),
            _ if op.is_vec() => {
                std::array::from_fn(|lane| inputs.get(lane).map_or(Term::default(), |it| it[0]))
            }
            (AluOp::Fsat, &[a]) => modified(self, Modifier::Saturate, a),
            (AluOp::Ftrunc, &[a]) => modified(self, Modifier::Truncate, a),
            (AluOp::Fmax, &[a, zero]) if is_zero(&zero) => modified(self, Modifier::Positive, a),
            (AluOp::Fmax, &[zero, a]) if is_zero(&zero) => modified(self, Modifier::Positive, a),
            (AluOp::Slt, &[a, b]) => self.operation(Opcode::Gt, Modifier::None, &[b, a], mask),
            (AluOp::Fcsel, &[condition, a, b]) => self.select(&condition, [a, b], mask),
            _ => {
                let missing = || Failure::internal(format!("{} was not lowered", op.name()));
                self.operation(equivalent(op).ok_or_else(missing)?, Modifier::None, &inputs, mask)
            }
        })
    }

    pub fn derivative(&mut self, axis: Axis) -> Terms {
        let mask = first_lanes(self.inst.width);
        let value = self.operand(&self.read(self.inst.srcs[0]), mask);
        let opcode = if axis == Axis::X { Opcode::Ddx } else { Opcode::Ddy };
        let (register, terms) = self.result();
        let mut operands = [value, value.negated()];
        if axis == Axis::Y && self.program.reverses_rows() {
            operands.reverse();
        }
        self.emit(Op::alu(opcode), Target::Register(register), mask, operands);
        terms
    }

    pub fn operation(
        &mut self,
        opcode: Opcode,
        modifier: Modifier,
        inputs: &[Terms],
        mask: u8,
    ) -> Terms {
        let (register, terms) = self.result();
        let parts = match opcode.summed_lanes() {
            Some(_) => partition(mask, |_, _| true),
            None if opcode.is_function() => partition(mask, |_, _| false),
            None => self.parts(inputs, mask),
        };
        for part in parts {
            let operands = self.operands(inputs, opcode.summed_lanes().unwrap_or(part));
            let node = self.emit(Op::alu(opcode), Target::Register(register), part, operands);
            self.program.nodes[node].modifier = modifier;
        }
        terms
    }

    fn operands(&mut self, inputs: &[Terms], mask: u8) -> SmallVec<[Operand; 2]> {
        inputs.iter().map(|terms| self.operand(terms, mask)).collect()
    }

    /// Splits `mask` into the parts that get one operation each. If an operand's lanes lie in
    /// several registers, repeating the operation for each can be cheaper than copying them
    /// together.
    fn parts(&self, inputs: &[Terms], mask: u8) -> SmallVec<[u8; 4]> {
        let parts = partition(mask, |first, other| {
            let fits = |a: Term, b: Term| a.shares_operand_with(b) || b.base == Base::Undefined;
            inputs.iter().all(|terms| fits(terms[first], terms[other]))
        });
        let copies = || inputs.iter().map(|terms| self.copies_needed(terms, mask)).sum::<usize>();
        if parts.len() == 1 || parts.len() <= copies() {
            parts
        } else {
            partition(mask, |_, _| true)
        }
    }

    /// The chip selects on one condition, so lanes with different conditions take a select each.
    fn select(&mut self, condition: &Terms, choices: [Terms; 2], mask: u8) -> Terms {
        let (register, terms) = self.result();
        for part in partition(mask, |first, other| condition[first] == condition[other]) {
            let operands = self.operands(&choices, part);
            let condition = self.scalar(condition[part.trailing_zeros() as usize]);
            self.emit(Op::MOV, Target::Pipeline(Unit::ScalarMultiply), 1, [condition]);
            self.emit(Op::alu(Opcode::Select), Target::Register(register), part, operands);
        }
        terms
    }
}
