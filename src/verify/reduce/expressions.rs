//! Edits that replace an expression by one of its parts, an input or a constant.

use glsl::syntax::{TokenClass, classify};

use super::outline::{Outline, Tokens};
use super::tokens::{ends_operand, is_sampler_type};
use super::{Edit, cut, put};

/// Parts are tried down to this depth, because a deep part may have the type of the whole even if
/// the parts above it do not.
const MAX_PART_DEPTH: usize = 3;
pub const CONSTANTS: [&str; 7] = ["2.0", "0.5", "vec2(0.5)", "vec3(0.5)", "vec4(0.5)", "1", "true"];
pub const SWIZZLES: [&str; 4] = ["", ".x", ".xy", ".xyz"];
/// At most this many inputs are tried in an expression's place.
const MAX_INPUTS: usize = 5;

#[derive(Clone)]
struct Node {
    range: Tokens,
    /// Whether it stands between delimiters, so that no replacement needs parentheses.
    is_delimited: bool,
}

/// How tightly an operator between two operands binds. Assignments and `?:` rank between the comma
/// and the binary operators.
fn precedence(token: &str) -> Option<u8> {
    match classify(token) {
        TokenClass::Binary { precedence: 0 } => Some(0),
        TokenClass::Assignment => Some(1),
        TokenClass::Binary { precedence } => Some(precedence + 2),
        _ => matches!(token, "?" | ":").then_some(2),
    }
}

impl Outline<'_> {
    /// Finds the operators at the root of an expression, which are those that bind least tightly.
    fn operators(&self, range: &Tokens) -> Vec<usize> {
        let is_binary = |at: &usize| *at > range.start && ends_operand(self.token(at - 1));
        let with_precedence = |at| Some((precedence(self.token(at))?, at));
        let candidates = self.top_level(range.clone()).filter(is_binary);
        let operators: Vec<_> = candidates.filter_map(with_precedence).collect();
        let loosest = operators.iter().map(|&(level, _)| level).min();
        operators.iter().filter(|&&(level, _)| Some(level) == loosest).map(|&(_, at)| at).collect()
    }

    /// The expression's text, in parentheses if it could not be an operand without them.
    pub fn operand(&self, range: Tokens) -> String {
        let is_tight = self.operators(&range).is_empty()
            && (ends_operand(self.token(range.start)) || self.token(range.start) == "(");
        if is_tight { self.text(range) } else { format!("({})", self.text(range)) }
    }

    fn parts(&self, range: &Tokens) -> Vec<Node> {
        let node = |range, is_delimited| Node { range, is_delimited };
        let operators = self.operators(range);
        let last = self.top_level(range.clone()).last().unwrap_or(range.start);
        let mut parts = match (self.token(range.start), self.token(last)) {
            _ if !operators.is_empty() => {
                let starts = [range.start].into_iter().chain(operators.iter().map(|at| at + 1));
                let ends = operators.iter().copied().chain([range.end]);
                starts.zip(ends).map(|(start, end)| node(start..end, false)).collect()
            }
            ("-" | "+" | "!" | "~", _) => vec![node(range.start + 1..range.end, false)],
            (_, "(") => {
                self.split(self.inside(last), ",").into_iter().map(|it| node(it, true)).collect()
            }
            (_, "[") => vec![node(range.start..last, false), node(self.inside(last), true)],
            _ if last > range.start && self.token(last - 1) == "." => {
                vec![node(range.start..last - 1, false)]
            }
            _ => Vec::new(),
        };
        parts.retain(|part| !part.range.is_empty() && part.range.len() < range.len());
        parts
    }

    /// Lists every expression, each before its parts.
    fn nodes(&self) -> Vec<Node> {
        let roots = self.expressions.iter().rev().filter(|range| !range.is_empty());
        let mut nodes: Vec<_> =
            roots.map(|it| Node { range: it.clone(), is_delimited: true }).collect();
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            nodes.extend(self.parts(&node.range));
            next += 1;
        }
        nodes
    }

    /// The uniforms, attributes and varyings that are single numbers or vectors.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        let globals = self.declarations.iter().filter(|it| it.is_global && it.is_simple);
        let inputs = globals.filter(|it| {
            it.name > it.statement.start + 1 && !is_sampler_type(self.token(it.name - 1))
        });
        inputs.map(|it| self.token(it.name)).take(MAX_INPUTS)
    }
}

pub fn shrink_expressions(outline: &Outline) -> Vec<Edit> {
    let mut edits = Vec::new();
    for Node { range, is_delimited } in outline.nodes() {
        let mut level = outline.parts(&range);
        if level.len() > 2 {
            for [first, second] in level.array_windows() {
                edits.push(cut(first.range.end..second.range.end));
            }
        }
        for _ in 0..MAX_PART_DEPTH {
            let text = |part: &Node| match is_delimited {
                true => outline.text(part.range.clone()),
                false => outline.operand(part.range.clone()),
            };
            edits.extend(level.iter().map(|part| put(range.clone(), text(part))));
            level = level.iter().flat_map(|part| outline.parts(&part.range)).collect();
        }
    }
    let operators = outline.assignments.iter().map(|it| it.operator..it.operator + 1);
    edits.extend(operators.map(|operator| put(operator, "=".to_owned())));
    edits
}

pub fn replace_expressions(outline: &Outline) -> Vec<Edit> {
    let inputs = outline.inputs().flat_map(|name| SWIZZLES.map(|lanes| format!("{name}{lanes}")));
    let leaves: Vec<_> = inputs.chain(CONSTANTS.map(String::from)).collect();
    let nodes = outline.nodes().into_iter().filter(|node| node.range.len() > 1);
    let replacements =
        |Node { range, .. }| leaves.iter().map(move |it| put(range.clone(), it.clone()));
    nodes.flat_map(replacements).collect()
}
