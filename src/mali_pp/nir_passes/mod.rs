//! The NIR passes that only this back end needs. They choose forms that are cheap on the PP.

mod constants;
mod split;
mod transpose;

use base::trace::Pass;
pub use constants::CHECK_CONSTANTS;
use nir::passes::{VectorRules, vectorize};
use nir::{AluOp, Inst, RuleSet, Shader};
pub use split::SPLIT_LANES;
pub use transpose::TRANSPOSE_SUMS;

pub const IDIOMS: Pass<Shader> = Pass::simplifying(
    "pp_idioms",
    "Writes selects as arithmetic where that is safe, since an instruction has one select but three multipliers.",
    |shader, context| RULES.apply(shader, context),
);

/// Only constants may be multiplied by a condition: anything else could be infinite, or unwritten.
static RULES: RuleSet = RuleSet::new(&[
    "(fcsel a:flag (fadd:once b 1.0) b) ~0> (fadd b a)",
    "(fcsel a:flag (fadd:once b c:moderate) b) ~0> (fadd b (fmul a c))",
    "(fcsel a:flag b:moderate 0.0) ~0> (fmul a b)",
]);

pub const JOIN_LANES: Pass<Shader> = Pass::simplifying(
    "join_lanes",
    "Merges what is left of the lanes of each vector operation.",
    |shader, context| {
        let rules = VectorRules {
            widens: has_vector_form,
            mixes_uniforms: true,
            max_distance: 4,
            within_expression: true,
        };
        vectorize(shader, context, &rules)
    },
);

pub const VECTORIZE: Pass<Shader> = Pass::simplifying(
    "vectorize",
    "Merges narrow operations on the same values, such as neighbouring texture coordinates, into one vector operation.",
    |shader, context| {
        let rules =
            VectorRules { widens, mixes_uniforms: true, max_distance: 8, within_expression: false };
        vectorize(shader, context, &rules)
    },
);

/// Transcendental functions are scalar in hardware.
fn has_vector_form(inst: &Inst) -> bool {
    use AluOp::*;
    !matches!(inst.alu_op(), Some(Frcp | Fsqrt | Frsq | Fexp2 | Flog2 | FsinTurns | FcosTurns))
}

/// A scalar comparison usually folds into a select or a branch at no cost.
fn widens(inst: &Inst) -> bool {
    use AluOp::*;
    has_vector_form(inst)
        && (inst.width > 1 || !matches!(inst.alu_op(), Some(Slt | Sge | Seq | Sne)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_idiom_holds_for_nan_infinity_and_both_zeros() {
        assert_eq!(super::RULES.counterexamples(), [""; 0]);
    }
}
