//! Tests a table of rules by evaluating both sides on awkward values.

use base::machine::{NumberModel, Scalar, TRUE};

use super::condition::is_moderate;
use super::{Change, Condition, Expression, Rule, RuleSet, parse};
use crate::AluOp;
use crate::range::Range;

const MAGNITUDES: [f32; 10] = [0.0, 1e-30, 0.03, 0.5, 1.0, 2.5, 100.0, 1e7, 1e30, f32::INFINITY];
const INTEGERS: [i32; 8] = [i32::MIN, -7, -1, 0, 1, 2, 31, i32::MAX];

/// The relative error that counts as the last bits of a rounding.
const TOLERANCE: f32 = 1e-5;

/// What a rule says about one of its variables.
#[derive(Clone, Default)]
struct Domain {
    is_used: bool,
    is_float: bool,
    is_boolean: bool,
    conditions: Vec<Condition>,
}

impl RuleSet {
    /// Describes, for each rule that changes more than its arrow allows, operands that show it.
    pub fn counterexamples(&self) -> Vec<String> {
        let describe = |line: &&str| {
            let rule = parse::rule(line).expect("the table is well formed");
            let operands = counterexample(&rule)?;
            Some(format!("{line} with {:?}", operands.map(|bits| (bits, f32::from_bits(bits)))))
        };
        self.text.iter().filter_map(describe).collect()
    }
}

fn counterexample(rule: &Rule) -> Option<[u32; 4]> {
    let mut domains: [Domain; 4] = Default::default();
    let is_float = gives_float(&rule.pattern);
    note_variables(&rule.pattern, if is_float { Scalar::Float } else { Scalar::Int }, &mut domains);
    let mut choices = vec![[0; 4]];
    for (index, domain) in domains.iter().enumerate().filter(|(_, domain)| domain.is_used) {
        let with = |mut operands: [u32; 4], bits| {
            operands[index] = bits;
            operands
        };
        let samples = domain.samples();
        choices = choices
            .iter()
            .flat_map(|&it| samples.iter().map(move |&bits| with(it, bits)))
            .collect();
    }
    assert!(!choices.is_empty(), "a rule has no operands to try");
    choices.into_iter().find(|operands| {
        let Some(expected) = evaluate(&rule.pattern, operands) else { return false };
        !evaluate(&rule.replacement, operands).is_some_and(|found| {
            found == expected || (is_float && are_alike(expected, found, rule.may_change))
        })
    })
}

fn are_alike(expected: u32, found: u32, may_change: Change) -> bool {
    let (expected, found) = (f32::from_bits(expected), f32::from_bits(found));
    if expected.is_nan() || found.is_nan() {
        expected.is_nan() == found.is_nan()
    } else if expected == 0.0 && found == 0.0 {
        may_change == Change::SignOfZero
    } else {
        let is_close = (expected - found).abs() <= TOLERANCE * expected.abs().min(found.abs());
        may_change != Change::Nothing && is_close
    }
}

/// Returns `None` where GLSL leaves the result undefined.
fn evaluate(expression: &Expression, variables: &[u32; 4]) -> Option<u32> {
    match expression {
        Expression::Literal { bits, .. } => Some(*bits),
        Expression::Variable { index, .. } => Some(variables[*index]),
        Expression::Operation { op, operands, .. } => {
            let bits =
                operands.iter().map(|it| evaluate(it, variables)).collect::<Option<Vec<_>>>()?;
            if op.is_undefined_for(bits[0], bits[bits.len() - 1]) {
                return None;
            }
            let sources: Vec<_> = bits.into_iter().map(|bits| [Some(bits); 4]).collect();
            op.evaluate(&sources, 1, NumberModel::F32)[0]
        }
    }
}

/// A select of variables counts as a float, since floats are the harder case.
fn gives_float(expression: &Expression) -> bool {
    match expression {
        Expression::Literal { scalar, .. } => *scalar == Scalar::Float,
        Expression::Variable { conditions, .. } => !matches!(conditions[..], [Condition::Boolean]),
        Expression::Operation { op: AluOp::Bcsel, operands, .. } => {
            operands[1..].iter().all(gives_float)
        }
        Expression::Operation { op: AluOp::Fcsel, .. } => true,
        Expression::Operation { op, .. } => op.result_scalar(|_| Scalar::Int) == Scalar::Float,
    }
}

/// `scalar` is the type as which the expression's reader takes it.
fn note_variables(expression: &Expression, scalar: Scalar, domains: &mut [Domain; 4]) {
    match expression {
        Expression::Literal { .. } => {}
        Expression::Variable { index, conditions } => {
            let domain = &mut domains[*index];
            domain.is_used = true;
            domain.is_float |= scalar == Scalar::Float;
            domain.is_boolean |= scalar == Scalar::Bool;
            domain.conditions.extend(conditions);
        }
        Expression::Operation { op, operands, .. } => {
            let has_boolean = operands
                .iter()
                .any(|it| matches!(it, Expression::Literal { scalar: Scalar::Bool, .. }));
            for (position, operand) in operands.iter().enumerate() {
                let read_as = match (op, position) {
                    (AluOp::Bcsel | AluOp::B2f | AluOp::B2i, 0) => Scalar::Bool,
                    _ if has_boolean => Scalar::Bool,
                    (AluOp::Bcsel | AluOp::Inot, _) => scalar,
                    _ if op.name().starts_with(['f', 's']) => Scalar::Float,
                    _ => Scalar::Int,
                };
                note_variables(operand, read_as, domains);
            }
        }
    }
}

impl Domain {
    fn samples(&self) -> Vec<u32> {
        if self.is_boolean || self.conditions.iter().any(|it| matches!(it, Condition::Boolean)) {
            return vec![0, TRUE];
        }
        if !self.is_float {
            return INTEGERS.map(|it| it as u32).into();
        }
        let admits = |value: f32, condition: &Condition| match condition {
            Condition::Moderate => is_moderate(value.to_bits()),
            // Any range may come with a NaN, so a NaN is tried with the narrowest bounds.
            Condition::InRange(test) if value.is_nan() => {
                test(Range { may_be_nan: true, ..Range::constant(1.0) })
            }
            Condition::InRange(test) => test(Range::constant(value)),
            _ => true,
        };
        let floats = MAGNITUDES.into_iter().flat_map(|it| [it, -it]).chain([f32::NAN]);
        let admitted = floats.filter(|&value| self.conditions.iter().all(|it| admits(value, it)));
        admitted.map(f32::to_bits).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_wrong_rule_is_caught() {
        static WRONG: RuleSet = RuleSet::new(&[
            "(inot (flt a b)) ~> (fge a b)",
            "(fmul a 0.0) ~0> 0.0",
            "(fadd a 0.0) ~> a",
            "(fmax a:nonneg 0.0) ~0> a",
            "(fadd (fadd a b:moderate) c:moderate) ~0> (fadd a (fadd b c))",
            "(fmul (fmul a b) c) ~> (fmul a (fmul b c))",
            "(flrp a b c) ~0> (fadd a (fmul (fsub b a) c))",
            "(idiv a 2) => (ishr a 1)",
        ]);
        assert_eq!(WRONG.counterexamples().len(), WRONG.text.len());
    }
}
