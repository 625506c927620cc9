//! The passes that remove from the IR what Metal lacks. Each has a file of its own.

mod buffer_layout;
mod built_ins;
mod clamp_indices;
mod guard_integers;
mod module_scope_vars;
mod rename;
mod shader_io;
mod split_samplers;
mod value_to_let;
mod values_to_variables;

use base::trace::Step;
pub use values_to_variables::VALUES_TO_VARIABLES;

use crate::ir::Module;

pub const PIPELINE: &[Step<Module>] = &[
    Step::Once(split_samplers::SPLIT_SAMPLERS),
    Step::Once(built_ins::REPLACE_BUILT_INS),
    Step::Once(guard_integers::GUARD_INTEGERS),
    Step::Once(clamp_indices::CLAMP_INDICES),
    // This must run before pointers to buffers become members of a struct.
    Step::Once(buffer_layout::BUFFER_LAYOUT),
    // This must run before the entry point gets the parameters that Metal binds.
    Step::Once(shader_io::SHADER_IO),
    Step::Once(module_scope_vars::MODULE_SCOPE_VARS),
    Step::Once(VALUES_TO_VARIABLES),
    // This must follow every pass that adds instructions, since the writer folds whatever has no
    // `let`.
    Step::Once(value_to_let::VALUE_TO_LET),
    Step::Once(rename::RENAME_KEYWORDS),
];
