//! The instructions that most of a picture's time goes to, decoded once.

use base::machine::{NumberModel, Vec4};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::{AluOp, Op, Shader, Value};

/// An instruction in fp32, as work on single lanes. A constant has none.
pub struct Arithmetic {
    function: Function,
    /// For each lane, the places of its result and of its operands, as 4 × value + lane.
    lanes: SmallVec<[[u32; 4]; 4]>,
}

#[derive(Clone, Copy)]
enum Function {
    Add,
    Multiply,
    /// A copy, with these bits flipped.
    Copy(u32),
    Other(fn(f32, f32, f32) -> f32),
}

impl Arithmetic {
    pub fn of(shader: &Shader, value: Value, model: NumberModel) -> Option<Self> {
        let inst = &shader[value];
        let op = match inst.op {
            _ if model != NumberModel::F32 => return None,
            Op::Const(_) => {
                return Some(Self { function: Function::Copy(0), lanes: SmallVec::new() });
            }
            _ => inst.alu_op()?,
        };
        let function = match op {
            AluOp::Fadd => Function::Add,
            AluOp::Fmul => Function::Multiply,
            AluOp::Fneg => Function::Copy((-0f32).to_bits()),
            _ if op.is_copy() => Function::Copy(0),
            _ => Function::Other(op.arithmetic()?),
        };
        let place = |value: Value, lane: u8| 4 * value.index() as u32 + u32::from(lane);
        let lane = |lane: u8| {
            let [a, b, c] = [0, 1, 2]
                .map(|index| match op.is_vec() {
                    true => inst.srcs[usize::from(lane)],
                    false => inst.srcs.get(index).unwrap_or(&inst.srcs[0]).lane(lane),
                })
                .map(|src| place(src.value, src.swizzle.lane(0)));
            [place(value, lane), a, b, c]
        };
        Some(Self { function, lanes: (0..inst.width).map(lane).collect() })
    }

    #[inline]
    pub fn run(&self, values: &mut [Vec4]) {
        let values = values.as_flattened_mut();
        let round = |result: f32| NumberModel::F32.round(result).to_bits();
        for &[result, a, b, c] in &self.lanes {
            let float = |place: u32| values[place as usize].map(f32::from_bits);
            values[result as usize] = match self.function {
                Function::Add => float(a).zip(float(b)).map(|(a, b)| round(a + b)),
                Function::Multiply => float(a).zip(float(b)).map(|(a, b)| round(a * b)),
                Function::Copy(flipped) => values[a as usize].map(|bits| bits ^ flipped),
                Function::Other(compute) => {
                    float(a).zip(float(b)).zip(float(c)).map(|((a, b), c)| round(compute(a, b, c)))
                }
            };
        }
    }
}
