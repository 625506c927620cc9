//! Follows integers through a block as an unknown value plus a constant. That tells `x[i]` from
//! `x[i + 1]`, and finds the counter of a loop.

use nir::AluOp;
use rustc_hash::FxHashMap;

use super::Inst;
use crate::isa::{Opcode, Operand, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    Zero,
    /// What a register holds when the block starts.
    Entry(Register),
    /// The result of the instruction at this position.
    Result(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Linear {
    pub root: Root,
    pub offset: i32,
}

pub struct LinearValues {
    /// The first two operands of each instruction.
    pub operands: Vec<[Linear; 2]>,
    /// What the registers that the block writes hold at its end.
    written: FxHashMap<Register, Linear>,
}

impl LinearValues {
    pub fn new(insts: &[Inst]) -> Self {
        let mut values = Self { operands: Vec::new(), written: FxHashMap::default() };
        for (position, Inst { operation, .. }) in insts.iter().enumerate() {
            let [a, b] = [0, 1].map(|index| values.of(operation.sources[index]));
            values.operands.push([a, b]);
            let result = match (operation.opcode, operation.guard, a.root, b.root) {
                // The missing second operand of a move is zero.
                (Opcode::Alu(AluOp::Mov | AluOp::Iadd), None, root, Root::Zero)
                | (Opcode::Alu(AluOp::Iadd), None, Root::Zero, root) => {
                    Linear { root, offset: a.offset.wrapping_add(b.offset) }
                }
                _ => Linear { root: Root::Result(position), offset: 0 },
            };
            values.written.extend(operation.dest.map(|dest| (dest, result)));
        }
        values
    }

    fn of(&self, operand: Operand) -> Linear {
        match operand {
            Operand::Constant(bits) => Linear { root: Root::Zero, offset: bits as i32 },
            Operand::Register(register) => *self
                .written
                .get(&register)
                .unwrap_or(&Linear { root: Root::Entry(register), offset: 0 }),
        }
    }

    pub fn is_written(&self, register: Register) -> bool {
        self.written.contains_key(&register)
    }

    /// If the block is the body of a loop, how much the root grows in each iteration.
    pub fn step(&self, root: Root) -> Option<i32> {
        match root {
            Root::Zero => Some(0),
            Root::Entry(register) => {
                let last = self.of(Operand::Register(register));
                (last.root == root).then_some(last.offset)
            }
            Root::Result(_) => None,
        }
    }
}
