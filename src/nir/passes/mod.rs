//! The passes over NIR, one in each file, and the groups in which pipelines run them.

mod algebraic;
mod bool_to_float;
mod branches_to_selects;
mod clamp_colors;
mod constant_fold;
mod copy_prop;
mod cse;
mod dead_code;
mod dead_control_flow;
mod flatten_chains;
mod from_ssa;
mod inline;
mod int_to_float;
mod lower_alu;
mod lower_bits;
mod lower_indirect;
mod lower_io;
mod lower_projection;
mod lower_returns;
mod lower_sampler_state;
mod merge_jumps;
mod mesa_layout;
mod outputs_to_temporaries;
mod partial_unroll;
mod raise;
mod raise_io;
mod scalarize;
mod shrink_vectors;
mod simplify_phis;
mod unroll;
mod vars_to_ssa;
pub mod varyings;
mod vectorize;

pub use algebraic::ALGEBRAIC;
use base::trace::Pass;
pub use bool_to_float::{BOOL_TO_FLOAT, BOOL_TO_INT32};
pub use branches_to_selects::BRANCHES_TO_SELECTS;
pub use clamp_colors::CLAMP_COLORS;
pub use constant_fold::CONSTANT_FOLD;
pub use copy_prop::COPY_PROP;
pub use cse::CSE;
pub use dead_code::DEAD_CODE;
pub use dead_control_flow::DEAD_CONTROL_FLOW;
pub use flatten_chains::FLATTEN_CHAINS;
pub use from_ssa::FROM_SSA;
pub use inline::INLINE;
pub use int_to_float::INT_TO_FLOAT;
pub use lower_alu::LOWER_ALU;
pub use lower_indirect::LOWER_INDIRECT;
pub use lower_io::LOWER_IO;
pub use lower_projection::LOWER_PROJECTION;
pub use lower_returns::LOWER_RETURNS;
pub use lower_sampler_state::{LOWER_CUBE_LAYERS, LOWER_SAMPLER_STATE};
pub use merge_jumps::MERGE_JUMPS;
pub use mesa_layout::{MESA_LAYOUT, mesa_layout};
pub use outputs_to_temporaries::OUTPUTS_TO_TEMPORARIES;
pub use partial_unroll::PARTIAL_UNROLL;
pub use raise::{EXPAND_R600_OPERATIONS, REGISTERS_TO_VARIABLES, RESTORE_TYPES};
pub use raise_io::{GATHER_IO, REMOVE_VIEWPORT};
pub use scalarize::{SCALARIZE, split_operations};
pub use shrink_vectors::SHRINK_VECTORS;
pub use simplify_phis::SIMPLIFY_PHIS;
pub use unroll::UNROLL;
pub use vars_to_ssa::VARS_TO_SSA;
pub use vectorize::{VectorRules, vectorize};

use super::Shader;
pub use super::zero_signs::KEEP_ZERO_SIGNS;

/// Removes the copies that a pass has left.
pub const TIDY: &[Pass<Shader>] = &[COPY_PROP, DEAD_CODE];

/// Simplifies straight-line code. It is safe at any point before `from_ssa`.
pub const CLEANUP: &[Pass<Shader>] =
    &[COPY_PROP, CONSTANT_FOLD, CSE, DEAD_CODE, ALGEBRAIC, SHRINK_VECTORS];

/// Every optimisation, including those of control flow. It must run before booleans are lowered.
pub const OPTIMIZE: &[Pass<Shader>] = &[
    VARS_TO_SSA,
    COPY_PROP,
    CONSTANT_FOLD,
    CSE,
    DEAD_CODE,
    ALGEBRAIC,
    SIMPLIFY_PHIS,
    DEAD_CONTROL_FLOW,
    MERGE_JUMPS,
    BRANCHES_TO_SELECTS,
    UNROLL,
    SHRINK_VECTORS,
];
