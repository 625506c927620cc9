//! Finds the counters of `for` loops that run through a few known whole numbers.

use std::sync::Arc;

use base::machine::Scalar;
use base::source::Span;

use crate::ast::{BinaryOp, UnaryOp};
use crate::builtins::Operation;
use crate::ir::*;
use crate::types::Type;

/// An array that stands for an expression has at most this many elements.
pub const MOST_ELEMENTS: u32 = 32;

#[derive(Clone)]
pub struct Counter {
    pub variable: VariableId,
    pub trips: u32,
    name: Arc<str>,
    is_int: bool,
    first: i32,
    step: i32,
}

/// Finds the counters. It keeps at most 64, so that a set of them fits in a word.
pub fn counters(module: &Module) -> Vec<Counter> {
    let statements = module.statements();
    statements.iter().filter_map(|it| counter(module, it, &statements)).take(64).collect()
}

fn counter(module: &Module, statement: &Statement, all: &[&Statement]) -> Option<Counter> {
    use BinaryOp::*;
    let kind = |expr: ExprId| &module.expressions[expr].kind;
    let number = |expr: ExprId| {
        let scalar = module.expressions[expr].ty.shape().filter(|it| it.is_scalar())?.scalar;
        let value = scalar.to_float(*module.constant(expr)?.first()?);
        (scalar != Scalar::Uint && value.abs() < 1024.0).then_some(value)
    };
    let whole = |expr| number(expr).filter(|it| it.fract() == 0.0).map(|it| it as i32);
    let StatementKind::Loop { body, step, .. } = &statement.kind else { return None };
    let [Statement { kind: StatementKind::Evaluate(stepping), .. }] = step[..] else { return None };
    let &ExprKind::Assign { op: Some(op @ (Add | Subtract)), operands: [target, step], .. } =
        kind(stepping)
    else {
        return None;
    };
    let &ExprKind::Variable(variable) = kind(target) else { return None };
    let names_it = |expr: ExprId| matches!(kind(expr), &ExprKind::Variable(it) if it == variable);

    let StatementKind::If { arms, .. } = &body.first()?.kind else { return None };
    let (exit, [Statement { kind: StatementKind::Break, .. }]) =
        arms.first().map(|it| (it.0, &it.1[..]))?
    else {
        return None;
    };
    let ExprKind::Apply(Operation::Unary(UnaryOp::Not), test) = kind(exit) else { return None };
    let &ExprKind::Binary(comparison, [tested, bound]) = kind(test[0]) else { return None };
    let bound = number(bound).filter(|_| names_it(tested))?;

    let writes = |expr: &&Expr| match &expr.kind {
        ExprKind::Assign { operands, .. } => names_it(operands[0]),
        ExprKind::Call(function, arguments) => {
            let parameters = module.functions[*function].parameters.iter();
            arguments.iter().zip(parameters).any(|(&argument, &parameter)| {
                let storage = module.variables[parameter].storage;
                names_it(argument) && matches!(storage, Storage::Parameter { copied_out: true, .. })
            })
        }
        ExprKind::Apply(Operation::Function(function), arguments) if function.has_outputs() => {
            arguments[1..].iter().any(|&argument| names_it(argument))
        }
        _ => false,
    };
    // A counter that is declared in the loop's head cannot be read after the loop.
    let Variable { name, span, ty, .. } = &module.variables[variable];
    let is_in_head = span.file == statement.span.file && span.start > statement.span.start;
    if !is_in_head || module.expressions.values().filter(writes).count() > 1 {
        return None;
    }
    let first = all.iter().find_map(|it| match it.kind {
        StatementKind::Declare(declared, value) if declared == variable => whole(value?),
        _ => None,
    })?;
    let step = whole(step)? * if op == Add { 1 } else { -1 };
    let goes_on = |value: f32| match comparison {
        Less => value < bound,
        LessEqual => value <= bound,
        Greater => value > bound,
        GreaterEqual => value >= bound,
        NotEqual => value != bound,
        _ => true,
    };
    let trips = (0..=MOST_ELEMENTS).find(|&trip| !goes_on((first + trip as i32 * step) as f32))?;
    let (name, is_int) = (name.clone(), *ty == Type::INT);
    (trips > 0).then_some(Counter { variable, trips, name, is_int, first, step })
}

/// GLSL for a number that counts the iterations of nested loops from 0.
pub fn index_text(counters: &[Counter]) -> String {
    let grouped = |text: String| if text.contains(' ') { format!("({text})") } else { text };
    let own = |Counter { name, is_int, first, step, .. }: &Counter| {
        let value = if *is_int { name.to_string() } else { format!("int({name})") };
        let distance = match first {
            _ if *step < 0 => format!("{first} - {value}"),
            0 => value,
            1.. => format!("{value} - {first}"),
            _ => format!("{value} + {}", -first),
        };
        if step.abs() == 1 { distance } else { format!("{} / {}", grouped(distance), step.abs()) }
    };
    counters[1..].iter().fold(own(&counters[0]), |outer, counter| {
        format!("{} * {} + {}", grouped(outer), counter.trips, own(counter))
    })
}

/// The same number as an expression.
pub fn index(module: &mut Module, counters: &[Counter], span: Span) -> ExprId {
    let with = |module: &mut Module, op, left, right: i32| {
        module.constants.push(right as u32);
        let right = ExprKind::Constant(module.constants.len() as u32 - 1);
        let right = module.push(right, Type::INT, span);
        module.push(ExprKind::Binary(op, [left, right]), Type::INT, span)
    };
    let mut index = None;
    for counter in counters {
        let ty = module.variables[counter.variable].ty.clone();
        let value = module.push(ExprKind::Variable(counter.variable), ty, span);
        let value = ExprKind::Apply(Operation::Construct, ExprList::from_slice(&[value]));
        let value = module.push(value, Type::INT, span);
        let distance = with(module, BinaryOp::Subtract, value, counter.first);
        let own = with(module, BinaryOp::Divide, distance, counter.step);
        index = Some(index.map_or(own, |outer| {
            let outer = with(module, BinaryOp::Multiply, outer, counter.trips as i32);
            module.push(ExprKind::Binary(BinaryOp::Add, [outer, own]), Type::INT, span)
        }));
    }
    index.expect("an array has a counter")
}
