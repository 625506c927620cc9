//! Expressions, by precedence climbing. A chain of operators is read in a loop.

use base::machine::{Scalar, TRUE};
use base::source::Span;

use super::Parser;
use crate::ast::{BinaryOp, Node, NodeId, NodeKind, NodeList, UnaryOp};
use crate::lexer::Kind;
use crate::report::Checked;
use crate::words::{Keyword, Word};

fn increment_op(kind: Kind) -> BinaryOp {
    if kind == Kind::Increment { BinaryOp::Add } else { BinaryOp::Subtract }
}

impl Parser<'_, '_> {
    fn node(&mut self, kind: NodeKind, start: Span) -> NodeId {
        self.nodes.push(Node { kind, span: self.span_from(start) })
    }

    pub(super) fn expression(&mut self) -> Checked<NodeId> {
        let start = self.span();
        let mut left = self.assignment()?;
        while self.eat(Kind::Comma) {
            let right = self.assignment()?;
            left = self.node(NodeKind::Binary(BinaryOp::Comma, left, right), start);
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Checked<NodeId> {
        self.descend()?;
        let start = self.span();
        let mut left = self.binary(0)?;
        let op = BinaryOp::from_assignment(self.peek());
        if self.eat(Kind::Question) {
            let first = self.expression()?;
            self.expect(Kind::Colon)?;
            let second = self.assignment()?;
            left = self.node(NodeKind::Conditional(left, first, second), start);
        } else if op.is_some() || self.peek() == Kind::Assign {
            self.advance();
            let value = self.assignment()?;
            left = self.node(NodeKind::Assign(op, left, value), start);
        }
        self.depth -= 1;
        Ok(left)
    }

    pub(super) fn initializer(&mut self) -> Checked<NodeId> {
        let start = self.span();
        if !self.eat(Kind::OpenBrace) {
            return self.assignment();
        }
        let mut items = NodeList::new();
        loop {
            items.push(self.nested(Self::initializer)?);
            if !self.eat(Kind::Comma) || self.peek() == Kind::CloseBrace {
                self.expect(Kind::CloseBrace)?;
                return Ok(self.node(NodeKind::List(items), start));
            }
        }
    }

    fn binary(&mut self, above: u8) -> Checked<NodeId> {
        let start = self.span();
        let mut left = self.unary()?;
        while let Some(op) = BinaryOp::from_token(self.peek())
            && op.precedence() > above
        {
            self.advance();
            self.descend()?;
            let right = self.binary(op.precedence())?;
            self.depth -= 1;
            left = self.node(NodeKind::Binary(op, left, right), start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Checked<NodeId> {
        let (start, token) = (self.span(), self.peek());
        let op = match token {
            Kind::Plus => Some(UnaryOp::Plus),
            Kind::Minus => Some(UnaryOp::Negate),
            Kind::Not => Some(UnaryOp::Not),
            Kind::Tilde => Some(UnaryOp::BitNot),
            Kind::Increment | Kind::Decrement => None,
            _ => {
                let outside = std::mem::replace(&mut self.deepest, self.depth);
                let operand = self.primary()?;
                let operand = self.postfix(operand, start);
                self.deepest = self.deepest.max(outside);
                return operand;
            }
        };
        self.advance();
        let operand = self.nested(Self::unary)?;
        let kind = match op {
            Some(op) => NodeKind::Unary(op, operand),
            None => {
                NodeKind::Increment { op: increment_op(token), target: operand, postfix: false }
            }
        };
        Ok(self.node(kind, start))
    }

    fn postfix(&mut self, mut operand: NodeId, start: Span) -> Checked<NodeId> {
        while matches!(
            self.peek(),
            Kind::OpenBracket | Kind::Dot | Kind::Increment | Kind::Decrement
        ) {
            self.deepest += 1;
            self.descend()?;
            let kind = match self.advance().kind {
                Kind::OpenBracket => {
                    let index = self.expression()?;
                    self.expect(Kind::CloseBracket)?;
                    NodeKind::Index(operand, index)
                }
                Kind::Dot => self.selection(operand)?,
                token => {
                    NodeKind::Increment { op: increment_op(token), target: operand, postfix: true }
                }
            };
            self.depth -= 1;
            operand = self.node(kind, start);
        }
        Ok(operand)
    }

    fn selection(&mut self, operand: NodeId) -> Checked<NodeKind> {
        let field = self.identifier()?;
        if self.peek() != Kind::OpenParen {
            return Ok(NodeKind::Field(operand, field));
        }
        if &self.names[field.name] != "length" || !self.arguments()?.is_empty() {
            let help = "call other functions as `f(value)`";
            return Err(self.report.error(
                field.span,
                "the only method is `length()`, without arguments",
                help,
            ));
        }
        Ok(NodeKind::Length(operand))
    }

    fn primary(&mut self) -> Checked<NodeId> {
        let start = self.span();
        if self.eat(Kind::OpenParen) {
            let inner = self.expression()?;
            self.expect(Kind::CloseParen)?;
            return Ok(inner);
        }
        let kind = match self.word() {
            None if self.peek() == Kind::Number => self.number()?,
            Some(&Word::Keyword(keyword @ (Keyword::True | Keyword::False))) => {
                self.advance();
                NodeKind::Literal(Scalar::Bool, if keyword == Keyword::True { TRUE } else { 0 })
            }
            Some(Word::Identifier) if self.ahead(1).kind == Kind::OpenParen => {
                NodeKind::Call(self.any_word(), self.arguments()?)
            }
            Some(Word::Identifier)
                if self.ahead(self.after_brackets(1)).kind != Kind::OpenParen =>
            {
                NodeKind::Name(self.advance().name)
            }
            Some(Word::Identifier | Word::Type(_)) => {
                NodeKind::Construct(self.type_name()?, self.dimensions()?, self.arguments()?)
            }
            _ => {
                return Err(
                    self.unexpected("an expression", "write a value, a variable or a call here")
                );
            }
        };
        Ok(self.node(kind, start))
    }

    /// Skips any `[...]` groups that start `distance` tokens ahead, and returns the distance to the
    /// token after them.
    pub(super) fn after_brackets(&self, mut distance: usize) -> usize {
        let mut open = 0;
        loop {
            match self.ahead(distance).kind {
                Kind::OpenBracket => open += 1,
                Kind::CloseBracket if open > 0 => open -= 1,
                kind if open == 0 || matches!(kind, Kind::End | Kind::Semicolon) => {
                    return distance;
                }
                _ => {}
            }
            distance += 1;
        }
    }

    fn arguments(&mut self) -> Checked<NodeList> {
        self.expect(Kind::OpenParen)?;
        let mut arguments = NodeList::new();
        if self.eat_empty_list() {
            return Ok(arguments);
        }
        loop {
            arguments.push(self.assignment()?);
            if !self.eat(Kind::Comma) {
                self.expect(Kind::CloseParen)?;
                return Ok(arguments);
            }
        }
    }

    /// Reads `)` or `void)`.
    pub(super) fn eat_empty_list(&mut self) -> bool {
        if self.ahead(1).kind == Kind::CloseParen && &self.names[self.ahead(0).name] == "void" {
            self.advance();
        }
        self.eat(Kind::CloseParen)
    }
}
