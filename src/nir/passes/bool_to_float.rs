//! Lowers booleans to the form in which the chip holds them: floats, or 32-bit masks.

use base::machine::Scalar;
use base::trace::{Context, Pass, PassResult};

use super::int_to_float::retype;
use crate::{Rewrite, RuleSet, Shader, rewrite};

/// This pass must follow `int_to_float`, after which the integer operations work only on booleans.
pub const BOOL_TO_FLOAT: Pass<Shader> = Pass::required(
    "bool_to_float",
    "Represents booleans as 0.0 and 1.0, and logic as arithmetic.",
    run,
);

/// A true boolean already has every bit set, so this pass changes only how booleans are printed.
pub const BOOL_TO_INT32: Pass<Shader> =
    Pass::required("bool_to_int32", "Represents booleans as 32 zeros or 32 ones.", |shader, _| {
        shader.wide_booleans = true;
        Ok(shader.iter().any(|(_, inst)| inst.scalar == Scalar::Bool))
    });

static RULES: RuleSet = RuleSet::new(&[
    "(flt a b) => (slt a b)",
    "(fge a b) => (sge a b)",
    "(feq a b) => (seq a b)",
    "(fneu a b) => (sne a b)",
    "(ieq a b) => (seq a b)",
    "(ine a b) => (sne a b)",
    "(ixor a b) => (sne a b)",
    "(iand a b) => (fmul a b)",
    "(ior a b) => (fmax a b)",
    "(inot a) => (slt a 1.0)",
    "(bcsel a b c) => (fcsel a b c)",
    "(b2f32 a) => a",
]);

fn run(shader: &mut Shader, context: &mut Context) -> PassResult {
    let changed =
        rewrite(shader, context, |builder, value| match RULES.lowering(builder, value) {
            Some(replacement) => Rewrite::Replace(replacement),
            None => retype(builder.shader, value, |scalar| scalar == Scalar::Bool),
        })?;
    if changed {
        super::lower_alu::run(shader, context)?;
    }
    Ok(changed)
}
