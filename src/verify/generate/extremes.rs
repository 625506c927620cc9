//! Generates the expressions whose intermediate values are not small whole numbers.

use super::expressions::to_small_integer;
use super::{Arithmetic, Generator};

impl Generator {
    /// A power of two by which any operand can be multiplied or divided exactly.
    fn large_scale(&mut self) -> String {
        let exponent = if self.is_wide { self.choose(&[20, 60, 100]) } else { 10 };
        // Regrouping can multiply several scales together, which must not overflow.
        let exponent =
            if self.arithmetic == Arithmetic::Relaxed { exponent / 10 } else { exponent };
        format!("{:e}", libm::exp2(exponent.into()))
    }

    /// Adds two values as large or as tiny numbers.
    pub(super) fn scaled_sum(&mut self, a: &str, b: &str) -> String {
        let scale = self.large_scale();
        let (out, back) = self.choose(&[('*', '/'), ('/', '*')]);
        format!("(({a} {out} {scale} + {b} {out} {scale}) {back} {scale})")
    }

    /// Tests a value that is NaN or infinite for some inputs.
    pub(super) fn test_of_special_value(&mut self) -> String {
        // Compilers fold a division by a constant zero as they like, so the divisor comes from an input.
        let input = self.choose(&["u.x", "u.y", "u.z", "w.x"]);
        let (a, b) = (self.leaf(1, 0), to_small_integer(input));
        // The divisor is 0, 1 or 2, so that a finite quotient is exact.
        let least = u8::from(self.arithmetic == Arithmetic::Relaxed);
        let quotient = format!("(clamp({a}, -1.0, 1.0) / clamp(abs({b}) - 3.0, {least}.0, 2.0))");
        match self.random.below(4) {
            0 => format!("isnan({quotient})"),
            1 => format!("isinf({quotient})"),
            2 => format!("(!({quotient} {} 0.25))", self.choose(&["<", "<=", ">", ">="])),
            _ => format!("({quotient} {} 0.25)", self.choose(&["<", ">=", "==", "!="])),
        }
    }

    /// Divides integers of up to 11 bits, which every chip holds exactly.
    pub(super) fn quotient(&mut self, depth: u32) -> String {
        let [a, b, c] = [(); 3].map(|()| self.integer(depth));
        let dividend = format!("(abs({a} * {b}) * 15 + {})", self.random.below(1000));
        let divisor = match self.one_in(2) {
            true => (1 + self.random.below(200)).to_string(),
            false => format!("(abs({c}) * {} + 1)", self.random.below(30)),
        };
        match self.random.below(3) {
            0 => format!("({dividend} / {divisor} % 9)"),
            1 => format!("({dividend} % {divisor} % 9)"),
            _ => format!("(-(-(-{dividend} / {divisor}) % 9))"),
        }
    }

    /// Generates a `uint` that can have any of its 32 bits set.
    pub(super) fn wide_integer(&mut self, depth: u32) -> String {
        let bits = self.random.below(1 << 16) << 16 | self.random.below(1 << 16);
        if depth == 0 {
            return format!("(uint({}) * {bits}u + {}u)", self.integer(0), bits.rotate_left(11));
        }
        let (a, b) = (self.wide_integer(depth - 1), self.wide_integer((depth - 1) / 2));
        let shift = self.random.below(32);
        match self.random.below(8) {
            0 | 1 => format!("({a} {} {b})", self.choose(&["+", "-", "*", "&", "|", "^"])),
            2 => format!("({a} {} ({b} & 31u))", self.choose(&["<<", ">>"])),
            3 => format!("({a} {} ({b} >> {shift}u | 1u))", self.choose(&["/", "%"])),
            4 => format!("({a} {} {}u)", self.choose(&["/", "%"]), (bits >> shift).max(1)),
            5 => format!("uint(int({a}) / int({b} >> {}u | 1u))", shift.max(1)),
            6 => format!("uint(int({a}) >> {shift})"),
            _ => format!("{}({a}, ~{b})", self.choose(&["min", "max"])),
        }
    }
}
