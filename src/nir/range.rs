//! Bounds on a float, from the few instructions that made it. NaN is not considered.

use super::{AluOp, Op, Shader, Src};

/// How many instructions back to look.
const DEPTH: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f32,
    pub high: f32,
    /// It has no fraction.
    pub whole: bool,
}

const ANY: Range = Range { low: f32::NEG_INFINITY, high: f32::INFINITY, whole: false };
const NOT_NEGATIVE: Range = Range { low: 0.0, ..ANY };

impl Range {
    /// What holds for every lane of `src`.
    pub fn of(shader: &Shader, src: Src) -> Range {
        let lanes = if src.is_splat() { 1 } else { src.width() };
        (0..lanes).map(|lane| of_lane(shader, src, lane, DEPTH)).reduce(Range::union).unwrap_or(ANY)
    }

    pub fn within(self, low: f32, high: f32) -> bool {
        self.low >= low && self.high <= high
    }

    fn union(self, other: Range) -> Range {
        let whole = self.whole && other.whole;
        Range { low: self.low.min(other.low), high: self.high.max(other.high), whole }
    }

    /// For an operation that never falls when either operand rises.
    fn monotonic(self, other: Range, combine: fn(f32, f32) -> f32) -> Range {
        let (low, high) = (combine(self.low, other.low), combine(self.high, other.high));
        if low <= high { Range { low, high, whole: self.whole && other.whole } } else { ANY }
    }
}

fn of_lane(shader: &Shader, src: Src, lane: u8, depth: u32) -> Range {
    use AluOp::*;
    let scalar = shader.chase(src, lane);
    let (inst, lane) = (&shader[scalar.value], scalar.swizzle.lane(0));
    let op = match inst.op {
        Op::Const(bits) => {
            let value = f32::from_bits(bits[usize::from(lane)]);
            return Range { low: value, high: value, whole: libm::truncf(value) == value };
        }
        Op::Alu(op) if depth > 0 => op,
        _ => return ANY,
    };
    let source = |index: usize| of_lane(shader, inst.srcs[index], lane, depth - 1);
    match op {
        Fsat | Ffract => Range { low: 0.0, high: 1.0, whole: false },
        B2f | Slt | Sge | Seq | Sne => Range { low: 0.0, high: 1.0, whole: true },
        Fsign => Range { low: -1.0, high: 1.0, whole: true },
        I2f => Range { whole: true, ..ANY },
        U2f => Range { whole: true, ..NOT_NEGATIVE },
        Fsqrt | Frsq | Fexp2 | Fpow => NOT_NEGATIVE,
        Fdot2 | Fdot3 | Fdot4 if inst.srcs[0] == inst.srcs[1] => NOT_NEGATIVE,
        Fmul if inst.srcs[0].lane(lane) == inst.srcs[1].lane(lane) => {
            let Range { low, high, whole } = source(0);
            Range { low: 0.0, high: (low * low).max(high * high), whole }
        }
        Ffloor | Fceil | Ftrunc | FroundEven => {
            let Range { low, high, .. } = source(0);
            Range { low: libm::floorf(low), high: libm::ceilf(high), whole: true }
        }
        Fneg => {
            let Range { low, high, whole } = source(0);
            Range { low: -high, high: -low, whole }
        }
        Fabs => {
            let Range { low, high, whole } = source(0);
            Range { low: 0.0, high: high.max(-low), whole }
        }
        Fadd => source(0).monotonic(source(1), |a, b| a + b),
        Fmin => source(0).monotonic(source(1), f32::min),
        Fmax => source(0).monotonic(source(1), f32::max),
        Fmul => match (source(0), source(1)) {
            (a, b) if a.low >= 0.0 && b.low >= 0.0 => a.monotonic(b, |a, b| a * b),
            (a, b) => Range { whole: a.whole && b.whole, ..ANY },
        },
        Bcsel | Fcsel => source(1).union(source(2)),
        _ => ANY,
    }
}
