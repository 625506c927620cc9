//! Turns a file's bytes into text, as people save and paste it.

use std::borrow::Cow;
use std::fmt;

use super::{TextLine, lines};

/// Turns typographic spaces and dashes, which web pages put into copied code, back into ASCII.
pub fn plain_characters(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let plain = |c: char| match c {
        '\u{2010}'..='\u{2013}' | '\u{2212}' => '-',
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    };
    text.chars().map(plain).collect::<String>().into()
}

/// A text holds NUL characters, as UTF-16 does when it is read as UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotText {
    /// The offset of the first one.
    pub offset: usize,
    is_spirv: bool,
}

/// The command that makes GLSL of a SPIR-V module.
pub const SPIRV_TO_GLSL: &str = "spirv-cross --vulkan-semantics shader.spv --output shader.frag";
/// How a little-endian SPIR-V module starts.
const SPIRV_MAGIC: &str = "\x03\x02\x23\x07";

impl fmt::Display for NotText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_spirv {
            return write!(formatter, "it is SPIR-V; make GLSL of it with `{SPIRV_TO_GLSL}`");
        }
        formatter.write_str(
            "it holds NUL characters, so it is compressed or otherwise not text, or UTF-16 without a \
             byte-order mark; save it as UTF-8",
        )
    }
}

pub fn check_text(text: &str) -> Result<(), NotText> {
    text.find('\0')
        .map_or(Ok(()), |offset| Err(NotText { offset, is_spirv: text.starts_with(SPIRV_MAGIC) }))
}

/// Reads UTF-8, or the encoding that a byte-order mark names. Invalid bytes become U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Result<String, NotText> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    check_text(&text)?;
    Ok(text.into_owned())
}

/// Replaces terminal colour codes and Markdown fences with spaces, so that every offset stays valid.
pub fn blank_wrapping(text: String) -> String {
    blank_fences(blank_colours(text))
}

fn blank_colours(mut text: String) -> String {
    let mut from = 0;
    while let Some(start) = text[from..].find('\x1b').map(|at| from + at) {
        from = start + 1;
        let Some(rest) = text[from..].strip_prefix('[') else { continue };
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        if let Some(end) = rest.strip_prefix('m').map(|after| text.len() - after.len()) {
            text.replace_range(start..end, &" ".repeat(end - start));
        }
    }
    text
}

/// Fences are blanked only if the text opens with one, since a comment may hold Markdown.
fn blank_fences(mut text: String) -> String {
    let is_fence = |line: &TextLine| line.text.starts_with("```") || line.text.starts_with("~~~");
    let filled = || lines(&text).map(TextLine::trim).filter(|line| !line.text.is_empty());
    let opens_with_fence = filled().next().is_some_and(|line| is_fence(&line));
    if !opens_with_fence {
        return text;
    }
    for fence in Vec::from_iter(filled().filter(is_fence).map(TextLine::bytes)) {
        let blanks = " ".repeat(fence.len());
        text.replace_range(fence, &blanks);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_names_the_encoding_and_nothing_is_guessed() {
        assert_eq!(decode_text(b"\xef\xbb\xbf\xc3\xa9").unwrap(), "é");
        assert_eq!(decode_text(b"\xff\xfe\xe9\0").unwrap(), "é");
        assert_eq!(decode_text(b"\xfe\xff\0\xe9").unwrap(), "é");
        assert_eq!(decode_text(b"a\xe9b").unwrap(), "a\u{fffd}b");
        assert_eq!(decode_text(b"a\0b\0"), Err(NotText { offset: 1, is_spirv: false }));
    }
}
