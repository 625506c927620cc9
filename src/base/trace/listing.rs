//! Builds a listing token by token.

use std::fmt::{Display, Write};

use view::{Line, Listing, Token, TokenKind};

use super::Origin;
use super::blocks::{Exit, Marks};

/// Help texts for tokens. An entry has a token kind, a prefix of the token's text, and the help.
/// The first entry that matches a token applies.
pub type Glossary = [(TokenKind, &'static str, &'static str)];

#[derive(Default)]
pub struct ListingWriter {
    lines: Vec<Line>,
    line: Line,
    marks: Marks,
}

impl ListingWriter {
    pub fn token(&mut self, kind: TokenKind, text: impl Display) -> &mut Self {
        let start = self.line.text.len();
        // Writing to a string cannot fail.
        let _ = write!(self.line.text, "{text}");
        let len = (self.line.text.len() - start) as u32;
        self.line.tokens.push(Token { len, kind, origin: None, help: None, is_written: false });
        self
    }

    pub fn plain(&mut self, text: impl Display) -> &mut Self {
        self.token(TokenKind::Plain, text)
    }

    /// Adds spaces until the line has `column` bytes.
    pub fn pad_to(&mut self, column: usize) -> &mut Self {
        let width = column.saturating_sub(self.line.text.len());
        self.plain(" ".repeat(width))
    }

    /// Attaches a help text to the last token.
    pub fn help(&mut self, help: &'static str) -> &mut Self {
        if let Some(token) = self.line.tokens.last_mut() {
            token.help = Some(help.into());
        }
        self
    }

    /// Marks the last token as a value that the line writes, rather than reads.
    pub fn written(&mut self) -> &mut Self {
        self.written_from(self.tokens_in_line().saturating_sub(1))
    }

    /// Marks the first value token at or after index `first` as one that the line writes.
    pub fn written_from(&mut self, first: usize) -> &mut Self {
        let mut tokens = self.line.tokens.iter_mut().skip(first);
        if let Some(token) = tokens.find(|token| token.kind == TokenKind::Value) {
            token.is_written = true;
        }
        self
    }

    /// Gives this line a label that exits can refer to. The line after an exit also needs a label.
    pub fn label(&mut self, label: u32) -> &mut Self {
        self.marks.labels.push((self.lines.len() as u32, label));
        self
    }

    /// Records where control goes from this line.
    pub fn exit(&mut self, exit: Exit) -> &mut Self {
        self.marks.exits.push((self.lines.len() as u32, exit));
        self
    }

    /// Gives the tokens that `write` adds to this line an origin other than the line's.
    pub fn linked(
        &mut self,
        origin: impl Into<Option<Origin>>,
        write: impl FnOnce(&mut Self),
    ) -> &mut Self {
        let first = self.tokens_in_line();
        write(self);
        self.link_from(first, origin)
    }

    /// The text of the line that has not yet been ended.
    pub fn open_line(&self) -> &str {
        &self.line.text
    }

    pub fn tokens_in_line(&self) -> usize {
        self.line.tokens.len()
    }

    /// Gives `origin` to each token of this line, from index `first` on, that has no origin yet.
    pub fn link_from(&mut self, first: usize, origin: impl Into<Option<Origin>>) -> &mut Self {
        let origin = origin.into().map(Origin::id);
        for token in self.line.tokens.iter_mut().skip(first) {
            token.origin = token.origin.or(origin);
        }
        self
    }

    pub fn end_line(&mut self, origin: impl Into<Option<Origin>>) {
        self.line.origin = origin.into().map(Origin::id);
        // The buffers are kept, since growing new ones for each line takes longer than copying.
        self.lines.push(self.line.clone());
        self.line.text.clear();
        self.line.tokens.clear();
    }

    pub fn finish(self) -> Listing {
        Listing { blocks: self.marks.blocks(self.lines.len() as u32), lines: self.lines }
    }

    /// Finishes the listing, and takes help from `glossary` for the tokens that have none.
    pub fn finish_with(mut self, glossary: &Glossary) -> Listing {
        // These sets of kinds, by the first byte of an entry's prefix, rule out most tokens at once.
        let (mut kinds, mut unprefixed) = ([0u32; 256], 0);
        for &(kind, prefix, _) in glossary {
            let set =
                prefix.bytes().next().map_or(&mut unprefixed, |it| &mut kinds[usize::from(it)]);
            *set |= 1 << kind as u32;
        }
        for Line { text, tokens, .. } in &mut self.lines {
            let mut rest = text.as_bytes();
            for token in tokens {
                let text = rest.split_off(..token.len as usize).expect("tokens cover their line");
                let text = text.trim_ascii_start();
                let text = text.strip_prefix(b",").unwrap_or(text).trim_ascii_start();
                let Some(&first) = text.first().filter(|_| token.help.is_none()) else { continue };
                if (kinds[usize::from(first)] | unprefixed) >> token.kind as u32 & 1 != 0 {
                    let mut entries = glossary.iter().filter(|entry| entry.0 == token.kind);
                    let found = entries.find(|entry| text.starts_with(entry.1.as_bytes()));
                    token.help = found.map(|entry| entry.2.into());
                }
            }
        }
        self.finish()
    }
}
