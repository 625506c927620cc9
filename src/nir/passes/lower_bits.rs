//! Writes the bit-field, counting and wide operations with shifts, masks and sums. The methods are
//! those of Warren's "Hacker's Delight".

use crate::AluOp::{self, *};
use crate::{Builder, Src};

/// Pairs of neighbouring fields: the width of each, and a mask of the lower ones.
const FIELDS: [(u32, u32); 5] =
    [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0x0000_ffff)];

/// Returns `None` for any other operation. A replacement may use another of these.
pub(super) fn lower_bits(b: &mut Builder, op: AluOp, x: &[Src]) -> Option<Src> {
    Some(match op {
        Bfm => {
            let ones = mask(b, x[0]);
            shift(b, Ishl, ones, x[1])
        }
        Ubfe => {
            let operands = [shift(b, Ushr, x[0], x[1]), mask(b, x[2])];
            b.alu(Iand, &operands)
        }
        Ibfe => {
            let (lowered, unused) = (shift(b, Ishr, x[0], x[1]), b.alu(Ineg, &[x[2]]));
            let at_top = shift(b, Ishl, lowered, unused);
            let (field, bits) = (shift(b, Ishr, at_top, unused), b.with_bits(Iand, x[2], 31));
            unless_zero(b, bits, field, 0)
        }
        BitfieldSelect => {
            let difference = b.alu(Ixor, &[x[1], x[2]]);
            let changes = b.alu(Iand, &[difference, x[0]]);
            b.alu(Ixor, &[x[2], changes])
        }
        BitfieldReverse => FIELDS.into_iter().fold(x[0], |word, (width, mask)| {
            let [low, high] = fields(b, word, width, mask);
            let raised = b.with_bits(Ishl, low, width);
            b.alu(Ior, &[raised, high])
        }),
        BitCount => FIELDS.into_iter().fold(x[0], |word, (width, mask)| {
            let counts = fields(b, word, width, mask);
            b.alu(Iadd, &counts)
        }),
        FindLsb => {
            let operands = [b.with_bits(Isub, x[0], 1), b.alu(Inot, x)];
            let below = b.alu(Iand, &operands);
            let count = b.alu(BitCount, &[below]);
            unless_zero(b, x[0], count, -1)
        }
        UfindMsbRev => {
            let filled = FIELDS.into_iter().fold(x[0], |word, (width, _)| {
                let lowered = b.with_bits(Ushr, word, width);
                b.alu(Ior, &[word, lowered])
            });
            let above = b.alu(Inot, &[filled]);
            let count = b.alu(BitCount, &[above]);
            unless_zero(b, x[0], count, -1)
        }
        IfindMsbRev => {
            let signs = b.with_bits(Ishr, x[0], 31);
            let flipped = b.alu(Ixor, &[x[0], signs]);
            b.alu(UfindMsbRev, &[flipped])
        }
        UmulHigh => high_product(b, x[0], x[1]),
        ImulHigh => {
            let unsigned = b.alu(UmulHigh, x);
            [(x[0], x[1]), (x[1], x[0])].into_iter().fold(unsigned, |high, (factor, other)| {
                let signs = b.with_bits(Ishr, factor, 31);
                let excess = b.alu(Iand, &[signs, other]);
                b.alu(Isub, &[high, excess])
            })
        }
        UaddCarry => {
            let sum = b.alu(Iadd, x);
            b.alu(UsubBorrow, &[sum, x[0]])
        }
        UsubBorrow => {
            let borrows = b.alu(Ult, x);
            b.alu(B2i, &[borrows])
        }
        _ => return None,
    })
}

/// A shift by 32 or more is undefined, so the count is reduced first.
fn shift(b: &mut Builder, op: AluOp, word: Src, count: Src) -> Src {
    let count = b.with_bits(Iand, count, 31);
    b.alu(op, &[word, count])
}

fn mask(b: &mut Builder, bits: Src) -> Src {
    let one = b.int(1);
    let power = shift(b, Ishl, one, bits);
    b.with_bits(Isub, power, 1)
}

fn unless_zero(b: &mut Builder, tested: Src, value: Src, for_zero: i32) -> Src {
    let operands = [b.with_bits(Ieq, tested, 0), b.int(for_zero), value];
    b.alu(Bcsel, &operands)
}

/// The lower and the upper field of each pair, both in the place of the lower.
fn fields(b: &mut Builder, word: Src, width: u32, mask: u32) -> [Src; 2] {
    [word, b.with_bits(Ushr, word, width)].map(|it| b.with_bits(Iand, it, mask))
}

/// Long multiplication with digits of 16 bits.
fn high_product(b: &mut Builder, x: Src, y: Src) -> Src {
    let digits =
        |b: &mut Builder, word| [b.with_bits(Iand, word, 0xffff), b.with_bits(Ushr, word, 16)];
    let multiply_add = |b: &mut Builder, x, y, addend| {
        let product = b.alu(Imul, &[x, y]);
        b.alu(Iadd, &[product, addend])
    };
    let ([x0, x1], [y0, y1]) = (digits(b, x), digits(b, y));
    let lowest = b.alu(Imul, &[x0, y0]);
    let carry = b.with_bits(Ushr, lowest, 16);
    let first_row = multiply_add(b, x1, y0, carry);
    let [middle, top] = digits(b, first_row);
    let second_row = multiply_add(b, x0, y1, middle);
    let carries = [b.with_bits(Ushr, second_row, 16), multiply_add(b, x1, y1, top)];
    b.alu(Iadd, &carries)
}
