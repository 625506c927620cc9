//! What every other crate of the compiler depends on: source files and diagnostics, the model of
//! execution that interpreters and simulators share, and the pass runner. It knows no IR and no
//! target.

pub mod machine;
pub mod source;
pub mod trace;
