//! Finds the IR in a pasted text, and splits it into tokens.

use std::ops::Range;

use base::source::Stage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// A word or number with its sigil (`%`, `$` or `@`), one other character, or [`LINE_END`].
    pub text: &'a str,
    pub start: usize,
}

pub const LINE_END: &str = "\n";

/// What Tint prints before the IR when it fails. The IR may start on the same line.
const ERROR_LEAD: &str = "internal compiler error:";

/// Each line without the borders of a table, and without an error message before it.
fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    base::source::lines(text).map(move |line| {
        let mut content = line.text.trim();
        if let Some(inner) = content.strip_prefix('|') {
            content = inner.strip_suffix('|').unwrap_or(inner).trim();
        }
        content = content.split_once(ERROR_LEAD).map_or(content, |(_, after)| after.trim_start());
        let start = content.as_ptr().addr() - text.as_ptr().addr();
        start..start + content.len()
    })
}

/// Whether a line opens a struct, the root block or a function.
fn opens_item(line: &str) -> bool {
    let after_name = line.split_once(" = ").filter(|(name, _)| !name.contains(' ')).map(|it| it.1);
    (line.starts_with("$B") && line.contains('{'))
        || after_name.is_some_and(|rest| rest.starts_with("struct ") || rest.contains("func("))
}

/// The stages of the entry points, or none if the text is not this IR. IR without a vertex or
/// fragment entry point counts as a fragment shader, so that the reader can report what is wrong.
pub fn stages_in(text: &str) -> Vec<Stage> {
    if !text.contains("func(") {
        return Vec::new();
    }
    let lines = lines(text).map(|line| &text[line]);
    let functions: Vec<_> =
        lines.filter(|line| line.starts_with('%') && opens_item(line)).collect();
    let has = |attribute| functions.iter().any(|line| line.contains(attribute));
    let has_fragment = has("= @fragment") || !(functions.is_empty() || has("= @vertex"));
    let stages = [(Stage::Vertex, has("= @vertex")), (Stage::Fragment, has_fragment)];
    stages.into_iter().filter_map(|(stage, is_present)| is_present.then_some(stage)).collect()
}

/// Splits the text into tokens. It skips comments, blank lines, and prose before the first item and
/// after the last.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let lines: Vec<_> = lines(text).collect();
    let is_item = |line: &Range<usize>| opens_item(&text[line.clone()]);
    let first = lines.iter().position(is_item).unwrap_or(0);
    let last_item = lines.iter().rposition(is_item).unwrap_or(0);
    let mut tokens = Vec::new();
    let mut depth = 0;
    for (index, line) in lines.into_iter().enumerate().skip(first) {
        if depth <= 0 && index > last_item {
            break;
        }
        let before = tokens.len();
        split_line(text, line.clone(), &mut tokens);
        for token in &tokens[before..] {
            depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        }
        if tokens.len() > before {
            tokens.push(Token { text: LINE_END, start: line.end });
        }
    }
    tokens
}

fn split_line<'a>(text: &'a str, line: Range<usize>, tokens: &mut Vec<Token<'a>>) {
    let mut rest = text[line.clone()].trim_start();
    while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
        let is_word_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let is_number = first.is_ascii_digit() || first == '-';
        let mut length = first.len_utf8();
        if is_word_letter(first) || "%$@-".contains(first) {
            let mut previous = first;
            for letter in rest[length..].chars() {
                let is_exponent_sign = is_number && previous == 'e' && "+-".contains(letter);
                if !(is_word_letter(letter) || is_exponent_sign || (letter == '.' && first != '%'))
                {
                    break;
                }
                (previous, length) = (letter, length + letter.len_utf8());
            }
        }
        tokens.push(Token { text: &rest[..length], start: line.end - rest.len() });
        rest = rest[length..].trim_start();
    }
}
