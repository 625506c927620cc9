//! Folds a comparison into the branch, kill or select that tests its result.

use base::trace::{Context, Pass, PassResult};

use super::definitions::{Definitions, fits};
use crate::ir::{Alu, Inst, Program, Source};
use crate::isa::{Comparison, Condition, Domain, Opcode, Outcome};

pub const FOLD_COMPARISONS: Pass<Program> = Pass::optional(
    "fold_predicates",
    "Makes branches, kills and selects compare for themselves, where the chip has such an opcode.",
    run,
);

/// A comparison of two operands. `inverted` says that the tested boolean is its negation.
#[derive(Clone, Copy)]
struct Test {
    condition: Condition,
    domain: Domain,
    operands: [Source; 2],
    inverted: bool,
    /// The comparison's own result.
    mask: Source,
}

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let definitions = Definitions::new(program);
    let mut changed = false;
    for position in 0..program.insts.len() {
        let Inst::Alu(alu) = program.insts[position] else { continue };
        let tests_boolean = match alu.op {
            Opcode::PredSetNeInt | Opcode::KillNeInt => alu.operands[1] == Source::ZERO,
            op => op == Opcode::CndEInt,
        };
        if tests_boolean
            && let Some((test, producer)) = test_behind(program, &definitions, alu.operands[0])
            && let Some(mut folded) = fold(alu, test).filter(|folded| fits(program, &[*folded]))
        {
            folded.origin = context.origins.merge(alu.origin, producer.origin);
            (program.insts[position], changed) = (Inst::Alu(folded), true);
        }
    }
    Ok(changed)
}

fn test_behind(
    program: &Program,
    definitions: &Definitions,
    boolean: Source,
) -> Option<(Test, Alu)> {
    let producer_of = |source: Source| definitions.movable(program, source.plain_value()?.into());
    let outer = producer_of(boolean)?;
    let inverted = outer.op == Opcode::NotInt;
    let producer = if inverted { producer_of(outer.operands[0])? } else { outer };
    let Some(Comparison(condition, domain, Outcome::Mask)) = producer.op.comparison() else {
        return None;
    };
    let operands = [producer.operands[0], producer.operands[1]];
    let mask = if inverted { outer.operands[0] } else { boolean };
    Some((Test { condition, domain, operands, inverted, mask }, producer))
}

fn fold(alu: Alu, test: Test) -> Option<Alu> {
    let outcome = alu.op.comparison()?.2;
    if outcome != Outcome::Choice {
        // An inverted ordering of floats stays, but its mask can be tested for zero directly.
        let is_clear = Test {
            condition: Condition::Equal,
            domain: Domain::Signed,
            operands: [test.mask, Source::ZERO],
            inverted: false,
            ..test
        };
        return match test.into_operation(alu, outcome) {
            None if test.inverted => is_clear.into_operation(alu, outcome),
            folded => folded,
        };
    }
    let [_, if_false, if_true] = alu.operands;
    let is_float = test.domain == Domain::Float;
    match (if_true, if_false) {
        (Source::ONE, Source::ZERO) if is_float => test.into_operation(alu, Outcome::Number),
        (Source::ZERO, Source::ONE) if is_float => {
            let inverse = Test { inverted: !test.inverted, ..test };
            inverse
                .into_operation(alu, Outcome::Number)
                .or_else(|| test.into_choice(alu, if_true, if_false))
        }
        _ => test.into_choice(alu, if_true, if_false),
    }
}

impl Test {
    fn into_operation(self, mut alu: Alu, outcome: Outcome) -> Option<Alu> {
        let [a, b] = self.operands;
        // Reversing an ordering changes the result for NaN.
        let may_reverse = self.domain != Domain::Float;
        let (condition, operands) = match self.condition {
            condition if !self.inverted => (condition, [a, b]),
            Condition::Equal => (Condition::NotEqual, [a, b]),
            Condition::NotEqual => (Condition::Equal, [a, b]),
            Condition::Greater if may_reverse => (Condition::GreaterOrEqual, [b, a]),
            Condition::GreaterOrEqual if may_reverse => (Condition::Greater, [b, a]),
            _ => return None,
        };
        alu.rewrite(Comparison(condition, self.domain, outcome).opcode()?, &operands);
        Some(alu)
    }

    /// A select can only compare with zero.
    fn into_choice(self, mut alu: Alu, if_true: Source, if_false: Source) -> Option<Alu> {
        use Condition::*;
        let [a, b] = self.operands;
        let is_float = self.domain == Domain::Float;
        let (condition, tested, swaps) = match (self.condition, a, b) {
            (Equal | NotEqual, tested, Source::ZERO) | (Equal | NotEqual, Source::ZERO, tested) => {
                (Equal, Source { absolute: false, ..tested }, self.condition == NotEqual)
            }
            (condition, tested, Source::ZERO) => (condition, tested, false),
            (condition, Source::ZERO, tested) if is_float => (condition, tested.negated(), false),
            (Greater, Source::ZERO, tested) => (GreaterOrEqual, tested, true),
            (GreaterOrEqual, Source::ZERO, tested) => (Greater, tested, true),
            _ => return None,
        };
        let (first, second) =
            if swaps == self.inverted { (if_true, if_false) } else { (if_false, if_true) };
        let op = Comparison(condition, self.domain, Outcome::Choice).opcode()?;
        alu.rewrite(op, &[tested, first, second]);
        Some(alu)
    }
}
