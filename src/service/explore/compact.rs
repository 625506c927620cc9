//! Rewrites a listing for a narrow column: one operation a line, without padding or raw words.

use view::{Line, Listing, Token, TokenKind};

/// The blocks' ranges are adjusted to the new lines.
pub fn compact(listing: Listing) -> Listing {
    let (mut lines, mut starts) = (Vec::new(), Vec::new());
    // Only machine code has blocks and yet lines that start with an operation.
    let is_code = !listing.blocks.is_empty();
    for (number, line) in listing.lines.iter().enumerate() {
        starts.push(lines.len() as u32);
        let first = line.pieces().find(|(_, text)| !text.is_empty());
        if is_code && first.is_some_and(|(token, _)| token.kind == TokenKind::Opcode) {
            split_word(line, number, &mut lines);
        } else {
            lines.push(squeeze(line));
        }
    }
    starts.push(lines.len() as u32);
    let mut blocks = listing.blocks;
    for block in &mut blocks {
        block.lines = starts[block.lines.start as usize]..starts[block.lines.end as usize];
    }
    Listing { lines, blocks }
}

fn push(line: &mut Line, token: &Token, text: &str) {
    line.text.push_str(text);
    line.tokens.push(Token { len: text.len() as u32, ..token.clone() });
}

/// The line with only the tokens that `keep` chooses.
pub fn filtered(line: &Line, mut keep: impl FnMut(&Token, &str) -> bool) -> Line {
    let mut kept = Line { origin: line.origin, ..Line::default() };
    line.pieces().filter(|it| keep(it.0, it.1)).for_each(|it| push(&mut kept, it.0, it.1));
    kept
}

pub fn unindented(line: &Line) -> Line {
    let mut has_begun = false;
    filtered(line, |_, text| {
        has_begun |= !text.trim().is_empty();
        has_begun
    })
}

/// Removes padding and raw words. Indentation stays, and so does the width of labels, which line up.
fn squeeze(line: &Line) -> Line {
    let mut short = Line { origin: line.origin, ..Line::default() };
    for (token, text) in line.pieces() {
        let digits = text.trim_start();
        let is_dword = digits.len() == 8 && digits.bytes().all(|it| it.is_ascii_hexdigit());
        let is_indented = short.text.trim().is_empty();
        match token.kind {
            TokenKind::Comment if is_dword => {}
            TokenKind::Plain if text == "\t" => {
                push(&mut short, token, if is_indented { "     " } else { " " });
            }
            TokenKind::Plain if !is_indented && text.contains(' ') => {
                let mut previous = short.text.chars().next_back();
                let is_kept = |&it: &char| previous.replace(it) != Some(' ') || it != ' ';
                push(&mut short, token, &text.chars().filter(is_kept).collect::<String>());
            }
            _ => push(&mut short, token, text),
        }
    }
    short
}

/// Gives each of a word's operations, which commas separate, a line of its own.
fn split_word(word: &Line, number: usize, lines: &mut Vec<Line>) {
    let margin = |text: &str| {
        let label =
            Token { len: 0, kind: TokenKind::Label, origin: None, help: None, is_written: false };
        let mut line = Line::default();
        push(&mut line, &label, text);
        line
    };
    let mut line = margin(&format!("{number:>3}: "));
    for (token, text) in word.pieces() {
        if text == ", " {
            lines.push(std::mem::replace(&mut line, margin("     ")));
        } else {
            line.origin = line.origin.or(token.origin);
            push(&mut line, token, text);
        }
    }
    lines.push(line);
}
