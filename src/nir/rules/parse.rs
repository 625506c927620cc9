//! Reads the text of rules. It is the compiler's own, so a mistake in it is a panic that any test shows.

use base::machine::{Scalar, TRUE};

use super::{Change, Condition, Expression, Producers, Rule};
use crate::{AluOp, AluOpSet};

pub(super) fn table(text: &[&str]) -> Vec<Vec<Rule>> {
    let mut table: Vec<Vec<Rule>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
    for line in text {
        match rule(line) {
            Some(rule @ Rule { pattern: Expression::Operation { op, .. }, .. }) => {
                table[op as usize].push(rule);
            }
            _ => panic!("malformed rule: {line}"),
        }
    }
    table
}

pub(super) fn rule(line: &str) -> Option<Rule> {
    let spaced = line.replace('(', "( ").replace(')', " )");
    let mut words = spaced.split_whitespace();
    let pattern = expression(&mut words)?;
    let may_change = match words.next()? {
        "=>" => Change::Nothing,
        "~>" => Change::Rounding,
        "~0>" => Change::SignOfZero,
        _ => return None,
    };
    let replacement = expression(&mut words)?;
    let well_formed = words.next().is_none() && variables(&replacement) & !variables(&pattern) == 0;
    let (operands, produces) = (operand_producers(&pattern), operations(&replacement));
    well_formed.then_some(Rule { pattern, replacement, operands, produces, may_change })
}

fn expression<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Expression> {
    let literal = |scalar, bits| Some(Expression::Literal { scalar, bits });
    match words.next()? {
        "(" => {
            let word = words.next()?;
            let name = word.strip_suffix(":once");
            let op = AluOp::from_name(name.unwrap_or(word))?;
            let operands = (0..op.sources()).map(|_| expression(words)).collect::<Option<_>>()?;
            (words.next()? == ")").then_some(Expression::Operation {
                op,
                once: name.is_some(),
                operands,
            })
        }
        "true" => literal(Scalar::Bool, TRUE),
        "false" => literal(Scalar::Bool, 0),
        word if word.starts_with(['a', 'b', 'c', 'd']) => {
            let conditions =
                word.split(':').skip(1).map(Condition::from_name).collect::<Option<_>>()?;
            Some(Expression::Variable { index: usize::from(word.as_bytes()[0] - b'a'), conditions })
        }
        word if word.contains('.') => literal(Scalar::Float, word.parse::<f32>().ok()?.to_bits()),
        word => match word.strip_prefix("0x") {
            Some(hex) => literal(Scalar::Uint, u32::from_str_radix(hex, 16).ok()?),
            None => literal(Scalar::Int, word.parse::<i32>().ok()? as u32),
        },
    }
}

/// The set of variables that an expression names.
fn variables(expression: &Expression) -> u8 {
    match expression {
        Expression::Operation { operands, .. } => {
            operands.iter().fold(0, |set, it| set | variables(it))
        }
        Expression::Variable { index, .. } => 1 << index,
        Expression::Literal { .. } => 0,
    }
}

fn operations(expression: &Expression) -> AluOpSet {
    let Expression::Operation { op, operands, .. } = expression else { return AluOpSet::EMPTY };
    operands.iter().map(operations).fold(AluOpSet::EMPTY.with(*op), AluOpSet::union)
}

fn operand_producers(pattern: &Expression) -> Producers {
    let Expression::Operation { operands, .. } = pattern else { return Producers::NONE };
    operands.iter().fold(Producers::NONE, |so_far, operand| match operand {
        Expression::Operation { op, operands, .. } => {
            let deeper = operands.iter().filter_map(|operand| match operand {
                Expression::Operation { op, .. } => Some(*op),
                _ => None,
            });
            so_far.with_operation(*op, deeper)
        }
        Expression::Literal { bits, .. } => so_far.with_literal(*bits),
        Expression::Variable { conditions, .. }
            if matches!(conditions[..], [Condition::Constant | Condition::Moderate, ..]) =>
        {
            Producers { constant: true, ..so_far }
        }
        Expression::Variable { .. } => so_far,
    })
}
