//! The values of numeric literals.

use base::machine::Scalar;
use base::source::Span;

use super::Parser;
use crate::ast::NodeKind;
use crate::language::{Since, since};
use crate::report::Checked;
use crate::words::DOUBLES;

/// Parses a decimal, octal or hexadecimal integer without a suffix. One that is too large gives
/// `u64::MAX`.
pub fn integer_value(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', _, ..] => (&text[2..], 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    digits.chars().try_fold(0u64, |value, digit| {
        Some(value.saturating_mul(radix.into()).saturating_add(digit.to_digit(radix)?.into()))
    })
}

impl Parser<'_, '_> {
    pub(super) fn number(&mut self) -> Checked<NodeKind> {
        let (span, names) = (self.span(), self.names);
        let text = &names[self.advance().name];
        let is_float = !text.starts_with("0x")
            && !text.starts_with("0X")
            && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
        let literal = if is_float { self.float(text, span) } else { self.integer(text, span) };
        literal.ok_or_else(|| {
            if text.ends_with("lf") || text.ends_with("LF") {
                return self.report.error(
                    span,
                    format!("{DOUBLES} are not supported"),
                    "remove the suffix",
                );
            }
            let help =
                "write an integer like `12`, `014` or `0xC`, or a float like `1.0` or `2e-3`";
            self.report.error(span, format!("`{text}` is not a valid number"), help)
        })
    }

    fn float(&mut self, text: &str, span: Span) -> Option<NodeKind> {
        let digits = text.strip_suffix(['f', 'F']).unwrap_or(text);
        let value: f32 = digits.parse().ok()?;
        if digits.len() < text.len() && !self.language.has(since(120, 300)) {
            let message = format!("{} has no suffix `f`", self.language.version);
            // Drivers let it pass, and shaders have come to rely on that.
            self.report.warning(span, message, format!("write `{digits}`"));
        }
        Some(NodeKind::Literal(Scalar::Float, value.to_bits()))
    }

    fn integer(&mut self, text: &str, span: Span) -> Option<NodeKind> {
        let digits = text.strip_suffix(['u', 'U']).unwrap_or(text);
        let value = integer_value(digits)?;
        let scalar = if digits.len() < text.len() { Scalar::Uint } else { Scalar::Int };
        let modern = self.language.has(Since::MODERN);
        if scalar == Scalar::Uint && !modern {
            let message = format!("{} has no unsigned integers", self.language.version);
            self.report.error(span, message, self.language.how_to_get(Since::MODERN));
        }
        if value > u32::MAX.into() {
            let (message, help) = ("this integer does not fit in 32 bits", "write it as a float");
            if modern {
                self.report.error(span, message, help);
            } else {
                self.report.warning(span, message, help);
            }
        }
        Some(NodeKind::Literal(scalar, value as u32))
    }
}
