//! Candidates that do away with a variable or a function.

use super::expressions::{CONSTANTS, SWIZZLES};
use super::outline::{Assignment, Declaration, Function, Outline, Tokens};
use super::{Edit, cut, put};

/// Ways to make a vector of four lanes, or another variable's value, of a variable.
const WIDENINGS: [(&str, &str); 4] = [("", ""), ("vec4(", ")"), ("", ".xyxy"), ("", ".xyzx")];
/// The earlier variables that are tried in a variable's place.
const MOST_STAND_INS: usize = 8;

impl Outline<'_> {
    /// The text of `range`, with other text for each mention of some names.
    fn substituted(&self, range: Tokens, names: &[(&str, String)]) -> String {
        let word = |at: usize| {
            let is_member = at > 0 && self.token(at - 1) == ".";
            let found = names.iter().find(|(name, _)| *name == self.token(at) && !is_member);
            found.map_or_else(|| self.text(at..at + 1), |(_, text)| format!("{text} "))
        };
        range.map(word).collect()
    }

    /// Removes a declaration, and puts `text` for each mention of its variable.
    fn replace_variable(&self, declaration: &Declaration, text: &str) -> Edit {
        let uses = self.uses(self.token(declaration.name), declaration.scope.clone());
        let uses = uses.into_iter().map(|at| (at..at + 1, text.to_owned()));
        cut(declaration.statement.clone()).into_iter().chain(uses).collect()
    }

    fn assignment_at(&self, start: usize) -> Option<&Assignment> {
        self.assignments.iter().find(|it| it.statement.start == start)
    }

    /// The variable that a statement declares or assigns to, by its position.
    fn defined_by(&self, statement: &Tokens) -> Option<usize> {
        let declared = self.declarations.iter().find(|it| it.statement == *statement);
        declared.map(|it| it.name).or(self.assignment_at(statement.start).map(|_| statement.start))
    }
}

/// An output gets an earlier variable, and all between the two goes.
pub fn shorten_outputs(outline: &Outline) -> Vec<Edit> {
    let globals = || outline.declarations.iter().filter(|it| it.is_global);
    let is_output =
        |name: &str| name.starts_with("gl_") || globals().any(|it| outline.token(it.name) == name);
    let mut edits = Vec::new();
    for block in outline.functions.iter().map(|function| &outline.blocks[function.block]) {
        let assignments = block.iter().filter_map(|it| outline.assignment_at(it.start));
        for output in assignments.filter(|it| is_output(outline.token(it.statement.start))) {
            let target = outline.text(output.statement.start..output.operator);
            for earlier in block.iter().take_while(|it| it.end <= output.statement.start) {
                let Some(name) = outline.defined_by(earlier) else { continue };
                edits.extend(WIDENINGS.map(|(before, after)| {
                    let text = format!("{target} = {before}{}{after};", outline.token(name));
                    put(earlier.end..output.statement.end, text)
                }));
            }
        }
    }
    edits
}

/// A local variable becomes a uniform, which cuts it off from all that made its value.
pub fn make_uniforms(outline: &Outline) -> Vec<Edit> {
    let locals = outline.declarations.iter().rev().filter(|it| it.is_simple && !it.is_global);
    let edits = locals.filter_map(|local| {
        let holder = outline.blocks[0].iter().find(|it| it.contains(&local.name))?.start;
        let uniform = format!("uniform {};", outline.text(local.name - 1..local.name + 1));
        Some([put(holder..holder, uniform), cut(local.statement.clone())].concat())
    });
    edits.collect()
}

/// A variable gives way to its first value; an assignment moves into the statement after it.
pub fn inline_variables(outline: &Outline) -> Vec<Edit> {
    let mut edits = Vec::new();
    for declaration in outline.declarations.iter().rev().filter(|it| it.is_simple) {
        let value = declaration.initializer.clone().map(|value| outline.operand(value));
        edits.extend(value.as_ref().map(|value| outline.replace_variable(declaration, value)));
        let name = outline.token(declaration.name);
        let next = outline.assignment_at(declaration.statement.end);
        if let Some(next) = next.filter(|it| outline.token(it.statement.start) == name) {
            let value = folded(outline, next, name, value.unwrap_or_default());
            edits.push(put(declaration.name + 1..next.statement.end, format!("= {value};")));
        }
    }
    for first in outline.assignments.iter().rev() {
        let Some(next) = outline.assignment_at(first.statement.end) else { continue };
        let name = outline.token(first.statement.start);
        let value = format!("({})", folded(outline, first, name, name.to_owned()));
        let target = outline.text(next.statement.start..next.operator);
        let text = format!("{target} = {};", folded(outline, next, name, value));
        edits.push(put(first.statement.start..next.statement.end, text));
    }
    edits
}

/// The value that an assignment leaves, with `value` for each mention of `name`.
fn folded(outline: &Outline, assignment: &Assignment, name: &str, value: String) -> String {
    let (Assignment { statement, operator }, names) = (assignment, [(name, value)]);
    let right = outline.substituted(operator + 1..statement.end - 1, &names);
    match outline.token(*operator).trim_end_matches('=') {
        "" => right,
        sign => {
            format!("{} {sign} ({right})", outline.substituted(statement.start..*operator, &names))
        }
    }
}

/// A variable gives way to one that is declared before it, or to a constant.
pub fn merge_variables(outline: &Outline) -> Vec<Edit> {
    let simple = || outline.declarations.iter().filter(|it| it.is_simple);
    let mut edits = Vec::new();
    for gone in simple().rev() {
        let is_known = |it: &&Declaration| {
            it.name != gone.name && (it.scope.contains(&gone.name) || it.is_global)
        };
        let others = simple().rev().filter(is_known).take(MOST_STAND_INS);
        let names = others.map(|other| outline.token(other.name));
        let texts = names.flat_map(|name| SWIZZLES.map(|lanes| format!("{name}{lanes}")));
        let texts = texts.chain(CONSTANTS.map(String::from));
        edits.extend(texts.map(|text| outline.replace_variable(gone, &text)));
    }
    edits
}

/// A function that is called once moves to its call.
pub fn inline_functions(outline: &Outline) -> Vec<Edit> {
    let ways = outline.functions.iter().flat_map(|function| [(function, false), (function, true)]);
    ways.filter_map(|(function, copies)| inline(outline, function, copies)).collect()
}

/// With `copies`, the parameters become variables; otherwise the arguments stand for them.
fn inline(outline: &Outline, function: &Function, copies: bool) -> Option<Edit> {
    let rest = function.statement.end..outline.tokens.len();
    let [call] = outline.uses(outline.token(function.name), rest)[..] else { return None };
    let holders = outline.blocks.iter().flatten().filter(|it| it.contains(&call));
    let holder = holders.min_by_key(|it| it.len())?.start;

    let mut names = Vec::new();
    let mut before = String::new();
    let own_name = |name: &str| format!("{}_{name}", outline.token(function.name));
    for (parameter, argument) in
        function.parameters.iter().zip(outline.split(outline.inside(call + 1), ","))
    {
        let (ty, name) = (outline.token(parameter.end - 2), outline.token(parameter.end - 1));
        if copies && !outline.token(parameter.start).ends_with("out") && !ty.contains("sampler") {
            before += &format!("{ty} {} = {};", own_name(name), outline.text(argument));
            names.push((name, own_name(name)));
        } else {
            names.push((name, outline.operand(argument)));
        }
    }
    let locals = outline.declarations.iter().filter(|it| function.statement.contains(&it.name));
    names.extend(locals.map(|it| outline.token(it.name)).map(|name| (name, own_name(name))));

    let mut result = String::new();
    for statement in &outline.blocks[function.block] {
        if outline.token(statement.start) == "return" {
            result = outline.substituted(statement.start + 1..statement.end - 1, &names);
            break;
        }
        before += &outline.substituted(statement.clone(), &names);
    }
    let result = if result.is_empty() { result } else { format!("({result})") };
    let call = put(call..outline.after(call + 1), result);
    Some([cut(function.statement.clone()), put(holder..holder, before), call].concat())
}
