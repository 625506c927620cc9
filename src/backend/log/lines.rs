//! Splits a log into lines, ignoring the changes that pasting makes to line ends and white space.

use std::borrow::Cow;

use base::source::{self, Span, TextLine, plain_characters};
use base::trace::{ListingWriter, Origin};
use view::{Listing, TokenKind};

/// A line that is not blank.
#[derive(Clone)]
pub struct Line<'a> {
    /// The text without leading and trailing white space.
    pub text: Cow<'a, str>,
    pub indent: usize,
    pub span: Span,
}

impl Line<'_> {
    pub fn words(&self) -> std::str::SplitWhitespace<'_> {
        self.text.split_whitespace()
    }

    /// Whether the line is a horizontal rule made of this character.
    pub fn is_rule(&self, of: u8) -> bool {
        self.text.len() > 8 && self.text.bytes().all(|byte| byte == of)
    }

    /// The unsigned decimal numbers in the line.
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        self.text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
    }

    /// The number before the colon in a row such as `012: ...`, and the words after it.
    pub fn row(&self) -> Option<(u32, std::str::SplitWhitespace<'_>)> {
        let (label, rest) = self.text.split_once(':')?;
        Some((label.parse().ok()?, rest.split_whitespace()))
    }
}

/// The lines within `span` that are not blank. `text` is the whole file.
pub fn lines<'a>(text: &'a str, span: Span) -> Vec<Line<'a>> {
    let line = |whole: TextLine<'a>| {
        let content = whole.trim();
        let start = span.start as usize + content.start;
        let span = Span::new(span.file, start..start + content.text.len());
        let indent = whole.text[..content.start - whole.start].chars().count();
        (!content.text.is_empty()).then(|| Line {
            text: plain_characters(content.text),
            indent,
            span,
        })
    };
    source::lines(&text[span.bytes()]).filter_map(line).collect()
}

/// Parses exactly eight hex digits.
pub fn hex_word(text: &str) -> Option<u32> {
    let is_word = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_word { u32::from_str_radix(text, 16).ok() } else { None }
}

/// Finds each section: a line that starts with `heading`, and the lines after it that `belongs`
/// accepts.
pub fn sections<'a, 'b>(
    lines: &'a [Line<'b>],
    heading: &'a str,
    belongs: impl Fn(&Line) -> bool,
) -> impl Iterator<Item = &'a [Line<'b>]> {
    let starts = (0..lines.len()).filter(move |&index| lines[index].text.starts_with(heading));
    starts.map(move |start| {
        let is_inside = |line: &&Line| belongs(line) && !line.text.starts_with(heading);
        &lines[start..][..1 + lines[start + 1..].iter().take_while(is_inside).count()]
    })
}

/// The first of the [`sections`], or no lines.
pub fn section<'a, 'b>(
    lines: &'a [Line<'b>],
    heading: &'a str,
    belongs: impl Fn(&Line) -> bool,
) -> &'a [Line<'b>] {
    sections(lines, heading, belongs).next().unwrap_or_default()
}

/// Gives a word's token kind and origin, from the word and those before it in its line.
pub type Classify<'a> = &'a dyn Fn(&str, &[&str]) -> (TokenKind, Option<Origin>);

/// Makes a listing of the lines as they are written, with syntax highlighting.
pub fn listing(
    lines: &[Line],
    mut origin: impl FnMut(&Line) -> Option<Origin>,
    classify: Classify,
) -> Listing {
    let is_word = |c: char| c.is_alphanumeric() || "$^_.".contains(c);
    let mut out = ListingWriter::default();
    let margin = lines.iter().map(|line| line.indent).min().unwrap_or(0);
    for line in lines {
        let start = if line.text.starts_with(['=', '-']) { Some(0) } else { line.text.find("//") };
        let (mut code, comment) = line.text.split_at(start.unwrap_or(line.text.len()));
        let mut earlier = Vec::new();
        out.pad_to(line.indent - margin);
        while let Some(in_word) = code.chars().next().map(is_word) {
            let piece;
            (piece, code) =
                code.split_at(code.find(|c| is_word(c) != in_word).unwrap_or(code.len()));
            let (kind, link) =
                if in_word { classify(piece, &earlier) } else { (TokenKind::Plain, None) };
            out.linked(link, |out| _ = out.token(kind, piece));
            earlier.extend(in_word.then_some(piece));
        }
        out.token(TokenKind::Comment, comment).end_line(origin(line));
    }
    out.finish()
}
