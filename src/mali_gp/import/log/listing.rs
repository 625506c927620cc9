//! The listings of gpir nodes in a log.

use std::collections::BTreeMap;

use backend::log::{self, Line, Link, Name, Node, Nodes, Role};
use view::{Listing, TokenKind};

/// A row such as `004: lt 8 ssa8 pred 1 3 succ 9`.
pub struct Row<'a> {
    pub operation: &'a str,
    pub number: u32,
    pub name: &'a str,
    pub operands: Vec<u32>,
}

impl<'a> Row<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.split_once(':')?.1.split_whitespace();
        let (operation, number, name) = (words.next()?, words.next()?.parse().ok()?, words.next()?);
        let operands = words.skip(1).map_while(|it| it.trim_start_matches('-').parse().ok());
        Some(Self { operation, number, name, operands: operands.collect() })
    }
}

pub fn describe(listings: &[&[Line]], nodes: &mut Nodes) {
    let rows =
        listings.iter().copied().flatten().filter_map(|it| Some((it, Row::parse(&it.text)?)));
    let (mut functions, mut last_steps) = (BTreeMap::new(), BTreeMap::new());
    for (_, row) in rows.clone() {
        match row.operation {
            "rcp" | "rsqrt" | "exp2" | "log2" => _ = functions.insert(row.number, row.operation),
            "complex1" => _ = last_steps.insert(row.number, row.operands),
            _ => {}
        }
    }
    // Lima replaces each transcendental function with new nodes that do not name it. It does so in
    // order, which lets us pair them up.
    if functions.len() == last_steps.len() {
        for (function, (step, operands)) in functions.into_keys().zip(last_steps) {
            let operands = [function].into_iter().chain(operands).collect();
            nodes.describe(step, Node { name: Name::New, role: Role::Copies, operands });
        }
    }
    for (line, Row { operation, number, name, operands }) in rows {
        let role = match operation {
            "st_var" => Role::StoresOutput,
            "branch_cond" => Role::Branches,
            "mov" | "dummy_m" | "st_reg" => Role::Copies,
            _ => Role::Computes,
        };
        nodes.describe(number, Node { name: Name::parse(name), role, operands });
        nodes.mention(number, line);
    }
}

pub fn listing(lines: &[Line], links: &BTreeMap<u32, Link>) -> Listing {
    let origin = |node: Option<u32>| Some(links.get(&node?)?.origin);
    let classify = |word: &str, earlier: &[&str]| match (earlier.len(), word) {
        (0, _) => (TokenKind::Label, None),
        (1, _) => (TokenKind::Opcode, None),
        (3, _) => (TokenKind::Name, None),
        (_, "pred" | "succ") => (TokenKind::Keyword, None),
        _ => (TokenKind::Value, origin(word.parse().ok())),
    };
    log::listing(lines, |line| origin(Row::parse(&line.text).map(|row| row.number)), &classify)
}
