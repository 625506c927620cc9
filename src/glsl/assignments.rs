//! Finds the variable that each expression of the source is assigned to.

use base::source::Span;

use super::ir::{ExprId, ExprKind, Module, StatementKind};

/// A piece of source whose value is assigned to something.
#[derive(Clone, Copy)]
pub struct Naming {
    pub value: Span,
    /// The variable's name in its declaration, or the left side of the assignment. A returned value
    /// has no target, because the caller names it.
    pub target: Option<Span>,
}

pub fn namings(module: &Module) -> Vec<Naming> {
    let (mut namings, span_of) = (Vec::new(), |expr| module.expressions[expr].span);
    let unswizzled = |&expr: &ExprId| match module.expressions[expr].kind {
        ExprKind::Swizzle(base, _) => Some(base),
        _ => None,
    };
    // The whole statement also counts as the value, because the copies that it emits belong to it.
    let mut add = |whole: Span, value: Option<ExprId>, target: Option<Span>| {
        let values = std::iter::successors(value, unswizzled).map(span_of).chain([whole]);
        namings
            .extend(values.filter(|&it| Some(it) != target).map(|value| Naming { value, target }));
    };
    for expr in module.expressions.values() {
        if let ExprKind::Assign { op, operands: [target, value], .. } = expr.kind {
            add(expr.span, op.is_none().then_some(value), Some(span_of(target)));
        }
    }
    for statement in module.statements() {
        match statement.kind {
            StatementKind::Declare(variable, value) => {
                add(statement.span, value, Some(module.variables[variable].span));
            }
            StatementKind::Return(value) => add(statement.span, value, None),
            _ => {}
        }
    }
    namings
}
