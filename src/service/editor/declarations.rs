//! Finds the names that a shader declares. It makes one sweep over the tokens and does not parse,
//! because text that is being typed rarely compiles.

use std::collections::BTreeSet;

use glsl::syntax::Token;
use protocol::editor::{CompletionKind, Signature};

use super::{Prefix, parameter_list, spell};

/// A macro's text is cut to this many characters.
const MAX_DETAIL: usize = 60;

pub struct Declaration {
    pub name: String,
    pub kind: CompletionKind,
    /// A variable's type, a function's parameters or a macro's text.
    pub detail: String,
    /// Only a function, or a macro with parameters, has one.
    pub signature: Option<Signature>,
}

impl Declaration {
    fn new(name: &Token, kind: CompletionKind, detail: &str) -> Self {
        Self { name: name.spelling.clone(), kind, detail: detail.to_owned(), signature: None }
    }

    /// `rest` starts after the opening parenthesis. It gives `None` if that is never closed.
    fn function(name: &Token, head: String, rest: &[Token]) -> Option<Self> {
        let ends_list = |token: &Token| matches!(token.spelling.as_str(), ")" | "(" | ";" | "{");
        let end = rest.iter().position(ends_list).filter(|&end| rest[end].spelling == ")")?;
        let parameters = rest[..end].split(|token| token.spelling == ",").map(spell);
        let signature =
            Signature { head, parameters: parameters.filter(|it| !it.is_empty()).collect() };
        let function = Self::new(name, CompletionKind::Function, &parameter_list(&signature));
        Some(Self { signature: Some(signature), ..function })
    }
}

/// Everything that can be named at the end of the text, with the innermost last.
pub fn declarations(prefix: &Prefix) -> Vec<Declaration> {
    let mut scanner = Scanner::default();
    scanner.globals.extend(prefix.directives.iter().filter_map(|line| macro_definition(line)));
    for index in 0..prefix.code.len() {
        scanner.scan(prefix, index);
    }
    let Scanner { globals, scopes, parameters, .. } = scanner;
    let locals = scopes.into_iter().flat_map(|scope| scope.names);
    globals.into_iter().chain(locals).chain(parameters).collect()
}

fn macro_definition(line: &[Token]) -> Option<Declaration> {
    match line {
        [_, directive, ..] if directive.spelling != "define" => None,
        [_, _, name, open, rest @ ..] if open.spelling == "(" && !open.after_space => {
            Declaration::function(name, name.spelling.clone(), rest)
        }
        [_, _, name, body @ ..] => {
            let detail: String = spell(body).chars().take(MAX_DETAIL).collect();
            Some(Declaration::new(name, CompletionKind::Constant, &detail))
        }
        _ => None,
    }
}

#[derive(Default)]
struct Scanner<'a> {
    /// The members of every struct are kept here too, since they outlive its braces.
    globals: Vec<Declaration>,
    /// The braces that are open.
    scopes: Vec<Scope>,
    structs: BTreeSet<&'a str>,
    /// Parameters and loop variables. They belong to the body that follows their parentheses.
    parameters: Vec<Declaration>,
    /// How many parentheses and brackets are open.
    depth: u32,
    /// The type of the present declaration, which also applies to a name after a comma.
    list_type: Option<&'a str>,
    /// Whether the next brace opens the body of a struct.
    opens_struct: bool,
}

struct Scope {
    names: Vec<Declaration>,
    is_struct: bool,
}

impl<'a> Scanner<'a> {
    fn scan(&mut self, prefix: &'a Prefix, index: usize) {
        match prefix.code[index].spelling.as_str() {
            "struct" => self.opens_struct = true,
            "(" | "[" => self.depth += 1,
            ")" | "]" => self.depth = self.depth.saturating_sub(1),
            "{" => {
                let names = std::mem::take(&mut self.parameters);
                self.scopes.push(Scope { names, is_struct: self.opens_struct });
                self.end_statement();
            }
            "}" => {
                self.scopes.pop();
                self.end_statement();
            }
            ";" if self.depth == 0 => self.end_statement(),
            word if word.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_') => {
                self.scan_word(prefix, index);
            }
            _ => {}
        }
    }

    fn end_statement(&mut self) {
        self.parameters.clear();
        (self.depth, self.list_type, self.opens_struct) = (0, None, false);
    }

    /// A word is being declared if it follows `struct`, a type, or a comma in a list of variables.
    fn scan_word(&mut self, prefix: &'a Prefix, index: usize) {
        let (before, [name, after @ ..]) = prefix.code.split_at(index) else { return };
        let is_type = |word: &str| prefix.vocabulary.is_type(word) || self.structs.contains(word);
        let is_being_typed = name.bytes.end == prefix.text.len();
        if is_being_typed || is_type(&name.spelling) {
            return;
        }
        let ty = match (before.last().map(|token| token.spelling.as_str()), self.list_type) {
            (Some("struct"), _) => {
                self.structs.insert(&name.spelling);
                return self.declare(Declaration::new(name, CompletionKind::Type, "struct"));
            }
            (Some(","), Some(ty)) if self.depth == 0 => ty,
            (Some(ty), _) if is_type(ty) => ty,
            _ => return,
        };
        let variable = Declaration::new(name, CompletionKind::Variable, ty);
        match after {
            _ if self.depth > 0 => self.parameters.push(variable),
            [open, rest @ ..] if open.spelling == "(" => {
                let head = format!("{ty} {}", name.spelling);
                self.globals.extend(Declaration::function(name, head, rest));
            }
            _ => {
                self.list_type = Some(ty);
                self.declare(variable);
            }
        }
    }

    fn declare(&mut self, declaration: Declaration) {
        match self.scopes.last_mut() {
            Some(scope) if scope.is_struct => {
                self.globals.push(Declaration { kind: CompletionKind::Property, ..declaration });
            }
            Some(scope) => scope.names.push(declaration),
            None => self.globals.push(declaration),
        }
    }
}
