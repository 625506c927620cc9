//! Trigonometric, exponential and hyperbolic functions from NIR's few primitives.
//!
//! The formulas are short. Those of `asin`, `sinh` and `tanh` subtract nearly equal numbers near
//! zero, so there they keep their absolute error but not their relative one.

use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use nir::AluOp::{self, *};
use nir::{Builder, Src};

/// Emits `x op constant`.
pub fn with(b: &mut Builder, op: AluOp, x: Src, constant: f32) -> Src {
    let constant = b.float(constant);
    b.alu(op, &[x, constant])
}

/// Emits `constant op x`.
pub fn from(b: &mut Builder, op: AluOp, constant: f32, x: Src) -> Src {
    let constant = b.float(constant);
    b.alu(op, &[constant, x])
}

/// Evaluates a polynomial by Horner's rule. The coefficient of the highest power comes first.
fn polynomial(b: &mut Builder, x: Src, coefficients: &[f32]) -> Src {
    let mut sum = b.float(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        let product = b.alu(Fmul, &[sum, x]);
        sum = with(b, Fadd, product, coefficient);
    }
    sum
}

/// Selects `if_negative` where `x < 0`, and `otherwise` elsewhere.
pub fn by_sign(b: &mut Builder, x: Src, if_negative: Src, otherwise: Src) -> Src {
    let negative = with(b, Flt, x, 0.0);
    b.alu(Bcsel, &[negative, if_negative, otherwise])
}

fn negate_if_negative(b: &mut Builder, x: Src, value: Src) -> Src {
    let negated = b.alu(Fneg, &[value]);
    by_sign(b, x, negated, value)
}

pub fn tan(b: &mut Builder, x: Src) -> Src {
    let ratio = [b.alu(Fsin, &[x]), b.alu(Fcos, &[x])];
    b.alu(Fdiv, &ratio)
}

/// The arc cosine of |x|, as sqrt(1 - |x|) times a cubic that is exact at 0. The error is about
/// 6e-5.
fn acos_of_magnitude(b: &mut Builder, x: Src) -> Src {
    let magnitude = b.alu(Fabs, &[x]);
    let rest = from(b, Fsub, 1.0, magnitude);
    let root = b.alu(Fsqrt, &[rest]);
    let cubic = polynomial(b, magnitude, &ACOS_CUBIC);
    b.alu(Fmul, &[root, cubic])
}

const ACOS_CUBIC: [f32; 4] = [-0.021641, 0.077981, -0.213301, FRAC_PI_2];

pub fn asin(b: &mut Builder, x: Src) -> Src {
    let complement = acos_of_magnitude(b, x);
    let magnitude = from(b, Fsub, FRAC_PI_2, complement);
    let sign = b.alu(Fsign, &[x]);
    b.alu(Fmul, &[magnitude, sign])
}

pub fn acos(b: &mut Builder, x: Src) -> Src {
    let angle = acos_of_magnitude(b, x);
    let mirrored = from(b, Fsub, PI, angle);
    by_sign(b, x, mirrored, angle)
}

/// The coefficients of atan(t) / t as a polynomial in t squared, for t up to 1. The error in atan
/// is about 2e-5.
const ATAN_SERIES: [f32; 5] = [0.020842, -0.085149, 0.180155, -0.330304, 0.999866];

/// The arc tangent of `rise / run`, neither of which is negative.
fn first_quadrant_angle(b: &mut Builder, rise: Src, run: Src) -> Src {
    let ordered = [b.alu(Fmin, &[rise, run]), b.alu(Fmax, &[rise, run])];
    let ratio = b.alu(Fdiv, &ordered);
    let square = b.alu(Fmul, &[ratio, ratio]);
    let series = polynomial(b, square, &ATAN_SERIES);
    let angle = b.alu(Fmul, &[series, ratio]);
    let complement = from(b, Fsub, FRAC_PI_2, angle);
    let steep = b.alu(Flt, &[run, rise]);
    b.alu(Bcsel, &[steep, complement, angle])
}

pub fn atan(b: &mut Builder, x: Src) -> Src {
    let (rise, run) = (b.alu(Fabs, &[x]), b.float(1.0));
    let angle = first_quadrant_angle(b, rise, run);
    negate_if_negative(b, x, angle)
}

pub fn atan2(b: &mut Builder, y: Src, x: Src) -> Src {
    let (rise, run) = (b.alu(Fabs, &[y]), b.alu(Fabs, &[x]));
    let angle = first_quadrant_angle(b, rise, run);
    let mirrored = from(b, Fsub, PI, angle);
    let upper = by_sign(b, x, mirrored, angle);
    negate_if_negative(b, y, upper)
}

pub fn exp(b: &mut Builder, x: Src) -> Src {
    let exponent = with(b, Fmul, x, LOG2_E);
    b.alu(Fexp2, &[exponent])
}

fn scaled_log2(b: &mut Builder, x: Src, scale: f32) -> Src {
    let logarithm = b.alu(Flog2, &[x]);
    with(b, Fmul, logarithm, scale)
}

pub fn log(b: &mut Builder, x: Src) -> Src {
    scaled_log2(b, x, LN_2)
}

/// Half of `exp(x) op exp(-x)`: the hyperbolic cosine or sine.
pub fn hyperbolic(b: &mut Builder, op: AluOp, x: Src) -> Src {
    let growing = exp(b, x);
    let shrinking = b.alu(Frcp, &[growing]);
    let twice = b.alu(op, &[growing, shrinking]);
    with(b, Fmul, twice, 0.5)
}

/// Computes tanh as 1 - 2 / (exp(2x) + 1), which stays finite however large x is.
pub fn tanh(b: &mut Builder, x: Src) -> Src {
    let exponent = with(b, Fmul, x, 2.0 * LOG2_E);
    let power = b.alu(Fexp2, &[exponent]);
    let divisor = with(b, Fadd, power, 1.0);
    let quotient = from(b, Fdiv, 2.0, divisor);
    from(b, Fsub, 1.0, quotient)
}

/// Emits log(x + sqrt(x * x + offset)).
pub fn inverse_hyperbolic(b: &mut Builder, x: Src, offset: f32) -> Src {
    let square = b.alu(Fmul, &[x, x]);
    let radicand = with(b, Fadd, square, offset);
    let root = b.alu(Fsqrt, &[radicand]);
    let sum = b.alu(Fadd, &[x, root]);
    log(b, sum)
}

pub fn asinh(b: &mut Builder, x: Src) -> Src {
    let magnitude = b.alu(Fabs, &[x]);
    let result = inverse_hyperbolic(b, magnitude, 1.0);
    negate_if_negative(b, x, result)
}

pub fn atanh(b: &mut Builder, x: Src) -> Src {
    let ratio = [from(b, Fadd, 1.0, x), from(b, Fsub, 1.0, x)];
    let ratio = b.alu(Fdiv, &ratio);
    scaled_log2(b, ratio, LN_2 / 2.0)
}
