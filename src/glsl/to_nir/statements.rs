//! Statements and control flow.

use base::source::Span;
use nir::{AluOp, Op, Src, Var};

use super::{Translated, Translator};
use crate::ir::{Case, ExprId, Statement, StatementKind, Storage};
use crate::types::Type;

/// A NIR loop around the current statement.
#[derive(Clone, Copy)]
pub enum Breakable<'a> {
    Loop {
        step: &'a [Statement],
    },
    /// The loop around a `switch`, which runs once. A `continue` inside it sets the flag and
    /// breaks.
    Switch {
        continued: Var,
    },
}

impl<'a> Translator<'a> {
    /// Translates statements up to the first jump, since nothing may follow one in NIR.
    pub(super) fn statements(&mut self, statements: &'a [Statement]) -> Translated<()> {
        for statement in statements {
            if self.after_jump() {
                break;
            }
            self.check_size(statement.span)?;
            self.statement(statement)?;
        }
        Ok(())
    }

    fn after_jump(&self) -> bool {
        self.b.body.last().is_some_and(|&last| self.b.shader[last].op.is_jump())
    }

    fn control(&mut self, op: Op, span: Span) {
        self.at(span);
        self.b.effect(op, &[]);
    }

    /// Ends an `if` that has only a first arm.
    pub(super) fn end_if(&mut self) {
        self.b.effect(Op::Else, &[]);
        self.b.effect(Op::EndIf, &[]);
    }

    fn statement(&mut self, statement: &'a Statement) -> Translated<()> {
        let span = statement.span;
        match &statement.kind {
            &StatementKind::Declare(id, value) => {
                let (declared, value) =
                    (&self.module.variables[id], value.map(|value| self.value(value)).transpose()?);
                let runs_again = declared.storage == Storage::Local
                    && !(self.in_entry_point && self.breakables.is_empty());
                let variable = self.variable(id);
                self.at(span);
                match value {
                    Some(vectors) => self.store_variable(variable, &vectors),
                    None if runs_again || self.module.language.zeroes_variables() => {
                        self.reset_variable(variable, &declared.ty)
                    }
                    None => {}
                }
            }
            &StatementKind::Evaluate(expr) => _ = self.value(expr)?,
            StatementKind::If { arms, otherwise } => self.if_chain(arms, otherwise, span)?,
            StatementKind::Loop { body, step, unroll } => {
                self.at(span);
                let start = self.b.effect(Op::Loop, &[]);
                self.b.shader.unroll_factors.extend(unroll.map(|factor| (start, factor)));
                self.breakables.push(Breakable::Loop { step });
                self.statements(body)?;
                self.statements(step)?;
                self.breakables.pop();
                self.control(Op::EndLoop, span);
            }
            StatementKind::Switch { selector, cases, leaves_early } => {
                let selector = self.value(*selector)?[0];
                if *leaves_early {
                    self.switch_in_loop(selector, cases, span)?
                } else {
                    self.cases(selector, cases)?
                }
            }
            StatementKind::Break => self.control(Op::Break, span),
            StatementKind::Continue => self.continue_loop(span)?,
            &StatementKind::Return(value) => {
                let value = value.map(|value| self.value(value)).transpose()?;
                self.at(span);
                if let (Some(result), Some(vectors)) = (self.result, value) {
                    self.store_variable(result, &vectors);
                }
                self.b.effect(Op::Return, &[]);
            }
            StatementKind::Discard => self.control(Op::Terminate, span),
        }
        Ok(())
    }

    fn if_chain(
        &mut self,
        arms: &'a [(ExprId, Vec<Statement>)],
        otherwise: &'a [Statement],
        span: Span,
    ) -> Translated<()> {
        for (condition, body) in arms {
            let (holds, span) =
                (self.value(*condition)?[0], self.module.expressions[*condition].span);
            self.at(span);
            self.b.effect(Op::If, &[holds]);
            self.statements(body)?;
            self.control(Op::Else, span);
        }
        self.statements(otherwise)?;
        arms.iter().for_each(|_| self.control(Op::EndIf, span));
        Ok(())
    }

    fn continue_loop(&mut self, span: Span) -> Translated<()> {
        match self.breakables.last() {
            Some(&Breakable::Loop { step }) => {
                self.statements(step)?;
                self.control(Op::Continue, span);
            }
            Some(&Breakable::Switch { continued }) => {
                self.set_flag(continued, true, span);
                self.b.effect(Op::Break, &[]);
            }
            None => {}
        }
        Ok(())
    }

    fn set_flag(&mut self, flag: Var, value: bool, span: Span) {
        self.at(span);
        let value = self.b.boolean(value);
        self.store_variable(flag, &[value]);
    }

    fn switch_in_loop(&mut self, selector: Src, cases: &'a [Case], span: Span) -> Translated<()> {
        let continued = self.temporary("switch_continued", &Type::BOOL);
        self.set_flag(continued, false, span);
        self.b.effect(Op::Loop, &[]);
        self.breakables.push(Breakable::Switch { continued });
        self.cases(selector, cases)?;
        self.breakables.pop();
        self.at(span);
        // A `default` that is the only case stands in no `if`, so its own jump may come last.
        if !self.after_jump() {
            self.b.effect(Op::Break, &[]);
        }
        self.b.effect(Op::EndLoop, &[]);
        if self.breakables.iter().any(|outer| matches!(outer, Breakable::Loop { .. })) {
            let continued = self.load_variable(continued);
            self.b.effect(Op::If, &continued);
            self.continue_loop(span)?;
            self.end_if();
        }
        Ok(())
    }

    fn cases(&mut self, selector: Src, cases: &'a [Case]) -> Translated<()> {
        if !cases.iter().rev().skip(1).any(|case| case.falls_through && !ends_in_jump(case)) {
            // No case runs into the next, so they are a chain of `else if` that ends in the default.
            let (default, tested): (Vec<&Case>, Vec<&Case>) =
                cases.iter().partition(|case| case.is_default());
            for case in &tested {
                self.at(case.span);
                let chosen = self.any_label(selector, case.labels.iter());
                self.b.effect(Op::If, &[chosen]);
                self.statements(&case.body)?;
                self.control(Op::Else, case.span);
            }
            default.iter().try_for_each(|case| self.statements(&case.body))?;
            tested.iter().rev().for_each(|case| self.control(Op::EndIf, case.span));
            return Ok(());
        }
        let mut arriving = None;
        for case in cases {
            self.at(case.span);
            let mut chosen = if case.is_default() {
                let others = cases
                    .iter()
                    .filter(|other| !other.is_default())
                    .flat_map(|other| &other.labels);
                let elsewhere = self.any_label(selector, others);
                self.b.alu(AluOp::Inot, &[elsewhere])
            } else {
                self.any_label(selector, case.labels.iter())
            };
            if let Some(arriving) = arriving {
                chosen = self.b.alu(AluOp::Ior, &[arriving, chosen]);
            }
            self.b.effect(Op::If, &[chosen]);
            self.statements(&case.body)?;
            self.end_if();
            arriving = case.falls_through.then_some(chosen);
        }
        Ok(())
    }

    fn any_label<'l>(
        &mut self,
        selector: Src,
        labels: impl Iterator<Item = &'l Option<u32>>,
    ) -> Src {
        let mut any = None;
        for &label in labels.flatten() {
            let label = self.b.constant(self.b.shader.scalar(selector), &[label]);
            let equal = self.b.alu(AluOp::Ieq, &[selector, label]);
            any = Some(any.map_or(equal, |earlier| self.b.alu(AluOp::Ior, &[earlier, equal])));
        }
        any.unwrap_or_else(|| self.b.boolean(false))
    }
}

fn ends_in_jump(case: &Case) -> bool {
    case.body
        .last()
        .is_some_and(|last| matches!(last.kind, StatementKind::Return(_) | StatementKind::Continue))
}
