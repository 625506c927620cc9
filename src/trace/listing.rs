//! Builds a listing token by token.

use std::fmt::{Display, Write};

use slotscope_view::{Line, Listing, Token, TokenKind};

use super::Origin;

#[derive(Default)]
pub struct ListingWriter {
    lines: Vec<Line>,
    line: Line,
}

impl ListingWriter {
    pub fn token(&mut self, kind: TokenKind, text: impl Display) -> &mut Self {
        let start = self.line.text.len();
        // Writing to a string cannot fail.
        let _ = write!(self.line.text, "{text}");
        let len = (self.line.text.len() - start) as u32;
        self.line.tokens.push(Token { len, kind, origin: None, help: None });
        self
    }

    pub fn plain(&mut self, text: impl Display) -> &mut Self {
        self.token(TokenKind::Plain, text)
    }

    /// Adds spaces until the line has `column` bytes.
    pub fn pad_to(&mut self, column: usize) -> &mut Self {
        let width = column.saturating_sub(self.line.text.len());
        self.plain(format_args!("{:width$}", ""))
    }

    /// Explains the last token.
    pub fn help(&mut self, help: &'static str) -> &mut Self {
        if let Some(token) = self.line.tokens.last_mut() {
            token.help = Some(help.into());
        }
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

    pub fn tokens_in_line(&self) -> usize {
        self.line.tokens.len()
    }

    /// Gives an origin to those of this line's tokens from `first` on that have none.
    pub fn link_from(&mut self, first: usize, origin: impl Into<Option<Origin>>) -> &mut Self {
        let origin = origin.into().map(Origin::id);
        for token in self.line.tokens.iter_mut().skip(first) {
            token.origin = token.origin.or(origin);
        }
        self
    }

    pub fn end_line(&mut self, origin: impl Into<Option<Origin>>) {
        self.line.origin = origin.into().map(Origin::id);
        self.lines.push(std::mem::take(&mut self.line));
    }

    pub fn finish(self) -> Listing {
        Listing { lines: self.lines }
    }
}
