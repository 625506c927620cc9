//! A recursive-descent parser, which resumes at the next statement after an error.

mod declarations;
mod expressions;
mod numbers;
mod statements;

use std::collections::BTreeMap;

use base::source::{Span, limits};
use cranelift_entity::PrimaryMap;

pub use self::numbers::integer_value;
use super::ast::{Ast, Identifier, Node, NodeId};
use super::language::{Language, Since};
use super::lexer::{Kind, Token};
use super::names::{Name, Names};
use super::report::{Checked, Report, Reported};
use super::words::{self, Keyword, Word};

/// Parses a unit. `tokens` must end with [`Kind::End`].
pub fn parse(
    tokens: &[Token],
    unroll_factors: &BTreeMap<Span, u32>,
    names: &Names,
    language: &Language,
    report: &mut Report,
) -> Ast {
    let mut words = PrimaryMap::with_capacity(names.iter().len());
    for (_, spelling) in names.iter() {
        words.push(words::classify(spelling, language));
    }
    let nodes = PrimaryMap::with_capacity(tokens.len() / 2);
    let mut parser = Parser {
        tokens,
        unroll_factors,
        position: 0,
        names,
        words,
        language,
        report,
        nodes,
        depth: 0,
        deepest: 0,
    };
    let mut items = Vec::new();
    while parser.peek() != Kind::End {
        let start = parser.position;
        match parser.declaration() {
            Ok(item) => items.push(item),
            Err(_) => {
                parser.recover(start, 0);
                parser.eat(Kind::CloseBrace);
            }
        }
    }
    Ast { nodes: parser.nodes, items }
}

struct Parser<'a, 'd> {
    tokens: &'a [Token],
    /// The factor of each `#pragma unroll`, by its loop's keyword.
    unroll_factors: &'a BTreeMap<Span, u32>,
    position: usize,
    names: &'a Names<'a>,
    words: PrimaryMap<Name, Word>,
    language: &'a Language,
    report: &'a mut Report<'d>,
    nodes: PrimaryMap<NodeId, Node>,
    depth: usize,
    /// The greatest depth of nesting within the operand being read. A postfix operator encloses
    /// that whole operand, so it adds one to this depth.
    deepest: usize,
}

impl Parser<'_, '_> {
    fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Kind {
        self.tokens[self.position].kind
    }

    fn word(&self) -> Option<&Word> {
        let token = &self.tokens[self.position];
        (token.kind == Kind::Word).then(|| &self.words[token.name])
    }

    fn is_identifier(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        token.kind == Kind::Word && matches!(self.words[token.name], Word::Identifier)
    }

    fn span(&self) -> Span {
        self.ahead(0).span()
    }

    fn previous(&self) -> Token {
        self.tokens[self.position.saturating_sub(1)]
    }

    /// The span from `start` to the last token read.
    fn span_from(&self, start: Span) -> Span {
        start.to(self.previous().span())
    }

    fn advance(&mut self) -> Token {
        let token = self.tokens[self.position];
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek() == kind;
        // Rust 1.95 and 1.96 miscompile `+= usize::from(found)` here, so this stays an `if`.
        if found {
            self.position += 1;
        }
        found
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = matches!(self.word(), Some(Word::Keyword(word)) if *word == keyword);
        if found {
            self.position += 1;
        }
        found
    }

    fn expect(&mut self, kind: Kind) -> Checked<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    /// Reports a missing token. The error points at the token that it should follow, which may be
    /// on an earlier line.
    #[cold]
    fn missing(&mut self, kind: Kind) -> Reported {
        self.misused_word().unwrap_or_else(|| {
            let (wanted, previous) = (kind.spelling(), self.previous());
            let message = format!("expected `{wanted}`, found {}", self.found());
            let help = format!("add `{wanted}` after `{}`", previous.spelling(self.names));
            self.report.error(previous.span(), message, help)
        })
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str, help: &str) -> Reported {
        self.misused_word().unwrap_or_else(|| {
            let message = format!("expected {wanted}, found {}", self.found());
            self.report.error(self.span(), message, help)
        })
    }

    fn found(&self) -> String {
        match self.peek() {
            Kind::End => "the end of the shader".into(),
            _ => format!("`{}`", self.ahead(0).spelling(self.names)),
        }
    }

    /// Reports a syntax error's likely cause: a nearby word that this version lacks or reserves.
    fn misused_word(&mut self) -> Option<Reported> {
        let version = self.language.version;
        let before = self.tokens[..self.position].iter().rev().take(2).copied();
        for token in std::iter::once(self.ahead(0)).chain(before) {
            let spelling = &self.names[token.name];
            let (message, help) = match (&self.words[token.name], words::keyword_since(spelling)) {
                (Word::Unsupported(feature), _) => {
                    return Some(self.report.unsupported(token.span(), spelling, feature));
                }
                (Word::Reserved, Some(Since::ALWAYS)) => {
                    (format!("{version} has no `{spelling}`"), "write `in` or `out`".into())
                }
                (Word::Reserved | Word::Identifier, Some(words::PRECISION)) => (
                    format!("{version} has no `{spelling}`"),
                    "for a WebGL or OpenGL ES shader, start with `#version 100`".into(),
                ),
                (Word::Reserved | Word::Identifier, Some(since)) => {
                    (format!("{version} has no `{spelling}`"), self.language.how_to_get(since))
                }
                (Word::Reserved, None) => (
                    format!("`{spelling}` is a reserved word in {version}"),
                    "remove it, or choose another name".into(),
                ),
                _ => continue,
            };
            return Some(self.report.error(token.span(), message, help));
        }
        None
    }

    fn identifier(&mut self) -> Checked<Identifier> {
        if self.is_identifier(0) {
            return Ok(self.any_word());
        }
        Err(self.unexpected("a name", "a name starts with a letter or `_`, and is not a keyword"))
    }

    fn any_word(&mut self) -> Identifier {
        Identifier { span: self.span(), name: self.advance().name }
    }

    /// Counts one level of nesting. The caller restores `depth` when the level ends.
    fn descend(&mut self) -> Checked<()> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.deepest > limits::NESTING {
            let message = format!("this nests past the limit of {} levels", limits::NESTING);
            let reported =
                self.report.error(self.span(), message, "split it up with variables or functions");
            self.position = self.tokens.len() - 1;
            return Err(reported);
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.descend()?;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Skips the rest of the statement that began at token `start`, stopping before a `}` that
    /// closes something outside it.
    fn recover(&mut self, start: usize, depth: usize) {
        self.depth = depth;
        if self.report.is_full() {
            self.position = self.tokens.len() - 1;
        }
        let read = &self.tokens[start..self.position];
        let count = |kind| read.iter().filter(|token| token.kind == kind).count();
        let mut open = count(Kind::OpenBrace).saturating_sub(count(Kind::CloseBrace));
        // The semicolons in a loop's header do not end the statement.
        let is_for = self.words[self.tokens[start].name] == Word::Keyword(Keyword::For);
        let mut separators = if is_for { 2usize.saturating_sub(count(Kind::Semicolon)) } else { 0 };
        while self.peek() != Kind::End && (open > 0 || self.peek() != Kind::CloseBrace) {
            let ended = match self.advance().kind {
                Kind::OpenBrace => {
                    open += 1;
                    false
                }
                Kind::CloseBrace => {
                    open -= 1;
                    open == 0 && self.ahead(1).kind != Kind::Semicolon
                }
                Kind::Semicolon if separators > 0 => {
                    separators -= 1;
                    false
                }
                kind => kind == Kind::Semicolon && open == 0,
            };
            if ended && !self.eat_keyword(Keyword::Else) {
                return;
            }
        }
    }
}
