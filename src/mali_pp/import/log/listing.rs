//! The trees of ppir nodes in a log.

use std::collections::BTreeMap;

use backend::log::{self, Line, Link, Name, Node, Nodes, Role};
use view::{Listing, TokenKind};

/// Parses the node number in a word such as `$0012.xy`. A number with fewer digits names a
/// register.
pub fn node_number(word: &str) -> Option<u32> {
    let digits = word.strip_prefix('$')?.split(|c: char| !c.is_ascii_digit()).next()?;
    if digits.len() >= 4 { digits.parse().ok() } else { None }
}

/// The node that a line defines. Mesa gives a branch no number.
pub fn defined(text: &str) -> Option<u32> {
    node_number(text.trim_start_matches(['+', '(', ' ']))
}

fn mentioned(text: &str) -> impl Iterator<Item = u32> {
    text.match_indices('$').filter_map(|(start, _)| node_number(&text[start..]))
}

pub fn describe(line: &Line, nodes: &mut Nodes) {
    let Some(number) = defined(&line.text) else { return };
    let (code, name) = line.text.split_once("// NIR:").unwrap_or((&line.text, ""));
    let role = match () {
        () if code.contains("branch if") => Role::Branches,
        () if code.contains("= mov ") => Role::Copies,
        () => Role::Computes,
    };
    let operands = mentioned(code).skip(1).collect();
    nodes.describe(number, Node { name: Name::parse(name.trim()), role, operands });
    nodes.mention(number, line);
}

pub fn listing(lines: &[Line], links: &BTreeMap<u32, Link>) -> Listing {
    let origin = |node: Option<u32>| Some(links.get(&node?)?.origin);
    let is_value = |word: &str| word.starts_with(['$', '^', '.']) || word.starts_with("reg_");
    let classify = |word: &str, earlier: &[&str]| {
        let kind = match word {
            _ if is_value(word) => TokenKind::Value,
            _ if word.starts_with("block") || earlier.first() == Some(&"block") => TokenKind::Label,
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => TokenKind::Number,
            _ if earlier.iter().all(|word| is_value(word)) => TokenKind::Opcode,
            _ => TokenKind::Keyword,
        };
        (kind, origin(node_number(word)))
    };
    log::listing(lines, |line| origin(defined(&line.text)), &classify)
}
