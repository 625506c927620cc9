//! Finds the lines of a text that concern other files, whatever conditionals stand around them.

use std::ops::Range;

use super::lexer::{Kind, Lexer};
use super::names::Names;

pub struct Directive<'a> {
    pub bytes: Range<usize>,
    /// The file to include, or `None` for `#pragma once`.
    pub name: Option<&'a str>,
}

/// The name in the `"name"` or `<name>` that `text` starts with.
pub(crate) fn quoted_name(text: &str) -> Option<&str> {
    let closing = if text.starts_with('<') { '>' } else { '"' };
    let rest = text.strip_prefix(['"', '<'])?;
    let (name, after) = rest.split_at(rest.find([closing, '\n', '\r'])?);
    (after.starts_with(closing) && !name.is_empty()).then_some(name)
}

pub fn directives(text: &str) -> Vec<Directive<'_>> {
    if !text.contains("include") && !text.contains("once") {
        return Vec::new();
    }
    let (mut lexer, mut names, mut found) = (Lexer::new(text), Names::new(), Vec::new());
    loop {
        lexer.skip_to_directive();
        let tokens = std::iter::repeat_with(|| lexer.next(&mut names));
        let line: Vec<_> = tokens.take_while(|token| !token.ends_line()).collect();
        let Some(hash) = line.first().filter(|it| it.kind == Kind::Hash) else { return found };
        let word = |index: usize| line.get(index).map_or("", |it| it.spelling(&names));
        let operand = match (word(1), word(2)) {
            ("include", _) => line.get(2),
            ("pragma", "include_optional") => line.get(3),
            ("pragma", "once") => {
                found.push(Directive {
                    bytes: hash.start as usize..line[2].end as usize,
                    name: None,
                });
                continue;
            }
            _ => continue,
        };
        if let Some(start) = operand.map(|it| it.start as usize)
            && let Some(name) = quoted_name(&text[start..])
        {
            let bytes = hash.start as usize..start + name.len() + 2;
            found.push(Directive { bytes, name: Some(name) });
        }
    }
}

/// The names that a text includes.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    directives(text).into_iter().filter_map(|directive| directive.name)
}
