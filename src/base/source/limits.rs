//! Limits on the work that one input can cause. An input that passes one gets a diagnostic that
//! names the limit.

/// Bytes in one source file.
pub const SOURCE_BYTES: usize = 4 << 20;
/// Bytes in a driver's log, of which only one shader is read at a time.
pub const LOG_BYTES: usize = 256 << 20;
/// Depth of brackets, statements and macro calls. Browsers allow only a few thousand stack frames.
pub const NESTING: usize = 256;
/// Tokens in one compilation unit after macro expansion.
pub const TOKENS: usize = 1 << 20;
/// Scalars in one variable.
pub const VARIABLE_SCALARS: usize = 1 << 16;
/// Instructions in one stage after inlining and lowering.
pub const INSTRUCTIONS: usize = 1 << 17;
/// Instructions or machine words that one invocation may execute.
pub const EXECUTION_STEPS: u64 = 1 << 24;
/// Vectors in all local variables of a stage that is to be run.
pub const LOCAL_VECTORS: usize = 1 << 20;
/// The largest factor by which a loop can be asked to be unrolled.
pub const UNROLL_FACTOR: u32 = view::MAX_UNROLL_FACTOR;
/// Files that one program includes.
pub const INCLUDED_FILES: usize = 1024;
