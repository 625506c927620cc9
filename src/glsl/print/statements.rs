//! Statements. Mesa's IR has `if` and `loop` only, so `switch` is written in terms of those.

use base::source::Span;
use view::TokenKind;

use super::{Breakable, Printer};
use crate::ir::{Case, ExprId, Statement, StatementKind, Storage};
use crate::types::Type;

impl<'a> Printer<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'a Statement) {
        let span = statement.span;
        match &statement.kind {
            &StatementKind::Declare(id, value) => {
                let variable = &self.module.variables[id];
                if variable.storage == Storage::Local {
                    self.declare(id);
                }
                if let Some(value) = value {
                    self.prepare(value);
                    let name = self.name(id);
                    self.assign_to(&name, &variable.ty, span, |this| this.expression(value));
                }
            }
            &StatementKind::Evaluate(expr) => self.evaluate(expr),
            StatementKind::If { arms, otherwise } => self.if_chain(arms, otherwise),
            StatementKind::Loop { body, step, .. } => {
                self.repeat(Breakable::Loop { step }, span, |this| {
                    this.statements(body);
                    this.statements(step);
                })
            }
            StatementKind::Switch { selector, cases, .. } => self.switch(*selector, cases, span),
            StatementKind::Break => self.jump("break", span),
            StatementKind::Continue => self.continue_loop(span),
            &StatementKind::Return(value) => {
                if let Some(value) = value {
                    self.prepare(value);
                }
                self.line(span, |this| {
                    this.open("return");
                    if let Some(value) = value {
                        this.expression(value);
                    }
                    this.plain(")");
                });
            }
            StatementKind::Discard => self.line(span, |this| {
                this.open("discard");
                this.plain(")");
            }),
        }
    }

    fn jump(&mut self, keyword: &str, span: Span) {
        self.line(span, |this| _ = this.out.token(TokenKind::Keyword, keyword));
    }

    pub(super) fn open_if(&mut self, span: Span, condition: impl FnOnce(&mut Self)) {
        self.line(span, |this| {
            this.open("if");
            condition(this);
            this.plain("(");
        });
        self.depth += 1;
    }

    pub(super) fn open_else(&mut self) {
        self.depth -= 1;
        self.line(None, |this| this.plain(")"));
        self.line(None, |this| this.plain("("));
        self.depth += 1;
    }

    /// Ends a second arm or a loop.
    pub(super) fn close(&mut self) {
        self.depth -= 1;
        self.line(None, |this| this.plain("))"));
    }

    fn close_without_else(&mut self) {
        self.depth -= 1;
        self.line(None, |this| this.plain(")"));
        self.line(None, |this| this.plain("())"));
    }

    fn if_chain(&mut self, arms: &'a [(ExprId, Vec<Statement>)], otherwise: &'a [Statement]) {
        let mut open = 0;
        for (position, (condition, body)) in arms.iter().enumerate() {
            self.prepare(*condition);
            self.open_if(self.module.expressions[*condition].span, |this| {
                this.expression(*condition)
            });
            self.statements(body);
            if position + 1 == arms.len() && otherwise.is_empty() {
                self.close_without_else();
            } else {
                self.open_else();
                open += 1;
            }
        }
        self.statements(otherwise);
        (0..open).for_each(|_| self.close());
    }

    fn repeat(&mut self, kind: Breakable<'a>, span: Span, body: impl FnOnce(&mut Self)) {
        self.line(span, |this| {
            this.open("loop");
            this.plain("(");
        });
        self.depth += 1;
        self.breakables.push(kind);
        body(self);
        self.breakables.pop();
        self.close();
    }

    fn continue_loop(&mut self, span: Span) {
        match self.breakables.last().cloned() {
            Some(Breakable::Loop { step }) => {
                self.statements(step);
                self.jump("continue", span);
            }
            Some(Breakable::Switch { continued }) => {
                self.set_flag(&continued, true, span);
                self.jump("break", span);
            }
            None => {}
        }
    }

    fn set_flag(&mut self, flag: &str, value: bool, span: Span) {
        self.assign_to(flag, &Type::BOOL, span, |this| this.constant(&Type::BOOL, &[value.into()]));
    }

    fn flag(&mut self, stem: &str, span: Span) -> String {
        let flag = self.temporary(stem, &Type::BOOL, span);
        self.set_flag(&flag, false, span);
        flag
    }

    fn switch(&mut self, selector: ExprId, cases: &'a [Case], span: Span) {
        let ty = &self.module.expressions[selector].ty;
        self.prepare(selector);
        let tested = self.temporary("switch_test_tmp", ty, span);
        self.assign_to(&tested, ty, span, |this| this.expression(selector));
        let in_loop = self.breakables.iter().any(|outer| matches!(outer, Breakable::Loop { .. }));
        let continued =
            if in_loop { self.flag("continue_inside_tmp", span) } else { String::new() };
        let entered = self.flag("switch_is_fallthru_tmp", span);
        self.repeat(Breakable::Switch { continued: continued.clone() }, span, |this| {
            for case in cases {
                this.assign_to(&entered, &Type::BOOL, case.span, |this| {
                    this.open_expression(&Type::BOOL, "||", None);
                    this.reference(&entered);
                    this.case_test(case, cases, &tested, ty);
                    this.plain(") ");
                });
                this.open_if(case.span, |this| this.reference(&entered));
                this.statements(&case.body);
                if !case.falls_through {
                    this.jump("break", case.span);
                }
                this.close_without_else();
            }
            this.jump("break", span);
        });
        if in_loop {
            self.open_if(span, |this| this.reference(&continued));
            self.continue_loop(span);
            self.close_without_else();
        }
    }

    /// Writes the test of a case: the selector equals one of its labels or, for the default, none
    /// of the other cases' labels.
    fn case_test(&mut self, case: &Case, cases: &[Case], tested: &str, ty: &Type) {
        let (combine, compare, listed): (_, _, Vec<&Case>) = match case.is_default() {
            true => ("&&", "!=", cases.iter().filter(|other| !other.is_default()).collect()),
            false => ("||", "==", vec![case]),
        };
        let labels: Vec<u32> =
            listed.iter().flat_map(|case| &case.labels).flatten().copied().collect();
        if labels.is_empty() {
            self.constant(&Type::BOOL, &[1]);
        }
        labels.iter().skip(1).for_each(|_| self.open_expression(&Type::BOOL, combine, None));
        for (position, &label) in labels.iter().enumerate() {
            self.open_expression(&Type::BOOL, compare, None);
            self.reference(tested);
            self.constant(ty, &[label]);
            self.plain(if position == 0 { ") " } else { ") ) " });
        }
    }
}
