//! Value numbering lane by lane, which sees that parts of different vectors are equal.

use base::machine::{NumberModel, POISON};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{AluOp, Inst, Op, Shader, Src, Value};

/// Lanes with the same number hold the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Number {
    Constant(u32),
    /// A value that is not constant, named by the first lane that holds it.
    Lane(Src),
}

pub struct Numbering(SecondaryMap<Value, [Option<Number>; 4]>);

impl Numbering {
    pub fn new(shader: &Shader) -> Self {
        let mut numbering = Self(SecondaryMap::new());
        numbering.0.resize(shader.insts.len());
        let mut known = FxHashMap::default();
        known.reserve(shader.body.len());
        for (value, inst) in shader.iter() {
            for lane in 0..inst.width {
                numbering.0[value][usize::from(lane)] = match inst.op {
                    Op::Const(bits) => Some(Number::Constant(bits[usize::from(lane)])),
                    Op::Alu(op) if op.is_vec() => {
                        Some(numbering.of(inst.srcs[usize::from(lane)], 0))
                    }
                    Op::Alu(op) if op.input_width().is_none() => {
                        let mut operands = [Number::Constant(0); 3];
                        for (operand, &src) in operands.iter_mut().zip(&inst.srcs) {
                            *operand = numbering.of(src, lane);
                        }
                        if op.is_commutative() && operands[0] > operands[1] {
                            operands.swap(0, 1);
                        }
                        let own = Number::Lane(shader.whole(value).lane(lane));
                        simplified(op, inst, operands)
                            .or_else(|| Some(*known.entry((op, operands)).or_insert(own)))
                    }
                    _ => None,
                };
            }
        }
        numbering
    }

    pub fn of(&self, src: Src, index: u8) -> Number {
        self.0[src.value][usize::from(src.swizzle.lane(index))]
            .unwrap_or(Number::Lane(src.lane(index)))
    }
}

/// Simplifies one lane of an operation. Commutative operands are sorted, so a constant comes first.
fn simplified(op: AluOp, inst: &Inst, operands: [Number; 3]) -> Option<Number> {
    const ONE: u32 = 1.0f32.to_bits();
    match (op, operands) {
        (AluOp::Mov, [only, ..]) | (AluOp::Fmul, [Number::Constant(ONE), only, _]) => Some(only),
        (AluOp::Fadd, [Number::Constant(0), other, _]) if !inst.exact => Some(other),

        _ => {
            let sources = operands.map(|operand| match operand {
                Number::Constant(bits) => [Some(bits); 4],
                Number::Lane(_) => POISON,
            });
            op.evaluate(&sources, 1, NumberModel::F32)[0].map(Number::Constant)
        }
    }
}
