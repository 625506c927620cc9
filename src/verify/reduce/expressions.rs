//! Candidates that make an expression one of its parts, an input or a constant.

use super::outline::{ASSIGNMENTS, Outline, Tokens};
use super::tokens::ends_operand;
use super::{Edit, cut, put};

/// From the loosest.
const OPERATORS: [&[&str]; 10] = [
    &[","],
    &ASSIGNMENTS,
    &["?", ":"],
    &["||", "^^"],
    &["&&"],
    &["|", "^", "&"],
    &["==", "!="],
    &["<", ">", "<=", ">=", "<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// A part may have the whole's type even where the parts between them do not.
const GENERATIONS: usize = 3;
pub const CONSTANTS: [&str; 7] = ["2.0", "0.5", "vec2(0.5)", "vec3(0.5)", "vec4(0.5)", "1", "true"];
pub const SWIZZLES: [&str; 4] = ["", ".x", ".xy", ".xyz"];
/// The inputs that are tried in an expression's place.
const MOST_INPUTS: usize = 5;

#[derive(Clone)]
struct Node {
    range: Tokens,
    /// It needs no parentheses, whatever stands in its place.
    is_free: bool,
}

impl Outline<'_> {
    /// The loosest operators that have two operands.
    fn operators(&self, range: &Tokens) -> Vec<usize> {
        let is_binary = |at: &usize| *at > range.start && ends_operand(self.token(at - 1));
        let surface: Vec<_> = self.surface(range.clone()).filter(is_binary).collect();
        let of_level = |level: &[&str]| -> Vec<usize> {
            surface.iter().copied().filter(|&at| level.contains(&self.token(at))).collect()
        };
        OPERATORS.into_iter().map(of_level).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The expression's text, such that it can be the operand of anything.
    pub fn operand(&self, range: Tokens) -> String {
        let is_tight = self.operators(&range).is_empty()
            && (ends_operand(self.token(range.start)) || self.token(range.start) == "(");
        if is_tight { self.text(range) } else { format!("({})", self.text(range)) }
    }

    fn parts(&self, range: &Tokens) -> Vec<Node> {
        let node = |range, is_free| Node { range, is_free };
        let operators = self.operators(range);
        let last = self.surface(range.clone()).last().unwrap_or(range.start);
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

    /// Each before its parts.
    fn nodes(&self) -> Vec<Node> {
        let roots = self.expressions.iter().rev().filter(|range| !range.is_empty());
        let mut nodes: Vec<_> = roots.map(|it| Node { range: it.clone(), is_free: true }).collect();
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
            it.name > it.statement.start + 1 && !self.token(it.name - 1).contains("sampler")
        });
        inputs.map(|it| self.token(it.name)).take(MOST_INPUTS)
    }
}

pub fn shrink_expressions(outline: &Outline) -> Vec<Edit> {
    let mut edits = Vec::new();
    for Node { range, is_free } in outline.nodes() {
        let mut generation = outline.parts(&range);
        if generation.len() > 2 {
            for [first, second] in generation.array_windows() {
                edits.push(cut(first.range.end..second.range.end));
            }
        }
        for _ in 0..GENERATIONS {
            let text = |part: &Node| match is_free {
                true => outline.text(part.range.clone()),
                false => outline.operand(part.range.clone()),
            };
            edits.extend(generation.iter().map(|part| put(range.clone(), text(part))));
            generation = generation.iter().flat_map(|part| outline.parts(&part.range)).collect();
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
