//! Edits that remove statements, directives or single tokens.

use view::Sort;

use super::outline::{Outline, Tokens};
use super::{Edit, cut, put};

/// Single tokens are tried only in a text that is already this short.
const FEW_TOKENS: usize = 200;

/// Removes runs of statements, halving their length as delta debugging does (Zeller and
/// Hildebrandt). Later statements go first, since they depend on earlier ones.
pub fn remove_statements(outline: &Outline) -> Vec<Edit> {
    let mut runs: Vec<(usize, Tokens)> = Vec::new();
    for block in &outline.blocks {
        let sizes = std::iter::successors(Some(block.len()), |size| Some(size / 2));
        for size in sizes.take_while(|&size| size > 1).chain([1]) {
            let chunks = block.rchunks(size).filter(|chunk| chunk.len() == size);
            runs.extend(chunks.map(|chunk| (size, chunk[0].start..chunk[size - 1].end)));
        }
    }
    runs.order_by_key(|(size, run)| std::cmp::Reverse((*size, run.end)));
    runs.into_iter().map(|(_, run)| cut(run)).collect()
}

/// Replaces a branch, a loop or a block by one of its parts. A `for` loop may keep its counter.
pub fn unwrap_statements(outline: &Outline) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (whole, parts) in outline.compounds.iter().rev() {
        edits.extend(parts.iter().map(|part| put(whole.clone(), outline.text(part.clone()))));
        if outline.token(whole.start) == "for" {
            let first = outline.split(outline.inside(whole.start + 1), ";").swap_remove(0);
            let [first, body] = [first, parts[0].clone()].map(|part| outline.text(part));
            edits.push(put(whole.clone(), format!("{first}; {body}")));
        }
    }
    edits
}

/// Replaces a preprocessor conditional by one of its arms, or expands every use of a macro.
pub fn resolve_directives(outline: &Outline) -> Vec<Edit> {
    let (mut edits, mut open) = (Vec::new(), Vec::<Vec<usize>>::new());
    for (at, token) in outline.tokens.iter().enumerate() {
        if token.starts_with("#if") {
            open.push(vec![at]);
        } else if token.starts_with("#el")
            && let Some(arms) = open.last_mut()
        {
            arms.push(at);
        } else if let Some(mut arms) = open.pop_if(|_| token.starts_with("#endif")) {
            arms.push(at);
            let texts = arms.array_windows().map(|&[start, end]| outline.text(start + 1..end));
            edits.extend(texts.chain([String::new()]).map(|arm| put(arms[0]..at + 1, arm)));
        } else if let Some(definition) = token.strip_prefix("#define ") {
            edits.extend(expand(outline, at, definition));
        }
    }
    edits.reverse();
    edits
}

/// Expands the macro that is defined at `at`. Returns `None` if it does not start with a name, or
/// if one use lies inside another.
fn expand(outline: &Outline, at: usize, definition: &str) -> Option<Edit> {
    let tokens = super::tokens::lex(definition);
    let own = Outline::new(&tokens);
    let has_parameters = definition.strip_prefix(own.token(0))?.starts_with('(');
    let parameters = if has_parameters { own.split(own.inside(1), ",") } else { Vec::new() };
    let body = if has_parameters { own.after(1) } else { 1 }..tokens.len();
    let mut edit = cut(at..at + 1);
    for used in outline.uses(own.token(0), at + 1..outline.tokens.len()) {
        let arguments = outline.split(outline.inside(used + 1), ",");
        let word = |at: usize| {
            let parameter = parameters.iter().position(|it| own.token(it.start) == own.token(at));
            let argument = parameter.and_then(|index| arguments.get(index));
            argument.map_or_else(|| own.text(at..at + 1), |it| outline.text(it.clone()))
        };
        if edit.last().is_some_and(|(previous, _)| previous.end > used) {
            return None;
        }
        let end = if has_parameters { outline.after(used + 1) } else { used + 1 };
        edit.push((used..end, body.clone().map(word).collect()));
    }
    Some(edit)
}

/// Removes declarators, single tokens and pairs of parentheses. This reaches qualifiers, arguments and
/// swizzles, and text that does not parse.
pub fn remove_tokens(outline: &Outline) -> Vec<Edit> {
    let mut edits = Vec::new();
    for declaration in &outline.declarations {
        let list = declaration.name..declaration.statement.end - 1;
        let declarators = outline.split(list, ",");
        for [first, second] in declarators.array_windows() {
            edits.extend([cut(first.start..second.start), cut(first.end..second.end)]);
        }
    }
    if outline.tokens.len() <= FEW_TOKENS {
        for at in (0..outline.tokens.len()).rev() {
            let ends = [outline.after(at + 1), outline.after(at)];
            edits.extend(ends.map(|end| cut(at..end.min(outline.tokens.len()))));
            if outline.tokens[at] == "(" && at + 1 < ends[1] && ends[1] <= outline.tokens.len() {
                edits.push([cut(at..at + 1), cut(ends[1] - 1..ends[1])].concat());
            }
        }
    }
    edits
}

/// Joins two declarations of the same type.
pub fn join_declarations(outline: &Outline) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (index, second) in outline.declarations.iter().enumerate() {
        let kind = |start: usize, name: usize| &outline.tokens[start..name];
        for first in &outline.declarations[..index] {
            let are_near = first.statement.end == second.statement.start
                || (first.is_global && second.is_global);
            if are_near
                && first.statement.end <= second.statement.start
                && kind(first.statement.start, first.name)
                    == kind(second.statement.start, second.name)
            {
                let joined = format!(", {}", outline.text(second.name..second.statement.end));
                let semicolon = first.statement.end - 1..first.statement.end;
                edits.push([put(semicolon, joined), cut(second.statement.clone())].concat());
            }
        }
    }
    edits
}
