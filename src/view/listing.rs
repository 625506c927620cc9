//! Text with syntax classes and origins: any IR, or assembly.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{OriginId, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub lines: Vec<Line>,
    /// In the order of their lines. Empty if the printer does not say where control goes.
    #[serde(skip)]
    pub blocks: Vec<Block>,
}

impl Listing {
    pub fn of(lines: Vec<Line>) -> Self {
        Self { lines, blocks: Vec::new() }
    }

    pub fn append(&mut self, other: Listing) {
        let (lines, blocks) = (self.lines.len() as u32, self.blocks.len() as u32);
        self.lines.extend(other.lines);
        self.blocks.extend(other.blocks.into_iter().map(|block| Block {
            lines: block.lines.start + lines..block.lines.end + lines,
            successors: block.successors.iter().map(|index| index + blocks).collect(),
        }));
    }
}

/// Lines that control enters at the first and leaves at the last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub lines: Range<u32>,
    /// Indices of blocks. The one that it falls into, or the first arm of an `if`, comes first.
    pub successors: Vec<u32>,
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
    /// It names a value that the line writes.
    #[serde(skip)]
    pub is_written: bool,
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
