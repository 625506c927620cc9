//! The functions of GLSL 4.00 that work on the bits of integers and floats.

use base::machine::Scalar;
use nir::AluOp::{self, *};
use nir::{Builder, Src};
use smallvec::smallvec;

use super::{Operand, Vectors};

const FRACTION_BITS: u32 = 23;
const EXPONENT_BIAS: u32 = 127;

/// The operations count bits modulo 32, so a field that is the whole word is a case of its own.
fn unless_whole(b: &mut Builder, bits: Src, whole: Src, part: Src) -> Src {
    let is_whole = b.with_bits(Uge, bits, 32);
    b.alu(Bcsel, &[is_whole, whole, part])
}

pub fn extract(b: &mut Builder, op: AluOp, x: &[Src]) -> Src {
    let field = b.alu(op, x);
    unless_whole(b, x[2], x[0], field)
}

pub fn insert(b: &mut Builder, x: &[Src]) -> Src {
    let (base, field, offset, bits) = (x[0], x[1], x[2], x[3]);
    let count = b.with_bits(Iand, offset, 31);
    let operands = [b.alu(Bfm, &[bits, offset]), b.alu(Ishl, &[field, count]), base];
    let merged = b.alu(BitfieldSelect, &operands);
    unless_whole(b, bits, field, merged)
}

/// `op` counts from the top, and GLSL from the bottom.
pub fn find_msb(b: &mut Builder, op: AluOp, x: Src) -> Src {
    let (above, top) = (b.alu(op, &[x]), b.int(31));
    let operands = [b.with_bits(Ige, above, 0), b.alu(Isub, &[top, above]), above];
    b.alu(Bcsel, &operands)
}

/// The results of several operations on the same two operands.
pub fn each(b: &mut Builder, ops: [AluOp; 2], x: &[Operand]) -> Vectors {
    ops.map(|op| b.alu(op, &[x[0].vectors[0], x[1].vectors[0]])).into_iter().collect()
}

/// Multiplies by two powers of two, since one float cannot hold every factor that is needed.
pub fn ldexp(b: &mut Builder, x: Src, exponent: Src) -> Src {
    let raised = b.with_bits(Imax, exponent, -252i32 as u32);
    let whole = b.with_bits(Imin, raised, 254);
    let half = b.with_bits(Ishr, whole, 1);
    [half, b.alu(Isub, &[whole, half])].into_iter().fold(x, |product, exponent| {
        let biased = b.with_bits(Iadd, exponent, EXPONENT_BIAS);
        let bits = b.with_bits(Ishl, biased, FRACTION_BITS);
        let factor = b.bitcast(bits, Scalar::Float);
        b.alu(Fmul, &[product, factor])
    })
}

/// A denormal number counts as zero.
pub fn frexp(b: &mut Builder, x: Src) -> Vectors {
    const SIGN: u32 = 1 << 31;
    let bits = b.bitcast(x, Scalar::Int);
    let upper = b.with_bits(Ushr, bits, FRACTION_BITS);
    let biased = b.with_bits(Iand, upper, 0xff);
    let is_zero = b.with_bits(Ieq, biased, 0);
    let fraction = b.with_bits(Iand, bits, SIGN | ((1 << FRACTION_BITS) - 1));
    let choices =
        [is_zero, b.with_bits(Iand, bits, SIGN), b.with_bits(Ior, fraction, 0.5f32.to_bits())];
    let significand = b.alu(Bcsel, &choices);
    let choices = [is_zero, biased, b.with_bits(Isub, biased, EXPONENT_BIAS - 1)];
    smallvec![b.bitcast(significand, Scalar::Float), b.alu(Bcsel, &choices)]
}
