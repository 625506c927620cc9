//! The integer expressions of `#if`, `#elif` and `#line`.

use base::source::limits;

use super::Preprocessor;
use crate::ast::BinaryOp;
use crate::lexer::{Kind, Token};
use crate::parse::integer_value;
use crate::report::{Checked, Reported};

impl Preprocessor<'_, '_, '_> {
    pub(super) fn condition(&mut self, directive: Token, line: &[Token]) -> Checked<bool> {
        let tokens = self.expand_condition(directive, line)?;
        let mut evaluator =
            Evaluator { preprocessor: self, tokens: &tokens, last: directive, depth: 0 };
        let value = evaluator.binary(0, true)?;
        evaluator.finish()?;
        Ok(value != 0)
    }

    /// Evaluates the operands of `#line`: the line number and, if there is one, the source number.
    pub(super) fn line_operands(
        &mut self,
        directive: Token,
        line: &[Token],
    ) -> Checked<(i64, Option<i64>)> {
        let tokens = self.expand_all(directive, line)?;
        if let Some(&word) = tokens.iter().find(|token| token.kind == Kind::Word) {
            return Err(self.error(
                word,
                "`#line` takes numbers",
                "write `#line 10` or `#line 10 2`",
            ));
        }
        let mut evaluator =
            Evaluator { preprocessor: self, tokens: &tokens, last: directive, depth: 0 };
        let number = evaluator.binary(0, true)?;
        let source =
            (!evaluator.tokens.is_empty()).then(|| evaluator.binary(0, true)).transpose()?;
        evaluator.finish()?;
        Ok((number, source))
    }
}

struct Evaluator<'e, 'a, 's, 'd> {
    preprocessor: &'e mut Preprocessor<'a, 's, 'd>,
    tokens: &'e [Token],
    last: Token,
    depth: usize,
}

impl Evaluator<'_, '_, '_, '_> {
    fn advance(&mut self) -> Kind {
        let Some(&token) = self.tokens.split_off_first() else { return Kind::End };
        self.last = token;
        token.kind
    }

    fn malformed(&mut self) -> Reported {
        if self.last.kind == Kind::Stray {
            return self.preprocessor.unusable(self.last);
        }
        let help = "use integers, macros, `defined` and operators other than `?:`, `=` and `,`";
        self.preprocessor.error(self.last, "malformed expression in this directive", help)
    }

    fn finish(&mut self) -> Checked<()> {
        if self.advance() == Kind::End { Ok(()) } else { Err(self.malformed()) }
    }

    /// Evaluates the operators whose precedence is higher than `above`. `evaluated` is false in an
    /// operand that `&&` or `||` short-circuits.
    fn binary(&mut self, above: u8, evaluated: bool) -> Checked<i64> {
        let mut left = self.unary(evaluated)?;
        while let Some(op) = self.tokens.first().and_then(|token| BinaryOp::from_token(token.kind))
            && op.precedence() > above
        {
            self.advance();
            let operator = self.last;
            let decided = (op == BinaryOp::And && left == 0) || (op == BinaryOp::Or && left != 0);
            self.depth += 1;
            let right = self.binary(op.precedence(), evaluated && !decided)?;
            self.depth -= 1;
            left = match apply(op, left, right) {
                None if evaluated => {
                    let help = "check the macros in the divisor";
                    return Err(self.preprocessor.error(operator, "division by zero", help));
                }
                value => value.unwrap_or(0),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, evaluated: bool) -> Checked<i64> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let message = format!("this expression nests past the limit of {}", limits::NESTING);
            return Err(self.preprocessor.error(self.last, message, "simplify it"));
        }
        let value = match self.advance() {
            Kind::Plus => self.unary(evaluated)?,
            Kind::Minus => self.unary(evaluated)?.wrapping_neg(),
            Kind::Tilde => !self.unary(evaluated)?,
            Kind::Not => i64::from(self.unary(evaluated)? == 0),
            Kind::OpenParen => {
                let value = self.binary(0, evaluated)?;
                if self.advance() != Kind::CloseParen {
                    return Err(self.malformed());
                }
                value
            }
            Kind::Number => {
                let digits = self.preprocessor.names[self.last.name].trim_end_matches(['u', 'U']);
                integer_value(digits).ok_or_else(|| self.malformed())? as i64
            }
            Kind::Word if evaluated && self.preprocessor.language.es() => {
                let name = &self.preprocessor.names[self.last.name];
                let message = format!("`{name}` is not defined, which GLSL ES forbids here");
                let help = format!("write `defined({name}) && {name}`");
                return Err(self.preprocessor.error(self.last, message, help));
            }
            Kind::Word => 0,
            _ => return Err(self.malformed()),
        };
        self.depth -= 1;
        Ok(value)
    }
}

fn apply(op: BinaryOp, left: i64, right: i64) -> Option<i64> {
    Some(match op {
        BinaryOp::Divide | BinaryOp::Remainder if right == 0 => return None,
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => left.wrapping_div(right),
        BinaryOp::Remainder => left.wrapping_rem(right),
        BinaryOp::ShiftLeft => left.wrapping_shl(right as u32),
        BinaryOp::ShiftRight => left.wrapping_shr(right as u32),
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::Less => (left < right).into(),
        BinaryOp::Greater => (left > right).into(),
        BinaryOp::LessEqual => (left <= right).into(),
        BinaryOp::GreaterEqual => (left >= right).into(),
        BinaryOp::Equal => (left == right).into(),
        BinaryOp::NotEqual => (left != right).into(),
        BinaryOp::And => (left != 0 && right != 0).into(),
        BinaryOp::Or => (left != 0 || right != 0).into(),
        BinaryOp::Xor => ((left != 0) != (right != 0)).into(),
        BinaryOp::Comma => right,
    })
}
