//! The NIR passes that only this back end needs. They choose forms that are cheap on the PP.

mod constants;

use base::trace::Pass;
pub use constants::CHECK_CONSTANTS;
use nir::passes::{VectorRules, vectorize};
use nir::{AluOp, Inst, RuleSet, Shader};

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

pub const VECTORIZE: Pass<Shader> = Pass::simplifying(
    "vectorize",
    "Merges narrow operations on the same values, such as neighbouring texture coordinates, into one vector operation.",
    |shader, context| {
        let rules = VectorRules { widens, mixes_uniforms: true, max_distance: 8 };
        vectorize(shader, context, &rules)
    },
);

/// Whether an operation gains from vectorising. Transcendental functions are scalar in hardware,
/// and a scalar comparison usually folds into a select or a branch at no cost.
fn widens(inst: &Inst) -> bool {
    use AluOp::*;
    match inst.alu_op() {
        Some(Frcp | Fsqrt | Frsq | Fexp2 | Flog2 | FsinTurns | FcosTurns) => false,
        Some(Slt | Sge | Seq | Sne) => inst.width > 1,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_idiom_holds_for_nan_infinity_and_both_zeros() {
        assert_eq!(super::RULES.counterexamples(), [""; 0]);
    }
}
