//! Turns a file's bytes into text, as people save and paste it.

use std::borrow::Cow;

/// Undoes what a web page does to blanks and minus signs.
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

/// UTF-16 is known by its byte-order mark or its zeros. What is not UTF-8 is read as Latin-1.
pub fn decode_text(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=255, 0, 1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=255, 0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            let mut text = String::with_capacity(rest.len());
            for chunk in rest.utf8_chunks() {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().copied().map(char::from));
            }
            text
        }
    }
}

/// Puts spaces in the place of what a terminal or a chat wraps code in. Nothing moves.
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

/// Only if the text opens with one, since a comment may hold Markdown.
fn blank_fences(text: String) -> String {
    let is_fence = |line: &str| {
        let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        line.starts_with("```") || line.starts_with("~~~")
    };
    if !is_fence(&text) {
        return text;
    }
    let mut blanked = String::with_capacity(text.len());
    for line in text.split_inclusive(['\n', '\r']) {
        let fence = if is_fence(line) { line.trim_end_matches(['\n', '\r']).len() } else { 0 };
        blanked += &" ".repeat(fence);
        blanked += &line[fence..];
    }
    blanked
}
