//! Statements.

use smallvec::smallvec;

use super::Parser;
use crate::ast::{Declaration, Loop, NodeId, Statement, StatementKind};
use crate::lexer::Kind;
use crate::report::Checked;
use crate::words::{Keyword, Word};

impl Parser<'_, '_> {
    pub(super) fn compound(&mut self) -> Checked<Vec<Statement>> {
        let open = self.span();
        self.expect(Kind::OpenBrace)?;
        let mut statements = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            if self.peek() == Kind::End {
                return Err(self.report.error(
                    open,
                    "this `{` is never closed",
                    "add the missing `}`",
                ));
            }
            let (start, depth) = (self.position, self.depth);
            match self.statement() {
                Ok(statement) => statements.push(statement),
                Err(reported) => {
                    self.recover(start, depth);
                    if self.peek() == Kind::End {
                        return Err(reported);
                    }
                }
            }
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Checked<Statement> {
        self.descend()?;
        let mut span = self.span();
        let kind = match self.word() {
            None if self.peek() == Kind::OpenBrace => StatementKind::Compound(self.compound()?),
            Some(Word::Keyword(Keyword::If)) => self.if_chain()?,
            Some(&Word::Keyword(keyword @ (Keyword::For | Keyword::While | Keyword::Do))) => {
                self.advance();
                self.loop_statement(keyword)?
            }
            Some(Word::Keyword(Keyword::Switch)) => {
                self.advance();
                StatementKind::Switch(self.parenthesized()?, self.compound()?)
            }
            _ => {
                let statement = self.simple_statement()?;
                span = statement.span;
                statement.kind
            }
        };
        self.depth -= 1;
        Ok(Statement { kind, span })
    }

    fn simple_statement(&mut self) -> Checked<Statement> {
        use Keyword::*;
        let Some(&Word::Keyword(keyword @ (Case | Default | Break | Continue | Discard | Return))) =
            self.word()
        else {
            return self.declaration_or_expression();
        };
        let start = self.span();
        self.advance();
        let kind = match keyword {
            Case => StatementKind::Case(Some(self.expression()?)),
            Default => StatementKind::Case(None),
            Break => StatementKind::Break,
            Continue => StatementKind::Continue,
            Discard => StatementKind::Discard,
            _ => StatementKind::Return(self.expression_before(Kind::Semicolon)?),
        };
        let span = self.span_from(start);
        self.expect(if matches!(keyword, Case | Default) { Kind::Colon } else { Kind::Semicolon })?;
        Ok(Statement { kind, span })
    }

    fn declaration_or_expression(&mut self) -> Checked<Statement> {
        if self.peek() == Kind::Semicolon || self.at_declaration() {
            return self.declaration();
        }
        let statement = self.expression_statement()?;
        self.expect(Kind::Semicolon)?;
        Ok(statement)
    }

    fn expression_statement(&mut self) -> Checked<Statement> {
        let expression = self.expression()?;
        Ok(Statement {
            kind: StatementKind::Expression(expression),
            span: self.nodes[expression].span,
        })
    }

    fn expression_before(&mut self, end: Kind) -> Checked<Option<NodeId>> {
        (self.peek() != end).then(|| self.expression()).transpose()
    }

    fn parenthesized(&mut self) -> Checked<NodeId> {
        self.expect(Kind::OpenParen)?;
        let expression = self.expression()?;
        self.expect(Kind::CloseParen)?;
        Ok(expression)
    }

    fn if_chain(&mut self) -> Checked<StatementKind> {
        let mut arms = Vec::new();
        while self.eat_keyword(Keyword::If) {
            arms.push((self.parenthesized()?, self.statement()?));
            if !self.eat_keyword(Keyword::Else) {
                return Ok(StatementKind::If { arms, otherwise: None });
            }
        }
        Ok(StatementKind::If { arms, otherwise: Some(Box::new(self.statement()?)) })
    }

    fn loop_statement(&mut self, keyword: Keyword) -> Checked<StatementKind> {
        let unroll = self.unroll_factors.get(&self.previous().span()).copied();
        let (mut start, mut condition, mut step) = (None, None, None);
        if keyword != Keyword::Do {
            self.expect(Kind::OpenParen)?;
            if keyword == Keyword::For {
                start = Some(self.declaration_or_expression()?);
                condition =
                    (self.peek() != Kind::Semicolon).then(|| self.condition()).transpose()?;
                self.expect(Kind::Semicolon)?;
                step = self.expression_before(Kind::CloseParen)?;
            } else {
                condition = Some(self.condition()?);
            }
            self.expect(Kind::CloseParen)?;
        }
        let body = self.statement()?;
        let tests_last = keyword == Keyword::Do;
        if tests_last {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.unexpected("`while`", "end a `do` loop with `while (condition);`"));
            }
            self.expect(Kind::OpenParen)?;
            condition = Some(self.expression_statement()?);
            self.expect(Kind::CloseParen)?;
            self.expect(Kind::Semicolon)?;
        }
        Ok(StatementKind::Loop(Box::new(Loop { start, condition, step, body, tests_last, unroll })))
    }

    fn condition(&mut self) -> Checked<Statement> {
        if !self.at_declaration() {
            return self.expression_statement();
        }
        let start = self.span();
        let qualifiers = self.qualifiers()?;
        let (ty, declarator) = (self.full_type(qualifiers)?, self.declarator()?);
        if declarator.initializer.is_none() {
            return Err(self.missing(Kind::Assign));
        }
        let declaration = Box::new(Declaration { ty, declarators: smallvec![declarator] });
        Ok(Statement { kind: StatementKind::Declaration(declaration), span: self.span_from(start) })
    }
}
