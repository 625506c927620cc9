//! Text with syntax classes and origins: any IR, or assembly.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{OriginId, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    /// They cover `text` from start to end.
    pub tokens: Vec<Token>,
    pub origin: Option<OriginId>,
}

impl Line {
    /// Each token with its text.
    pub fn pieces(&self) -> impl Iterator<Item = (&Token, &str)> {
        self.tokens.iter().scan(self.text.as_str(), |rest, token| {
            let (text, after) = rest.split_at_checked(token.len as usize)?;
            *rest = after;
            Some((token, text))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    /// Length in bytes.
    pub len: u32,
    pub kind: TokenKind,
    /// Set where a token belongs to something narrower than its line: an operand, or one slot.
    pub origin: Option<OriginId>,
    pub help: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TokenKind {
    Plain,
    Keyword,
    Opcode,
    /// An SSA value or a register.
    Value,
    Number,
    Type,
    /// A name from the source.
    Name,
    Label,
    Comment,
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(formatter, "{}", line.text))
    }
}
