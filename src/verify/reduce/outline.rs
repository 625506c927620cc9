//! Finds the statements, declarations and functions in a list of tokens, going by brackets and
//! semicolons alone. The real parser cannot do this, because it needs valid, preprocessed text. A
//! wrong guess only makes a candidate that the compiler refuses.

use std::ops::Range;

use glsl::syntax::{TokenClass, classify};

use super::tokens::is_name;

/// A range of indices into a list of tokens.
pub type Tokens = Range<usize>;

/// A statement that is nested deeper than this is not taken apart, which bounds the recursion.
const MAX_NESTING: usize = 48;

pub struct Outline<'a> {
    pub tokens: &'a [String],
    /// For an opening bracket, the index of the bracket that closes it. For any other token, its
    /// own index.
    closers: Vec<usize>,
    /// Every list of statements. The first is the top level of the file.
    pub blocks: Vec<Vec<Tokens>>,
    /// Every statement that holds others, with the parts of it that could take its place.
    pub compounds: Vec<(Tokens, Vec<Tokens>)>,
    /// The expressions that are not part of a larger one.
    pub expressions: Vec<Tokens>,
    pub declarations: Vec<Declaration>,
    pub assignments: Vec<Assignment>,
    pub functions: Vec<Function>,
}

/// A declaration. If it declares several variables, the fields describe the first.
pub struct Declaration {
    pub statement: Tokens,
    /// The index of the variable's name. The token before it is the type.
    pub name: usize,
    pub initializer: Option<Tokens>,
    /// Whether it declares a single variable that is not an array.
    pub is_simple: bool,
    pub is_global: bool,
    /// The tokens from the end of the declaration to the end of its block.
    pub scope: Tokens,
}

pub struct Assignment {
    pub statement: Tokens,
    pub operator: usize,
}

pub struct Function {
    pub statement: Tokens,
    pub name: usize,
    pub parameters: Vec<Tokens>,
    pub block: usize,
}

impl<'a> Outline<'a> {
    pub fn new(tokens: &'a [String]) -> Self {
        let (mut closers, mut open): (Vec<_>, Vec<usize>) = ((0..tokens.len()).collect(), vec![]);
        for (at, token) in tokens.iter().enumerate() {
            let closes = |opener: &mut usize| {
                matches!((&*tokens[*opener], &**token), ("(", ")") | ("[", "]") | ("{", "}"))
            };
            if matches!(&**token, "(" | "[" | "{") {
                open.push(at);
            } else if let Some(opener) = open.pop_if(closes) {
                closers[opener] = at;
            }
        }
        let (blocks, compounds, expressions, declarations, assignments, functions) =
            Default::default();
        let mut outline = Self {
            tokens,
            closers,
            blocks,
            compounds,
            expressions,
            declarations,
            assignments,
            functions,
        };
        outline.block(0..tokens.len(), 0);
        outline
    }

    /// Returns an empty string for an index past the end.
    pub fn token(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", String::as_str)
    }

    pub fn text(&self, range: Tokens) -> String {
        let tokens = self.tokens.get(range).into_iter().flatten();
        tokens.flat_map(|it| [it.as_str(), if it.starts_with('#') { "\n" } else { " " }]).collect()
    }

    /// The index after this token, or after its closing bracket if it opens one.
    pub fn after(&self, at: usize) -> usize {
        self.closers.get(at).map_or(at, |closer| closer + 1)
    }

    /// The tokens between the bracket at `at` and the one that closes it.
    pub fn inside(&self, at: usize) -> Tokens {
        at + 1..self.after(at).saturating_sub(1).max(at + 1)
    }

    /// The indices in `range` that are not inside a pair of brackets within it.
    pub fn top_level(&self, range: Tokens) -> impl Iterator<Item = usize> + '_ {
        let positions = std::iter::successors(Some(range.start), |&at| Some(self.after(at)));
        positions.take_while(move |&at| at < range.end.min(self.tokens.len()))
    }

    /// Splits `range` at each separator that is not inside brackets.
    pub fn split(&self, range: Tokens, separator: &str) -> Vec<Tokens> {
        let ends = self.top_level(range.clone()).filter(|&at| self.token(at) == separator);
        let mut start = range.start;
        ends.chain([range.end]).map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
    }

    /// Finds each use of a variable or function with this name. A member with the same name is no
    /// use.
    pub fn uses(&self, name: &str, range: Tokens) -> Vec<usize> {
        range
            .filter(|&at| self.token(at) == name && (at == 0 || self.token(at - 1) != "."))
            .collect()
    }

    fn block(&mut self, range: Tokens, depth: usize) -> usize {
        let (index, mut at) = (self.blocks.len(), range.start);
        self.blocks.push(Vec::new());
        while at < range.end {
            let end = self.statement(at..range.end, depth);
            self.blocks[index].push(std::mem::replace(&mut at, end)..end);
        }
        index
    }

    /// Records the first statement in `range`, and returns the index after it.
    fn statement(&mut self, range: Tokens, depth: usize) -> usize {
        let (at, limit) = (range.start, range.end);
        if at >= limit {
            return limit;
        }
        let first = if depth < MAX_NESTING { self.token(at) } else { "" };
        let mut body = |from: usize| from.min(limit)..self.statement(from..limit, depth + 1);
        let (end, parts) = match first {
            "do" => {
                let body = body(at + 1);
                self.expressions.push(self.inside(body.end + 1));
                ((self.after(body.end + 1) + 1).min(limit), vec![body])
            }
            "if" | "for" | "while" | "switch" => return self.statement_with_head(range, depth),
            "{" if self.after(at) > at + 1 => {
                self.block(self.inside(at), depth + 1);
                (self.after(at), vec![self.inside(at)])
            }
            _ if self.token(at).starts_with('#') => return at + 1,
            _ => return self.simple(range, depth),
        };
        self.compounds.push((at..end, parts));
        end
    }

    /// Records an `if`, `for`, `while` or `switch` statement, and returns the index after it.
    fn statement_with_head(&mut self, Range { start, end: limit }: Tokens, depth: usize) -> usize {
        let (head, from) = (self.inside(start + 1), self.after(start + 1).min(limit));
        let mut end = self.statement(from..limit, depth + 1);
        let mut parts = Vec::from_iter(std::iter::once(from..end));
        if self.token(start) == "if" && self.token(end) == "else" && end < limit {
            let otherwise = end + 1..self.statement(end + 1..limit, depth + 1);
            parts.extend([otherwise.clone(), start..end]);
            end = otherwise.end;
        }
        for clause in self.split(head, ";") {
            let value = self.top_level(clause.clone()).find(|&at| self.token(at) == "=");
            self.expressions.push(value.map_or(clause.start, |at| at + 1)..clause.end);
        }
        self.compounds.push((start..end, parts));
        end
    }

    fn simple(&mut self, range: Tokens, depth: usize) -> usize {
        let (start, mut end, mut previous) = (range.start, range.end, range.start);
        let mut at = start;
        while at < range.end {
            if self.token(at) == ";" {
                end = at + 1;
                break;
            }
            if self.token(at) == "{" && self.after(at) > at + 1 && depth < MAX_NESTING {
                let block = self.block(self.inside(at), depth + 1);
                if self.token(previous) == "(" && previous > start {
                    let (statement, name) = (start..self.after(at), previous - 1);
                    let mut parameters = self.split(self.inside(previous), ",");
                    parameters.retain(|parameter| parameter.len() > 1);
                    self.functions.push(Function { statement, name, parameters, block });
                    return self.after(at);
                }
            }
            (previous, at) = (at, self.after(at));
        }
        self.record_statement(start..end, range.end, depth == 0);
        end
    }

    /// Records a statement without a body as an expression, an assignment or a declaration.
    fn record_statement(&mut self, statement: Tokens, block_end: usize, is_global: bool) {
        let (start, last) = (statement.start, statement.end - 1);
        let words = statement.clone().take_while(|&at| is_name(self.token(at))).count();
        let operator = self
            .top_level(start..last)
            .find(|&at| classify(self.token(at)) == TokenClass::Assignment);
        if words < 2 {
            let value =
                operator.map_or(start + usize::from(self.token(start) == "return"), |it| it + 1);
            self.expressions.push(value..last);
            self.assignments.extend(operator.map(|operator| Assignment { statement, operator }));
        } else if self.token(start) != "precision" && self.token(start + words) != "(" {
            let (name, declarators) = (start + words - 1, self.split(start..last, ","));
            for declarator in &declarators {
                let value = self.top_level(declarator.clone()).find(|&at| self.token(at) == "=");
                self.expressions.extend(value.map(|at| at + 1..declarator.end));
            }
            self.declarations.push(Declaration {
                name,
                initializer: operator.map(|at| at + 1..last),
                is_simple: declarators.len() == 1 && matches!(self.token(name + 1), "=" | ";"),
                is_global,
                scope: statement.end..block_end,
                statement,
            });
        }
    }
}
