//! Rewrite rules for ALU instructions, written as text.
//!
//! A rule is a pattern, an arrow and a replacement. The arrow says what may change:
//! - `=>` nothing.
//! - `~>` the last bits of a rounding, which `precise` and `invariant` forbid.
//! - `~0>` also the sign of a zero, so the rule is skipped where a later operation could show it.
//!
//! No rule changes whether its result is NaN, undoes a cancellation, or overflows or flushes where
//! its pattern would not. [`RuleSet::counterexamples`] tests that. An expression is
//! - `(op x y ...)`, with an operation's name. Commutative operations match either way round.
//!   `(op:once ...)` matches only if nothing else reads that result.
//! - a letter from `a` to `d`. In a pattern it may have [`Condition`]s, as in `a:nonneg:number`.
//! - a float (`1.0`), an integer (`1`, `0xff`), `true` or `false`, which stands for every lane.
//!
//! The first rule that matches wins.

mod condition;
mod counterexamples;
mod parse;

use std::sync::OnceLock;

use base::machine::Scalar;
use base::trace::{Context, PassResult};
use condition::Condition;
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::zero_signs::visible_zero_signs;
use super::{AluOp, AluOpSet, Builder, Rewrite, Shader, Src, Value, rewrite, use_counts};

enum Expression {
    Operation { op: AluOp, once: bool, operands: Vec<Expression> },
    Variable { index: usize, conditions: Vec<Condition> },
    Literal { scalar: Scalar, bits: u32 },
}

struct Rule {
    pattern: Expression,
    replacement: Expression,
    /// What must produce the operands of the pattern's root. This cheap test rules out most rules.
    operands: Producers,
    /// The operations in the replacement.
    produces: AluOpSet,
    may_change: Change,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Nothing,
    Rounding,
    SignOfZero,
}

/// A summary of the instructions that produce some operands.
#[derive(Clone, Copy)]
struct Producers {
    operations: AluOpSet,
    /// The operations that produce the operands of `operations`.
    deeper: AluOpSet,
    constant: bool,
    /// A bit for each constant, chosen by a hash of its value. Several values share a bit.
    literals: u64,
}

impl Producers {
    const NONE: Self =
        Self { operations: AluOpSet::EMPTY, deeper: AluOpSet::EMPTY, constant: false, literals: 0 };

    fn of(shader: &Shader, srcs: &[Src]) -> Self {
        let mut producers = Self::NONE;
        for &src in srcs {
            let inst = &shader[src.value];
            if let Some(op) = inst.alu_op() {
                let deeper = inst.srcs.iter().filter_map(|src| shader[src.value].alu_op());
                producers = producers.with_operation(op, deeper);
            }
            if let Some(bits) = shader.constant_lane(src, 0) {
                producers = producers.with_literal(bits);
            }
        }
        producers
    }

    fn with_operation(self, op: AluOp, deeper: impl Iterator<Item = AluOp>) -> Self {
        let deeper = deeper.fold(self.deeper, AluOpSet::with);
        Self { operations: self.operations.with(op), deeper, ..self }
    }

    fn with_literal(self, bits: u32) -> Self {
        let bit = bits.wrapping_mul(0x9e37_79b1) >> 26;
        Self { constant: true, literals: self.literals | 1 << bit, ..self }
    }

    fn covers(self, wanted: Self) -> bool {
        self.operations.union(wanted.operations) == self.operations
            && (self.constant || !wanted.constant)
            && wanted.literals & !self.literals == 0
            && self.deeper.union(wanted.deeper) == self.deeper
    }
}

/// What the variables from `a` to `d` stand for.
type Bindings = [Src; 4];
/// A bit for each variable that has been bound.
type Bound = u8;

/// A table of rules, parsed when it is first used.
pub struct RuleSet {
    text: &'static [&'static str],
    /// The parsed rules, indexed by the operation at the root of the pattern.
    rules: OnceLock<Vec<Vec<Rule>>>,
}

impl RuleSet {
    pub const fn new(text: &'static [&'static str]) -> Self {
        Self { text, rules: OnceLock::new() }
    }

    fn rules_for(&self, op: AluOp) -> &[Rule] {
        &self.rules.get_or_init(|| parse::table(self.text))[op as usize]
    }

    /// Applies the rules in one sweep. Each instruction is rewritten at most once, and never to an
    /// operation that the target lacks.
    pub fn apply(&self, shader: &mut Shader, context: &mut Context) -> PassResult {
        let facts = Facts {
            uses: use_counts(shader),
            visible_zero_signs: visible_zero_signs(shader),
            avoided: shader.options.lowered,
        };
        rewrite(shader, context, |builder, value| {
            self.replacement(builder, value, &facts).map_or(Rewrite::Keep, Rewrite::Replace)
        })
    }

    /// Emits what a table of `=>` rules without `:once` gives for an instruction.
    pub(crate) fn lowering(&self, builder: &mut Builder, value: Value) -> Option<Src> {
        let (uses, visible_zero_signs) = Default::default();
        self.replacement(
            builder,
            value,
            &Facts { uses, visible_zero_signs, avoided: AluOpSet::EMPTY },
        )
    }

    /// Emits the replacement that the first matching rule gives for an instruction.
    fn replacement(&self, builder: &mut Builder, value: Value, facts: &Facts) -> Option<Src> {
        let rules = self.rules_for(builder.shader[value].alu_op()?);
        if rules.is_empty() {
            return None;
        }
        let root = builder.shader.whole(value);
        let operands = Producers::of(builder.shader, &builder.shader[value].srcs);
        let plausible = |rule: &&Rule| {
            operands.covers(rule.operands)
                && !rule.produces.intersects(facts.avoided)
                && !(rule.may_change == Change::SignOfZero
                    && facts.visible_zero_signs.contains(value))
        };
        let uses = &facts.uses;
        let mut matcher =
            Matcher { shader: builder.shader, uses, may_match_exact: false, bindings: [root; 4] };
        let rule = rules.iter().filter(plausible).find(|rule| {
            matcher.may_match_exact = rule.may_change == Change::Nothing;
            matcher.bind(&rule.pattern, root, 0).is_some()
        })?;
        let bindings = matcher.bindings;
        Some(build(builder, &rule.replacement, &bindings).broadcast(root.width()))
    }
}

/// What decides whether a rule may apply, besides its pattern.
struct Facts {
    uses: SecondaryMap<Value, u32>,
    visible_zero_signs: EntitySet<Value>,
    /// No rule may emit these operations.
    avoided: AluOpSet,
}

struct Matcher<'a> {
    shader: &'a Shader,
    uses: &'a SecondaryMap<Value, u32>,
    may_match_exact: bool,
    bindings: Bindings,
}

impl Matcher<'_> {
    fn bind(&mut self, pattern: &Expression, src: Src, bound: Bound) -> Option<Bound> {
        match pattern {
            Expression::Literal { scalar, bits } => {
                // A select may choose an integer that has the bits of a float, and it must stay one.
                let has_type =
                    || *scalar != Scalar::Float || *bits == 0 || self.shader.scalar(src) == *scalar;
                (self.shader.constant(src) == Some(*bits) && has_type()).then_some(bound)
            }
            Expression::Variable { index, conditions } => {
                if bound >> index & 1 == 0 {
                    self.bindings[*index] = src;
                }
                let consistent = self.bindings[*index] == src;
                let allowed = || conditions.iter().all(|it| it.holds(self.shader, src));
                (consistent && allowed()).then_some(bound | 1 << index)
            }
            Expression::Operation { op, once, operands } => {
                let inst = &self.shader[src.value];
                let shared = *once && self.uses[src.value] != 1;
                if inst.alu_op() != Some(*op) || shared || (inst.exact && !self.may_match_exact) {
                    return None;
                }
                let mut sources = [src; 4];
                for (source, &own) in sources.iter_mut().zip(&inst.srcs) {
                    *source =
                        if op.input_width().is_some() { own } else { own.through(src.swizzle) };
                }
                self.bind_all(operands, &sources, bound).or_else(|| {
                    sources.swap(0, 1);
                    if op.is_commutative() {
                        self.bind_all(operands, &sources, bound)
                    } else {
                        None
                    }
                })
            }
        }
    }

    fn bind_all(
        &mut self,
        patterns: &[Expression],
        srcs: &[Src],
        mut bound: Bound,
    ) -> Option<Bound> {
        // A variable's conditions are the costliest test, so they come last.
        for wants_variables in [false, true] {
            for (pattern, &src) in patterns.iter().zip(srcs) {
                if matches!(pattern, Expression::Variable { .. }) == wants_variables {
                    bound = self.bind(pattern, src, bound)?;
                }
            }
        }
        Some(bound)
    }
}

/// Emits a replacement. A result whose lanes would all be equal is computed once, and is returned
/// as a scalar.
fn build(builder: &mut Builder, expression: &Expression, bindings: &Bindings) -> Src {
    match expression {
        Expression::Literal { scalar, bits } => builder.constant(*scalar, &[*bits]),
        Expression::Variable { index, .. } => {
            let src = bindings[*index];
            if src.is_splat() { src.lane(0) } else { src }
        }
        Expression::Operation { op, operands, .. } => {
            let srcs: SmallVec<[Src; 4]> =
                operands.iter().map(|operand| build(builder, operand, bindings)).collect();
            builder.alu(*op, &srcs)
        }
    }
}
