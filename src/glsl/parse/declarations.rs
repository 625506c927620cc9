//! Declarations: qualifiers, types, variables, blocks and functions.

use smallvec::SmallVec;

use super::Parser;
use crate::ast::*;
use crate::lexer::Kind;
use crate::report::Checked;
use crate::words::{Keyword, Word};

impl Parser<'_, '_> {
    pub(super) fn at_declaration(&self) -> bool {
        match self.word() {
            Some(
                Word::Qualifier(_)
                | Word::Keyword(Keyword::Layout | Keyword::Precision | Keyword::Struct),
            ) => true,
            Some(Word::Type(_)) => self.ahead(self.after_brackets(1)).kind != Kind::OpenParen,
            Some(Word::Identifier) => self.is_identifier(self.after_brackets(1)),
            _ => false,
        }
    }

    pub(super) fn declaration(&mut self) -> Checked<Statement> {
        let start = self.span();
        let kind = self.declaration_kind()?;
        let span = match &kind {
            StatementKind::Function(function) => function.name.span,
            _ => self.span_from(start),
        };
        if !matches!(&kind, StatementKind::Function(function) if function.body.is_some()) {
            self.expect(Kind::Semicolon)?;
        }
        Ok(Statement { kind, span })
    }

    fn declaration_kind(&mut self) -> Checked<StatementKind> {
        if self.peek() == Kind::Semicolon {
            return Ok(StatementKind::Empty);
        }
        if self.eat_keyword(Keyword::Precision) {
            let qualifiers = self.qualifiers()?;
            return Ok(StatementKind::DefaultPrecision(Box::new(self.full_type(qualifiers)?)));
        }
        let qualifiers = self.qualifiers()?;
        if !qualifiers.list.is_empty() {
            let requalifies = |&(qualifier, _): &_| {
                matches!(qualifier, Qualifier::Invariant | Qualifier::Precise)
            };
            match (self.peek(), self.ahead(1).kind) {
                (Kind::Semicolon, _) => {
                    return Ok(StatementKind::DefaultLayout(Box::new(qualifiers)));
                }
                (_, Kind::OpenBrace) if self.is_identifier(0) => {
                    return self.interface_block(qualifiers);
                }
                (_, Kind::Comma | Kind::Semicolon) if qualifiers.list.iter().all(requalifies) => {
                    let mut names = vec![self.identifier()?];
                    while self.eat(Kind::Comma) {
                        names.push(self.identifier()?);
                    }
                    return Ok(StatementKind::Requalify(Box::new(qualifiers), names));
                }
                _ => {}
            }
        }
        let ty = self.full_type(qualifiers)?;
        if self.ahead(1).kind == Kind::OpenParen {
            return self.function(ty);
        }
        Ok(StatementKind::Declaration(Box::new(self.variables(ty)?)))
    }

    pub(super) fn qualifiers(&mut self) -> Checked<Qualifiers> {
        let mut qualifiers = Qualifiers::default();
        loop {
            let span = self.span();
            if let Some(&Word::Qualifier(qualifier)) = self.word() {
                self.advance();
                qualifiers.list.push((qualifier, span));
            } else if self.eat_keyword(Keyword::Layout) {
                self.layout(&mut qualifiers.layout)?;
                qualifiers.list.push((Qualifier::Layout, self.span_from(span)));
            } else {
                return Ok(qualifiers);
            }
        }
    }

    fn layout(&mut self, items: &mut Vec<LayoutItem>) -> Checked<()> {
        self.expect(Kind::OpenParen)?;
        loop {
            if self.peek() != Kind::Word {
                return Err(
                    self.unexpected("a layout qualifier", "write one such as `location = 0`")
                );
            }
            let name = self.any_word();
            let value = self.eat(Kind::Assign).then(|| self.assignment()).transpose()?;
            items.push(LayoutItem { name, value });
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::CloseParen);
            }
        }
    }

    pub(super) fn full_type(&mut self, qualifiers: Qualifiers) -> Checked<FullType> {
        let start = self.span();
        let (name, dimensions) = (self.type_name()?, self.dimensions()?);
        Ok(FullType { qualifiers, name, dimensions, span: self.span_from(start) })
    }

    pub(super) fn type_name(&mut self) -> Checked<TypeName> {
        if self.eat_keyword(Keyword::Struct) {
            let name = (self.peek() != Kind::OpenBrace).then(|| self.identifier()).transpose()?;
            let members = self.nested(Self::members)?;
            return Ok(TypeName::Struct(Box::new(StructDefinition { name, members })));
        }
        match self.word().cloned() {
            Some(Word::Identifier) => Ok(TypeName::Named(self.any_word())),
            Some(Word::Type(ty)) => {
                self.advance();
                Ok(TypeName::BuiltIn(ty))
            }
            _ => {
                let help = "a declaration starts with a type such as `vec4`; statements go inside functions";
                Err(self.unexpected("a type", help))
            }
        }
    }

    pub(super) fn dimensions(&mut self) -> Checked<Dimensions> {
        let (mut dimensions, depth) = (Dimensions::new(), self.depth);
        while self.eat(Kind::OpenBracket) {
            self.descend()?;
            let size = (self.peek() != Kind::CloseBracket).then(|| self.assignment());
            dimensions.push(size.transpose()?);
            self.expect(Kind::CloseBracket)?;
        }
        self.depth = depth;
        Ok(dimensions)
    }

    pub(super) fn declarator(&mut self) -> Checked<Declarator> {
        let (name, dimensions) = (self.identifier()?, self.dimensions()?);
        let initializer = self.eat(Kind::Assign).then(|| self.initializer()).transpose()?;
        Ok(Declarator { name, dimensions, initializer })
    }

    fn plain_declarator(&mut self) -> Checked<Declarator> {
        let declarator = self.declarator()?;
        if let Some(initializer) = declarator.initializer {
            let span = self.nodes[initializer].span;
            self.report.error(span, "members and parameters cannot have initialisers", "remove it");
        }
        Ok(declarator)
    }

    fn variables(&mut self, ty: FullType) -> Checked<Declaration> {
        let mut declarators = SmallVec::new();
        if self.peek() != Kind::Semicolon {
            if matches!(ty.name, TypeName::Struct(_)) && self.at_declaration() {
                return Err(self.missing(Kind::Semicolon));
            }
            // The grammar lets the first declarator be empty, as in `float, a;`.
            if self.peek() != Kind::Comma {
                declarators.push(self.declarator()?);
            }
            while self.eat(Kind::Comma) {
                declarators.push(self.declarator()?);
            }
        }
        Ok(Declaration { ty, declarators })
    }

    fn members(&mut self) -> Checked<Vec<Declaration>> {
        self.expect(Kind::OpenBrace)?;
        let mut members = Vec::new();
        loop {
            let qualifiers = self.qualifiers()?;
            let ty = self.full_type(qualifiers)?;
            let mut declarators = SmallVec::from_buf([self.plain_declarator()?]);
            while self.eat(Kind::Comma) {
                declarators.push(self.plain_declarator()?);
            }
            self.expect(Kind::Semicolon)?;
            members.push(Declaration { ty, declarators });
            if self.eat(Kind::CloseBrace) {
                return Ok(members);
            }
        }
    }

    fn interface_block(&mut self, qualifiers: Qualifiers) -> Checked<StatementKind> {
        let (name, members) = (self.identifier()?, self.members()?);
        let instance = self.is_identifier(0).then(|| self.plain_declarator()).transpose()?;
        Ok(StatementKind::Block(Box::new(InterfaceBlock { qualifiers, name, members, instance })))
    }

    fn function(&mut self, result: FullType) -> Checked<StatementKind> {
        let name = self.identifier()?;
        self.expect(Kind::OpenParen)?;
        let mut parameters = Vec::new();
        let mut more = !self.eat_empty_list();
        while more {
            let qualifiers = self.qualifiers()?;
            let ty = self.full_type(qualifiers)?;
            let declarator =
                (self.peek() == Kind::Word).then(|| self.plain_declarator()).transpose()?;
            parameters.push(Declaration { ty, declarators: declarator.into_iter().collect() });
            more = self.eat(Kind::Comma);
            if !more {
                self.expect(Kind::CloseParen)?;
            }
        }
        let body =
            (self.peek() == Kind::OpenBrace).then(|| self.nested(Self::compound)).transpose()?;
        Ok(StatementKind::Function(Box::new(Function { result, name, parameters, body })))
    }
}
