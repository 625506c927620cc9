//! Statements and control flow.

use base::source::{Span, Stage};
use rustc_hash::FxHashSet;

use super::Checker;
use crate::ast::{self, NodeId, StatementKind as Written, UnaryOp};
use crate::builtins::Operation;
use crate::ir::{Case, ExprId, Statement, StatementKind};
use crate::language::{NEVER, since};
use crate::report::Checked;
use crate::types::Type;

impl Checker<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[ast::Statement], code: &mut Vec<Statement>) {
        for statement in statements {
            if !self.report.is_full() {
                _ = self.statement(statement, code);
            }
        }
    }

    fn statement(&mut self, statement: &ast::Statement, code: &mut Vec<Statement>) -> Checked<()> {
        let span = statement.span;
        let kind = match &statement.kind {
            Written::Empty => return Ok(()),
            Written::Declaration(declaration) => {
                return self.declaration(declaration, code).map(drop);
            }
            Written::DefaultPrecision(ty) => return self.default_precision(ty),
            Written::DefaultLayout(qualifiers) => return self.default_layout(qualifiers, span),
            Written::Requalify(qualifiers, names) => return self.requalify(qualifiers, names),
            Written::Block(block) => return self.interface_block(block),
            Written::Function(function) => return self.function(function),
            Written::Compound(statements) => {
                self.scoped(|this| this.statements(statements, code));
                return Ok(());
            }
            &Written::Expression(node) => StatementKind::Evaluate(self.value(node)?),
            Written::If { arms, otherwise } => {
                self.controlled(|this| this.if_chain(arms, otherwise.as_deref()))?
            }
            Written::Loop(written) => self.controlled(|this| this.loop_statement(written, code))?,
            Written::Switch(selector, body) => {
                self.controlled(|this| this.switch(*selector, body))?
            }
            Written::Case(_) => {
                return self.fail(
                    span,
                    "this label is not directly inside a `switch`",
                    "move it there",
                );
            }
            Written::Break => match &mut self.body.breaks {
                Some(breaks) => {
                    *breaks += 1;
                    StatementKind::Break
                }
                None => {
                    return self.fail(
                        span,
                        "`break` outside a loop or `switch`",
                        "use `return` to leave a function",
                    );
                }
            },
            Written::Continue if self.body.in_loop => StatementKind::Continue,
            Written::Continue => {
                return self.fail(
                    span,
                    "`continue` outside a loop",
                    "use `return` to leave a function",
                );
            }
            Written::Discard if self.language.stage == Stage::Fragment => StatementKind::Discard,
            Written::Discard => {
                return self.fail(span, "only a fragment shader can `discard`", "use `return`");
            }
            &Written::Return(value) => StatementKind::Return(self.returned(value, span)?),
        };
        code.push(Statement { kind, span });
        Ok(())
    }

    /// Checks a control statement, in a scope of its own.
    fn controlled<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.body.control_depth += 1;
        let result = self.scoped(check);
        self.body.control_depth -= 1;
        result
    }

    fn branch(&mut self, statement: &ast::Statement) -> Vec<Statement> {
        let mut code = Vec::new();
        _ = self.scoped(|this| this.statement(statement, &mut code));
        code
    }

    fn if_chain(
        &mut self,
        arms: &[(NodeId, ast::Statement)],
        otherwise: Option<&ast::Statement>,
    ) -> Checked<StatementKind> {
        let (mut live, mut last, mut failure) = (Vec::new(), None, Ok(()));
        for (condition, body) in arms
            .iter()
            .map(|(node, body)| (Some(*node), body))
            .chain(otherwise.map(|body| (None, body)))
        {
            let earlier_calls = self.body.calls.len();
            let (condition, body) =
                (condition.map(|node| self.condition(node)).transpose(), self.branch(body));
            // An arm that a constant rules out is dropped, so what it calls need not be defined.
            match condition
                .map(|condition| (condition, condition.and_then(|it| self.module.constant(it))))
            {
                Err(reported) => failure = Err(reported),
                Ok((_, known)) if last.is_some() || known == Some(&[0]) => {
                    self.body.calls.truncate(earlier_calls)
                }
                Ok((Some(condition), None)) => live.push((condition, body)),
                Ok(_) => last = Some(body),
            }
        }
        failure.map(|()| StatementKind::If { arms: live, otherwise: last.unwrap_or_default() })
    }

    fn loop_statement(
        &mut self,
        written: &ast::Loop,
        before: &mut Vec<Statement>,
    ) -> Checked<StatementKind> {
        let (mut body, mut step) = (Vec::new(), Vec::new());
        self.statements(written.start.as_slice(), before);
        let tested_in = if written.tests_last { &mut step } else { &mut body };
        let tested = written
            .condition
            .as_ref()
            .map_or(Ok(()), |condition| self.break_unless(condition, tested_in));
        let stepped = written.step.map(|node| self.value(node)).transpose();
        let outside =
            (std::mem::replace(&mut self.body.in_loop, true), self.body.breaks.replace(0));
        match &written.body.kind {
            // The braces of `for` and `while` open no scope beyond the loop's own.
            Written::Compound(statements) if !written.tests_last => {
                self.statements(statements, &mut body)
            }
            _ => _ = self.statement(&written.body, &mut body),
        }
        (self.body.in_loop, self.body.breaks) = outside;
        step.extend(
            stepped?.map(|expr| Statement {
                kind: StatementKind::Evaluate(expr),
                span: self.span(expr),
            }),
        );
        tested.map(|()| StatementKind::Loop { body, step, unroll: written.unroll })
    }

    fn break_unless(
        &mut self,
        condition: &ast::Statement,
        code: &mut Vec<Statement>,
    ) -> Checked<()> {
        let span = condition.span;
        let holds = match &condition.kind {
            &Written::Expression(node) => Some(self.value(node)?),
            Written::Declaration(declaration) => {
                self.declaration(declaration, code)?.map(|id| self.reference(id, span))
            }
            _ => None,
        };
        if let Some(holds) = holds {
            self.expect_bool(holds)?;
            let fails = self.apply(Operation::Unary(UnaryOp::Not), &[holds], Type::BOOL, span);
            let arms = vec![(fails, vec![Statement { kind: StatementKind::Break, span }])];
            code.push(Statement { kind: StatementKind::If { arms, otherwise: Vec::new() }, span });
        }
        Ok(())
    }

    fn switch(&mut self, selector: NodeId, body: &[ast::Statement]) -> Checked<StatementKind> {
        let selector = self.value(selector)?;
        if !self.ty(selector).shape().is_some_and(|shape| shape.is_scalar() && shape.is_integer()) {
            let message = format!("`switch` needs an integer, not `{}`", self.ty(selector));
            return self.fail(
                self.span(selector),
                message,
                "convert it with `int(...)`, or use `if`",
            );
        }
        let is_label = |statement: &&ast::Statement| matches!(statement.kind, Written::Case(_));
        if let Some(first) = body.first().filter(|first| !is_label(first)) {
            return self.fail(
                first.span,
                "this comes before the first `case`",
                "move it before the `switch`",
            );
        }
        if let Some(last) = body.last().filter(is_label) {
            return self.fail(last.span, "the last label needs a statement", "add `break;`");
        }
        let outside = self.body.breaks.replace(0);
        let (mut cases, mut seen, mut final_breaks) = (Vec::new(), FxHashSet::default(), 0);
        for group in body.chunk_by(|this, next| is_label(&this) || !is_label(&next)) {
            let mut case = Case {
                span: group[0].span,
                labels: Vec::new(),
                body: Vec::new(),
                falls_through: true,
            };
            for statement in group {
                let Written::Case(label) = statement.kind else {
                    _ = self.statement(statement, &mut case.body);
                    continue;
                };
                let Ok(label) = label.map(|label| self.case_label(label, selector)).transpose()
                else {
                    continue;
                };
                if !seen.insert(label) {
                    self.error(statement.span, "this label appears twice", "remove one");
                }
                case.labels.push(label);
            }
            if case.body.pop_if(|last| matches!(last.kind, StatementKind::Break)).is_some() {
                case.falls_through = false;
                final_breaks += 1;
            }
            cases.push(case);
        }
        let breaks = std::mem::replace(&mut self.body.breaks, outside);
        Ok(StatementKind::Switch { selector, cases, leaves_early: breaks != Some(final_breaks) })
    }

    fn case_label(&mut self, node: NodeId, selector: ExprId) -> Checked<u32> {
        let (label, wanted) = (self.value(node)?, self.ty(selector).clone());
        let Some(value) = self.integer_constant(label) else {
            return self.fail(
                self.span(label),
                "a case label must be a constant integer",
                "use `if` for other tests",
            );
        };
        if !self.converts(self.ty(label), &wanted) && !self.converts(&wanted, self.ty(label)) {
            return Err(self.mismatch(label, &wanted));
        }
        Ok(value as u32)
    }

    fn returned(&mut self, value: Option<NodeId>, span: Span) -> Checked<Option<ExprId>> {
        self.body.has_return = true;
        let result =
            self.body.function.map_or(Type::Void, |id| self.module.functions[id].result.clone());
        match value.map(|node| self.value(node)).transpose()? {
            None if result == Type::Void => Ok(None),
            None => {
                self.fail(span, format!("this function must return `{result}`"), "add the value")
            }
            Some(_) if result == Type::Void => {
                self.fail(span, "this function returns nothing", "write `return;`")
            }
            Some(value) if *self.ty(value) != result && !self.language.has(since(420, NEVER)) => {
                Err(self.mismatch(value, &result))
            }
            Some(value) => self.convert(value, &result).map(Some),
        }
    }
}
