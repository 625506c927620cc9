//! Finds the counter of a loop, and computes the limit below which several iterations are certain.

use crate::loops::Loop;
use crate::{AluOp, Builder, Op, Shader, Src, Value};

/// With a larger step, the distance that a loop looks ahead might not fit in 31 bits.
const MAX_STEP: u32 = 1 << 16;

/// The loop goes on while one of its phis, plus `offset`, has not passed `limit`.
#[derive(Clone, Copy)]
pub struct Counter {
    /// The position of that phi among the loop's.
    pub phi: usize,
    pub offset: i32,
    pub step: i32,
    limit: Src,
    is_signed: bool,
    is_inclusive: bool,
}

/// Splits an integer into a value and a constant that is added to it.
fn linear(shader: &Shader, src: Src) -> (Value, i32) {
    let inst = &shader[src.value];
    let split = |side: usize| Some((inst.srcs[side].value, shader.constant(inst.srcs[1 - side])?));
    let sum = if inst.op == Op::Alu(AluOp::Iadd) { (0..2).find_map(split) } else { None };
    sum.map_or((src.value, 0), |(value, constant)| (value, constant as i32))
}

impl Counter {
    /// The error completes the sentence "No test can be left out, because …".
    pub fn of(shader: &Shader, found: &Loop) -> Result<Self, &'static str> {
        let guard = match found.jumps[..] {
            [only] if only.op == Op::Break => only.guard,
            _ => None,
        };
        let guard = guard.ok_or("the loop has a `break` or a `continue` besides its test")?;
        let test = &shader[shader[shader.body[guard]].srcs[0].value];
        let counter = (0..2).find_map(|side| {
            let comparison = test.alu_op().filter(|_| test.width == 1 && test.srcs.len() == 2)?;
            Self::compared(shader, found, comparison, side, [test.srcs[side], test.srcs[1 - side]])
        });
        counter.ok_or(
            "its test does not compare an integer that has a constant step with a fixed limit",
        )
    }

    /// The loop ends if `comparison` holds, in which `tested` is on this `side`.
    fn compared(
        shader: &Shader,
        found: &Loop,
        comparison: AluOp,
        side: usize,
        [tested, limit]: [Src; 2],
    ) -> Option<Self> {
        let (value, offset) = linear(shader, tested);
        let phi = shader.body[found.phis.clone()].iter().position(|&it| it == value)?;
        let (stepped, step) = linear(shader, *shader[shader.body[found.end]].srcs.get(phi)?);
        let is_inclusive = matches!(comparison, AluOp::Ilt | AluOp::Ult);
        let approaches = match comparison {
            AluOp::Ieq => true,
            AluOp::Ige | AluOp::Uge | AluOp::Ilt | AluOp::Ult => {
                (step > 0) == ((side == 0) != is_inclusive)
            }
            _ => false,
        };
        let steps_evenly = stepped == value && (1..=MAX_STEP).contains(&step.unsigned_abs());
        let is_signed = !matches!(comparison, AluOp::Uge | AluOp::Ult);
        (approaches && steps_evenly && shader[value].width == 1 && is_fixed(shader, found, limit))
            .then_some(Self { phi, offset, step, limit, is_signed, is_inclusive })
    }

    pub fn limit(&self) -> Value {
        self.limit.value
    }

    /// Emits whether `value` is short of `limit`, in the direction of the step.
    pub fn is_short(&self, builder: &mut Builder, value: Src, limit: Src) -> Src {
        let operands = if self.step > 0 { [value, limit] } else { [limit, value] };
        builder.alu(if self.is_signed { AluOp::Ilt } else { AluOp::Ult }, &operands)
    }

    /// Emits the limit that the tested value must be short of, if `count` tests in a row are to pass.
    /// `limit` stands for the loop's own. If the new one wraps around, `first` takes its place, so
    /// that the very first test fails.
    pub fn limit_ahead(&self, builder: &mut Builder, count: u32, limit: Value, first: Src) -> Src {
        let limit = Src { value: limit, ..self.limit };
        let distance =
            (count as i32 - 1) * self.step - i32::from(self.is_inclusive) * self.step.signum();
        if distance == 0 {
            return limit;
        }
        let change = builder.int(-distance);
        let ahead = builder.alu(AluOp::Iadd, &[limit, change]);
        let is_nearer = self.is_short(builder, ahead, limit);
        builder.alu(AluOp::Bcsel, &[is_nearer, ahead, first])
    }

    /// If the counter's first value and the limit are constants, the counter's value after as many
    /// whole groups of `count` iterations as [`Self::limit_ahead`] allows, unless it wraps around.
    pub fn after_groups(&self, shader: &Shader, first: Src, count: u32) -> Option<i32> {
        let widen = |bits: u32| if self.is_signed { i64::from(bits as i32) } else { bits.into() };
        let first = shader.constant(first)?;
        let tested = widen(first.wrapping_add_signed(self.offset));
        let gap = (widen(shader.constant(self.limit)?) - tested) * i64::from(self.step.signum());
        let passed = (gap + i64::from(self.is_inclusive)).max(0) as u64;
        let iterations = passed.div_ceil(self.step.unsigned_abs().into());
        let change = (iterations - iterations % u64::from(count)) as i64 * i64::from(self.step);
        let wraps = widen((tested + change) as u32) != tested + change;
        (!wraps).then_some((first as i32).wrapping_add(change as i32))
    }
}

/// The instructions of the loop that `value` is computed from, in order, if none of them changes from
/// one iteration to the next.
pub fn invariant_sources(shader: &Shader, found: &Loop, value: Value) -> Option<Vec<Value>> {
    let (mut wanted, mut sources) = (vec![value], Vec::new());
    for &value in shader.body[found.start..found.end].iter().rev() {
        if wanted.contains(&value) {
            let is_pure = matches!(
                shader[value].op,
                Op::Alu(_)
                    | Op::Const(_)
                    | Op::LoadUniform { .. }
                    | Op::LoadUbo { .. }
                    | Op::LoadInput(_)
            );
            sources.push(is_pure.then_some(value)?);
            wanted.extend(shader[value].srcs.iter().map(|src| src.value));
        }
    }
    sources.reverse();
    Some(sources)
}

fn is_fixed(shader: &Shader, found: &Loop, limit: Src) -> bool {
    invariant_sources(shader, found, limit.value).is_some()
}
