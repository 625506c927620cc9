//! The pragmas that have a meaning. GLSL says that any other is ignored.

use std::collections::BTreeMap;

use base::source::{Span, Stage, limits};

use super::Preprocessor;
use crate::language::{Dialect, Since, since};
use crate::lexer::{Kind, Token};
use crate::report::Checked;

pub struct UnrollPragma {
    directive: Token,
    factor: u32,
    /// The position in the output of the token that follows it.
    next: usize,
}

impl Preprocessor<'_, '_, '_> {
    pub(super) fn pragma(&mut self, directive: Token, line: &[Token]) -> Checked<()> {
        let words: Vec<_> = line.iter().map(|token| token.spelling(self.names)).collect();
        let is_slang = self.language.dialect == Dialect::Slang;
        match words[..] {
            ["stage", name, ..] if is_slang => match name {
                "vertex" | "fragment" => {
                    self.in_other_stage = name != self.language.stage.name();
                    Ok(())
                }
                _ => Err(self.error(line[1], "unknown stage", "write `vertex` or `fragment`")),
            },
            ["include_optional", ..] => self.include(directive, &line[1..], true),
            _ if self.in_other_stage => Ok(()),
            ["once"] => {
                self.included_once.push(directive.file);
                Ok(())
            }
            ["STDGL", "invariant", "(", "all", ")"] => self.make_all_invariant(directive),
            // With no factor it asks for what is done anyway, wherever a loop's count is known.
            ["unroll", _, ..] => self.unroll(directive, &line[1..]),
            _ => Ok(()),
        }
    }

    fn make_all_invariant(&mut self, directive: Token) -> Checked<()> {
        let language = &mut self.language;
        if language.es() && language.has(Since::MODERN) && language.stage == Stage::Fragment {
            let message = "`invariant(all)` is not allowed in a fragment shader";
            return Err(self.error(directive, message, "move it to the vertex shader"));
        }
        language.all_invariant = language.has(since(120, 100));
        Ok(())
    }

    fn unroll(&mut self, directive: Token, operands: &[Token]) -> Checked<()> {
        let mut tokens = self.expand_all(directive, operands)?;
        tokens.retain(|token| !matches!(token.kind, Kind::OpenParen | Kind::CloseParen));
        let factor = match tokens[..] {
            [only] => only.spelling(self.names).parse().ok(),
            _ => None,
        };
        match factor.filter(|it| (1..=limits::UNROLL_FACTOR).contains(it)) {
            Some(factor) => self.unroll_pragmas.push(UnrollPragma {
                directive,
                factor,
                next: self.output.len(),
            }),
            None => self.report.warning(
                operands[0].span(),
                "this `#pragma unroll` is ignored",
                format!("give it a whole number from 1 to {}", limits::UNROLL_FACTOR),
            ),
        }
        Ok(())
    }

    /// Ties each `#pragma unroll` to its loop, once the output is complete.
    pub(super) fn unroll_factors(&mut self) -> BTreeMap<Span, u32> {
        let mut factors = BTreeMap::new();
        for UnrollPragma { directive, factor, next } in std::mem::take(&mut self.unroll_pragmas) {
            let is_loop = |it: &&Token| matches!(it.spelling(self.names), "for" | "while" | "do");
            match self.output.get(next).filter(is_loop) {
                Some(keyword) => _ = factors.insert(keyword.span(), factor),
                None => self.report.warning(
                    directive.span(),
                    "this `#pragma unroll` is ignored",
                    "put it on the line before a `for`, `while` or `do`",
                ),
            }
        }
        factors
    }
}
