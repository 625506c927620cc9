//! The passes over sfn. Each has a file of its own.

mod coalesce;
mod comparisons;
mod copy_backward;
mod copy_forward;
mod dead_code;
mod definitions;
mod distribute;
mod multiply_add;
mod output_modifiers;
pub mod pack_uniforms;

mod selectors;
mod value_numbering;
mod variables;

use base::trace::Step;

use crate::ir::Program;

/// Until `propagate_variables`, only moves read variables. Every other operation depends on SSA
/// values and constants alone, so the passes before it may move or repeat one freely.
pub const OPTIMIZE: &[Step<Program>] = &[
    Step::Once(copy_forward::PROPAGATE_FORWARD),
    Step::Once(value_numbering::NUMBER_VALUES),
    Step::Once(comparisons::FOLD_COMPARISONS),
    // A select that now tests a float can take modifiers.
    Step::Once(copy_forward::PROPAGATE_FORWARD),
    Step::Once(dead_code::REMOVE_DEAD),
    Step::Once(multiply_add::FUSE_MULTIPLY_ADD),
    Step::Once(output_modifiers::FOLD_OUTPUT_MODIFIERS),
    Step::Once(distribute::DISTRIBUTE),
    Step::Once(selectors::FOLD_SELECTORS),
    Step::Once(dead_code::REMOVE_DEAD),
    Step::Once(copy_backward::PROPAGATE_BACKWARD),
    Step::Once(variables::PROPAGATE_VARIABLES),
    Step::Once(coalesce::COALESCE_VECTORS),
    Step::Once(dead_code::REMOVE_DEAD),
];
