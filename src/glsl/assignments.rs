//! Finds the variable that each expression of the source is assigned to.

use super::ir::{ExprKind, Module, Statement, StatementKind};
use crate::source::Span;

/// A piece of source whose value gets a name.
#[derive(Clone, Copy)]
pub struct Naming {
    pub value: Span,
    /// The variable's name where it is declared, or the left side of an assignment.
    pub target: Span,
}

/// A declaration or an assignment as a whole counts as its value, since it makes the copies.
pub fn namings(module: &Module) -> Vec<Naming> {
    let (mut namings, span_of) = (Vec::new(), |expr| module.expressions[expr].span);
    let mut add =
        |values: [Span; 2], target| namings.extend(values.map(|value| Naming { value, target }));
    for expr in module.expressions.values() {
        if let ExprKind::Assign { op, operands: [target, value], .. } = expr.kind {
            add(
                [expr.span, if op.is_none() { span_of(value) } else { expr.span }],
                span_of(target),
            );
        }
    }
    let bodies = module.functions.values().filter_map(|function| function.code.as_ref());
    let mut open: Vec<&[Statement]> =
        bodies.chain([&module.prologue]).map(|code| &code.statements[..]).collect();
    while let Some(statements) = open.pop() {
        for statement in statements {
            match &statement.kind {
                &StatementKind::Declare(variable, value) => {
                    let values = [statement.span, value.map_or(statement.span, span_of)];
                    add(values, module.variables[variable].span);
                }
                StatementKind::If { arms, otherwise } => {
                    open.extend(arms.iter().map(|(_, arm)| &arm[..]).chain([&otherwise[..]]));
                }
                StatementKind::Loop { body, step } => open.extend([&body[..], &step[..]]),
                StatementKind::Switch { cases, .. } => {
                    open.extend(cases.iter().map(|it| &it.body[..]))
                }
                _ => {}
            }
        }
    }
    namings
}
