//! The one place that knows where lines end, and what a byte-order mark is.

use std::ops::Range;

/// One line of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextLine<'a> {
    /// The line without its ending.
    pub text: &'a str,
    /// The offset of `text` in the whole.
    pub start: usize,
    /// The offset after the line's ending.
    pub next: usize,
}

impl TextLine<'_> {
    pub fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The line without the white space around it.
    pub fn trim(self) -> Self {
        let text = self.text.trim_start();
        Self { text: text.trim_end(), start: self.bytes().end - text.len(), ..self }
    }
}

/// Splits at LF, CRLF and a lone CR. As with [`str::lines`], no empty line follows the last ending.
///
/// A byte-order mark is not part of its line. Files that were joined have one on a later line too.
pub fn lines(text: &str) -> impl Iterator<Item = TextLine<'_>> + Clone {
    let mut next = 0;
    std::iter::from_fn(move || {
        if next == text.len() {
            return None;
        }
        let rest = without_byte_order_mark(&text[next..]);
        let start = text.len() - rest.len();
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let (line, after) = rest.split_at(length);
        next = start + length + if after.starts_with("\r\n") { 2 } else { after.len().min(1) };
        Some(TextLine { text: line, start, next })
    })
}

/// The [`lines`] whose first byte is the given ASCII one. It is quick if that byte is rare.
pub fn lines_starting_with(first: u8, text: &str) -> impl Iterator<Item = TextLine<'_>> {
    memchr::memchr_iter(first, text.as_bytes()).filter_map(move |start| {
        let before = text[..start].strip_suffix('\u{feff}').unwrap_or(&text[..start]);
        if !(before.is_empty() || before.ends_with(['\n', '\r'])) {
            return None;
        }
        lines(&text[start..]).next().map(|line| TextLine { start, next: start + line.next, ..line })
    })
}

/// Decoding drops a file's mark, but a string that a program or a paste supplies may still have it.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ending_ends_one_line_and_marks_belong_to_none() {
        let text = "\u{feff}a\r\n\r b \n\u{feff}é";
        let found: Vec<_> = lines(text).map(|line| (line.text, line.start, line.next)).collect();
        assert_eq!(found, [("a", 3, 6), ("", 6, 7), (" b ", 7, 11), ("é", 14, 16)]);
        assert_eq!(lines(text).nth(2).unwrap().trim().bytes(), 8..9);
        assert_eq!(lines("a\n").count(), 1);
        assert_eq!(lines("").count(), 0);
    }

    #[test]
    fn a_first_byte_picks_the_same_lines_as_a_filter() {
        let text = "\u{feff}[a] [\r\n [b\r[c\n\u{feff}[d\nx\u{feff}[\n[";
        let filtered = lines(text).filter(|line| line.text.starts_with('['));
        assert_eq!(Vec::from_iter(lines_starting_with(b'[', text)), Vec::from_iter(filtered));
    }
}
