//! Range analysis: bounds on a float, from the last few instructions that computed it.

use super::{AluOp, Op, Shader, Src};

/// How many instructions back to look.
const DEPTH: u32 = 4;

/// A value beyond this is infinite on a processor that computes in fp16.
const LARGEST_HALF: f32 = 65504.0;

/// The bounds hold for every value but NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f32,
    pub high: f32,
    /// The value has no fraction.
    pub is_integral: bool,
    pub may_be_nan: bool,
}

const ANY: Range =
    Range { low: f32::NEG_INFINITY, high: f32::INFINITY, is_integral: false, may_be_nan: true };
const NOT_NEGATIVE: Range = Range { low: 0.0, ..ANY };
const UNIT: Range = Range { low: 0.0, high: 1.0, is_integral: false, may_be_nan: false };

impl Range {
    /// The range that holds for every lane of `src`.
    pub fn of(shader: &Shader, src: Src) -> Range {
        let lanes = if src.is_splat() { 1 } else { src.width() };
        (0..lanes).map(|lane| of_lane(shader, src, lane, DEPTH)).reduce(Range::union).unwrap_or(ANY)
    }

    pub fn constant(value: f32) -> Range {
        if value.is_nan() {
            return ANY;
        }
        Range {
            low: value,
            high: value,
            is_integral: libm::truncf(value) == value,
            may_be_nan: false,
        }
    }

    /// Whether the value is a number between these bounds.
    pub fn within(self, low: f32, high: f32) -> bool {
        !self.may_be_nan && self.low >= low && self.high <= high
    }

    /// Whether the value is neither infinite nor NaN, on any processor.
    pub fn is_finite(self) -> bool {
        self.within(-LARGEST_HALF, LARGEST_HALF)
    }

    fn union(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            is_integral: self.is_integral && other.is_integral,
            may_be_nan: self.may_be_nan || other.may_be_nan,
        }
    }

    /// The range of an operation whose result never decreases when either operand increases.
    fn monotonic(self, other: Range, combine: fn(f32, f32) -> f32) -> Range {
        let (low, high) = (combine(self.low, other.low), combine(self.high, other.high));
        if low <= high { Range { low, high, ..self.union(other) } } else { ANY }
    }

    /// The range of `min` or `max`, which give the other operand when one is NaN.
    fn extreme(self, other: Range, choose: fn(f32, f32) -> f32) -> Range {
        let mut range = self.monotonic(other, choose);
        for (lost, kept) in [(self, other), (other, self)] {
            if lost.may_be_nan {
                range = range.union(kept);
            }
        }
        Range { may_be_nan: self.may_be_nan && other.may_be_nan, ..range }
    }
}

fn of_lane(shader: &Shader, src: Src, lane: u8, depth: u32) -> Range {
    let scalar = shader.chase(src, lane);
    let (inst, lane) = (&shader[scalar.value], scalar.swizzle.lane(0));
    match inst.op {
        Op::Const(bits) => Range::constant(f32::from_bits(bits[usize::from(lane)])),
        Op::Alu(op) if depth > 0 => {
            let is_square = match op {
                AluOp::Fmul => inst.srcs[0].lane(lane) == inst.srcs[1].lane(lane),
                AluOp::Fdot2 | AluOp::Fdot3 | AluOp::Fdot4 => inst.srcs[0] == inst.srcs[1],
                _ => false,
            };
            of_operation(op, is_square, |index| of_lane(shader, inst.srcs[index], lane, depth - 1))
        }
        _ => ANY,
    }
}

/// `is_square` says that a product's two factors are the same value.
fn of_operation(op: AluOp, is_square: bool, source: impl Fn(usize) -> Range) -> Range {
    use AluOp::*;
    match op {
        Fsat => UNIT,
        Ffract => Range { may_be_nan: !source(0).is_finite(), ..UNIT },
        B2f | Slt | Sge | Seq | Sne => Range { is_integral: true, ..UNIT },
        Fsign => Range { low: -1.0, is_integral: true, ..UNIT },
        I2f => Range { is_integral: true, may_be_nan: false, ..ANY },
        U2f => Range { is_integral: true, may_be_nan: false, ..NOT_NEGATIVE },
        Fsqrt => Range { may_be_nan: !source(0).within(0.0, f32::INFINITY), ..NOT_NEGATIVE },
        Fexp2 => Range { may_be_nan: source(0).may_be_nan, ..NOT_NEGATIVE },
        Fdot2 | Fdot3 | Fdot4 if is_square => NOT_NEGATIVE,
        Fmul if is_square => {
            let a = source(0);
            Range { low: 0.0, high: (a.low * a.low).max(a.high * a.high), ..a }
        }
        Ffloor | Fceil | Ftrunc | FroundEven => {
            let a = source(0);
            Range { low: libm::floorf(a.low), high: libm::ceilf(a.high), is_integral: true, ..a }
        }
        Fneg => {
            let a = source(0);
            Range { low: -a.high, high: -a.low, ..a }
        }
        Fabs => {
            let a = source(0);
            Range { low: 0.0, high: a.high.max(-a.low), ..a }
        }
        Fadd => {
            let (a, b) = (source(0), source(1));
            let sum = a.monotonic(b, |a, b| a + b);
            // Infinities of opposite signs add up to NaN.
            let may_cancel = !a.is_finite() && !b.is_finite() && a.low.min(b.low) < 0.0;
            Range { may_be_nan: sum.may_be_nan || may_cancel, ..sum }
        }
        Fmul => {
            let (a, b) = (source(0), source(1));
            let product = if a.low >= 0.0 && b.low >= 0.0 {
                a.monotonic(b, |a, b| a * b)
            } else {
                Range { is_integral: a.is_integral && b.is_integral, ..ANY }
            };
            // Zero times infinity is NaN.
            Range { may_be_nan: !a.is_finite() || !b.is_finite(), ..product }
        }
        Fmin => source(0).extreme(source(1), f32::min),
        Fmax => source(0).extreme(source(1), f32::max),
        Bcsel | Fcsel => source(1).union(source(2)),
        _ => ANY,
    }
}

#[cfg(test)]
mod tests {
    use base::machine::{NumberModel, float_lane};

    use super::*;

    const VALUES: [f32; 11] =
        [f32::NAN, f32::NEG_INFINITY, -3e38, -2.0, -0.0, 0.0, 0.25, 1.0, 7.5, 3e38, f32::INFINITY];

    #[test]
    fn the_range_of_every_operation_holds_its_results() {
        // Each operand is one of two values, and its range is the tightest that holds both.
        let operands = VALUES.map(|value| {
            VALUES.map(|other| {
                let range = match (value.is_nan(), other.is_nan()) {
                    (true, false) => Range { may_be_nan: true, ..Range::constant(other) },
                    _ => Range::constant(value).union(Range::constant(other)),
                };
                (value, range)
            })
        });
        let operands = operands.as_flattened();
        for &op in AluOp::ALL.iter().filter(|op| op.output_width().is_none()) {
            for (&a, &b) in operands.iter().flat_map(|a| operands.iter().map(move |b| (a, b))) {
                let range = of_operation(op, false, |index| [a.1, b.1, a.1][index]);
                let sources = [a.0, b.0, a.0].map(|value| [float_lane(value); 4]);
                let [result, ..] = op.evaluate(&sources[..op.sources()], 1, NumberModel::F32);
                let result = f32::from_bits(result.unwrap());
                let holds = if result.is_nan() {
                    range.may_be_nan
                } else {
                    (range.low..=range.high).contains(&result)
                        && (!range.is_integral || libm::truncf(result) == result)
                };
                assert!(holds, "{op:?} of {a:?} and {b:?} is {result}, outside {range:?}");
            }
        }
    }
}
