//! Reads the log of a compiler that stopped before its back end: the failed assertion, and the GLSL
//! IR.

use backend::log::{self, Line};
use base::source::{self, Diagnostic, FileId, Span};
use base::trace::Origins;
use view::{Listing, TokenKind};

/// Points at the failed assertion that ends a log.
pub fn crash(text: &str, file: FileId) -> Option<Diagnostic> {
    let start = text.rfind("Assertion")?;
    let rest = source::lines(&text[start..]).next().filter(|rest| rest.text.contains("failed"))?;
    let span = Span::new(file, start..start + rest.text.trim_end().len());
    Some(Diagnostic::warning(span, "the logged compiler stopped here, at a failed assertion"))
}

/// Finds the last GLSL IR that Mesa printed in `span`. Its lines are linked only to their own text.
pub fn glsl_ir(text: &str, span: Span, origins: &mut Origins) -> Option<Listing> {
    let lines = log::lines(text, span);
    let is_opening = |pair: &[Line]| pair[0].text == "(" && pair[1].text.starts_with("(declare");
    let main = lines.iter().rposition(|line| line.text.starts_with("( function main"))?;
    // Globals come first, and the parameters and bodies that declare locals come after `main`.
    let first = lines[..=main].windows(2).rposition(is_opening)?;
    let is_ir = |line: &&Line| line.text.starts_with(['(', ')']);
    let lines = &lines[first..][..lines[first..].iter().take_while(is_ir).count()];
    let classify = |word: &str, earlier: &[&str]| {
        let kind = match word {
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => TokenKind::Number,
            _ if earlier.is_empty() => TokenKind::Keyword,
            _ => TokenKind::Plain,
        };
        (kind, None)
    };
    Some(log::listing(lines, |line| Some(origins.source(line.span)), &classify))
}
