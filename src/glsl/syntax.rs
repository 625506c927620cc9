//! The front end's lexer, keywords and operators, for tools that work on source text that may not
//! compile.

use std::ops::Range;

use super::ast::BinaryOp;
use super::lexer::{Kind, Lexer};
use super::names::Names;
use super::types::Type;
use super::words::{self, Keyword, Word};

/// A preprocessing token or a line end. Macros are not expanded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// The token's text without line continuations. A line end is `"\n"`, and a comment that is
    /// never closed is `"/*"`.
    pub spelling: String,
    pub bytes: Range<usize>,
    /// Whether blanks or a comment come directly before it.
    pub after_space: bool,
}

/// Splits any text into tokens. A character that GLSL does not use is a token of its own.
pub fn tokenize(text: &str) -> impl Iterator<Item = Token> {
    let (mut lexer, mut names) = (Lexer::new(text), Names::new());
    std::iter::from_fn(move || {
        let token = lexer.next(&mut names);
        let spelling = match token.kind {
            Kind::End => return None,
            Kind::Newline => "\n",
            Kind::UnclosedComment => "/*",
            _ => token.spelling(&names),
        };
        Some(Token {
            spelling: spelling.to_owned(),
            bytes: token.start as usize..token.end as usize,
            after_space: token.after_space,
        })
    })
}

/// What a token means in the latest version of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    /// A word that starts a statement or a part of one, such as `if`, `else` or `return`.
    StatementKeyword,
    SamplerType,
    /// Any other word: an identifier, a type, a qualifier, `true` or `false`.
    Word,
    Number,
    /// `=`, or a compound assignment such as `+=`.
    Assignment,
    /// An operator that can take two operands. A higher precedence binds tighter, and the comma has 0.
    Binary {
        precedence: u8,
    },
    Other,
}

pub fn classify(spelling: &str) -> TokenClass {
    use Keyword::{False, Layout, Precision, Struct, True};
    match Lexer::single_token(spelling) {
        Some(Kind::Word) => match words::latest_meaning(spelling) {
            Word::Keyword(False | True | Layout | Precision | Struct) => TokenClass::Word,
            Word::Keyword(_) => TokenClass::StatementKeyword,
            Word::Type(Type::Sampler(_)) => TokenClass::SamplerType,
            _ => TokenClass::Word,
        },
        Some(Kind::Number) => TokenClass::Number,
        Some(kind) if kind == Kind::Assign || BinaryOp::from_assignment(kind).is_some() => {
            TokenClass::Assignment
        }
        kind => match kind.and_then(BinaryOp::from_token) {
            Some(op) => TokenClass::Binary { precedence: op.precedence() },
            None => TokenClass::Other,
        },
    }
}

/// The offset after the `#version` line, which must stay first. It is 0 if there is no such line.
pub fn after_version(shader: &str) -> usize {
    let mut tokens = tokenize(shader).skip_while(|token| token.spelling == "\n");
    if !tokens.by_ref().take(2).map(|token| token.spelling).eq(["#", "version"]) {
        return 0;
    }
    tokens.find(|token| token.spelling == "\n").map_or(0, |line_end| line_end.bytes.end)
}
