//! What the tests of several crates share. It names no back end, so editing one does not rebuild it.

mod files;
mod passes;
pub mod refusals;
mod shaders;

pub use files::{files_below, is_thorough, project_path, read_text, say_skipped, shared};
pub use passes::before_and_after;
pub use shaders::{Given, clean, code, code_in_log, compile_alone, run_once, shade};
