//! Edits that remove a variable or a function.

use super::expressions::{CONSTANTS, SWIZZLES};
use super::outline::{Assignment, Declaration, Function, Outline, Tokens};
use super::tokens::is_sampler_type;
use super::{Edit, cut, put};

/// Text to put before and after a variable, so that it has the type of an output.
const WIDENINGS: [(&str, &str); 4] = [("", ""), ("vec4(", ")"), ("", ".xyxy"), ("", ".xyzx")];
/// At most this many earlier variables are tried in a variable's place.
const MAX_SUBSTITUTES: usize = 8;

impl Outline<'_> {
    /// The text of `range`, with each use of one of the `names` replaced by the text beside it.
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

    /// The index of the name of the variable that a statement declares or assigns to.
    fn defined_by(&self, statement: &Tokens) -> Option<usize> {
        let declared = self.declarations.iter().find(|it| it.statement == *statement);
        declared.map(|it| it.name).or(self.assignment_at(statement.start).map(|_| statement.start))
    }
}

/// Assigns an earlier variable to an output, and removes all the statements between the two.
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

/// Turns a local variable into a uniform, so that the code that computed it can go.
pub fn make_uniforms(outline: &Outline) -> Vec<Edit> {
    let locals = outline.declarations.iter().rev().filter(|it| it.is_simple && !it.is_global);
    let edits = locals.filter_map(|local| {
        let enclosing = outline.blocks[0].iter().find(|it| it.contains(&local.name))?.start;
        let uniform = format!("uniform {};", outline.text(local.name - 1..local.name + 1));
        Some([put(enclosing..enclosing, uniform), cut(local.statement.clone())].concat())
    });
    edits.collect()
}

/// Replaces a variable by its initialiser, or merges an assignment into the statement after it.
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

/// The expression that an assignment stores, with `value` in the place of each use of `name`.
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

/// Replaces a variable by an earlier one or by a constant.
pub fn merge_variables(outline: &Outline) -> Vec<Edit> {
    let simple = || outline.declarations.iter().filter(|it| it.is_simple);
    let mut edits = Vec::new();
    for removed in simple().rev() {
        let is_known = |it: &&Declaration| {
            it.name != removed.name && (it.scope.contains(&removed.name) || it.is_global)
        };
        let others = simple().rev().filter(is_known).take(MAX_SUBSTITUTES);
        let names = others.map(|other| outline.token(other.name));
        let texts = names.flat_map(|name| SWIZZLES.map(|lanes| format!("{name}{lanes}")));
        let texts = texts.chain(CONSTANTS.map(String::from));
        edits.extend(texts.map(|text| outline.replace_variable(removed, &text)));
    }
    edits
}

/// Inlines a function that is called once.
pub fn inline_functions(outline: &Outline) -> Vec<Edit> {
    let ways = outline.functions.iter().flat_map(|function| [(function, false), (function, true)]);
    ways.filter_map(|(function, copies)| inline(outline, function, copies)).collect()
}

/// With `copies`, the parameters become local variables. Otherwise the arguments are substituted
/// for them.
fn inline(outline: &Outline, function: &Function, copies: bool) -> Option<Edit> {
    let rest = function.statement.end..outline.tokens.len();
    let [call] = outline.uses(outline.token(function.name), rest)[..] else { return None };
    let enclosing = outline.blocks.iter().flatten().filter(|it| it.contains(&call));
    let enclosing = enclosing.min_by_key(|it| it.len())?.start;

    let mut names = Vec::new();
    let mut before = String::new();
    let own_name = |name: &str| format!("{}_{name}", outline.token(function.name));
    for (parameter, argument) in
        function.parameters.iter().zip(outline.split(outline.inside(call + 1), ","))
    {
        let (ty, name) = (outline.token(parameter.end - 2), outline.token(parameter.end - 1));
        if copies && !outline.token(parameter.start).ends_with("out") && !is_sampler_type(ty) {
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
    Some([cut(function.statement.clone()), put(enclosing..enclosing, before), call].concat())
}
