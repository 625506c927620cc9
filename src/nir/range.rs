//! Range analysis: bounds on a float, from the last few instructions that computed it. NaN is not
//! considered.

use super::{AluOp, Op, Shader, Src};

/// How many instructions back to look.
const DEPTH: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f32,
    pub high: f32,
    /// The value has no fraction.
    pub is_integral: bool,
}

const ANY: Range = Range { low: f32::NEG_INFINITY, high: f32::INFINITY, is_integral: false };
const NOT_NEGATIVE: Range = Range { low: 0.0, ..ANY };

impl Range {
    /// The range that holds for every lane of `src`.
    pub fn of(shader: &Shader, src: Src) -> Range {
        let lanes = if src.is_splat() { 1 } else { src.width() };
        (0..lanes).map(|lane| of_lane(shader, src, lane, DEPTH)).reduce(Range::union).unwrap_or(ANY)
    }

    pub fn within(self, low: f32, high: f32) -> bool {
        self.low >= low && self.high <= high
    }

    fn union(self, other: Range) -> Range {
        let is_integral = self.is_integral && other.is_integral;
        Range { low: self.low.min(other.low), high: self.high.max(other.high), is_integral }
    }

    /// The range of an operation whose result never decreases when either operand increases.
    fn monotonic(self, other: Range, combine: fn(f32, f32) -> f32) -> Range {
        let (low, high) = (combine(self.low, other.low), combine(self.high, other.high));
        if low <= high {
            Range { low, high, is_integral: self.is_integral && other.is_integral }
        } else {
            ANY
        }
    }
}

fn of_lane(shader: &Shader, src: Src, lane: u8, depth: u32) -> Range {
    use AluOp::*;
    let scalar = shader.chase(src, lane);
    let (inst, lane) = (&shader[scalar.value], scalar.swizzle.lane(0));
    let op = match inst.op {
        Op::Const(bits) => {
            let value = f32::from_bits(bits[usize::from(lane)]);
            return Range { low: value, high: value, is_integral: libm::truncf(value) == value };
        }
        Op::Alu(op) if depth > 0 => op,
        _ => return ANY,
    };
    let source = |index: usize| of_lane(shader, inst.srcs[index], lane, depth - 1);
    match op {
        Fsat | Ffract => Range { low: 0.0, high: 1.0, is_integral: false },
        B2f | Slt | Sge | Seq | Sne => Range { low: 0.0, high: 1.0, is_integral: true },
        Fsign => Range { low: -1.0, high: 1.0, is_integral: true },
        I2f => Range { is_integral: true, ..ANY },
        U2f => Range { is_integral: true, ..NOT_NEGATIVE },
        Fsqrt | Frsq | Fexp2 | Fpow => NOT_NEGATIVE,
        Fdot2 | Fdot3 | Fdot4 if inst.srcs[0] == inst.srcs[1] => NOT_NEGATIVE,
        Fmul if inst.srcs[0].lane(lane) == inst.srcs[1].lane(lane) => {
            let Range { low, high, is_integral } = source(0);
            Range { low: 0.0, high: (low * low).max(high * high), is_integral }
        }
        Ffloor | Fceil | Ftrunc | FroundEven => {
            let Range { low, high, .. } = source(0);
            Range { low: libm::floorf(low), high: libm::ceilf(high), is_integral: true }
        }
        Fneg => {
            let Range { low, high, is_integral } = source(0);
            Range { low: -high, high: -low, is_integral }
        }
        Fabs => {
            let Range { low, high, is_integral } = source(0);
            Range { low: 0.0, high: high.max(-low), is_integral }
        }
        Fadd => source(0).monotonic(source(1), |a, b| a + b),
        Fmin => source(0).monotonic(source(1), f32::min),
        Fmax => source(0).monotonic(source(1), f32::max),
        Fmul => match (source(0), source(1)) {
            (a, b) if a.low >= 0.0 && b.low >= 0.0 => a.monotonic(b, |a, b| a * b),
            (a, b) => Range { is_integral: a.is_integral && b.is_integral, ..ANY },
        },
        Bcsel | Fcsel => source(1).union(source(2)),
        _ => ANY,
    }
}
