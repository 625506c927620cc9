//! Finds miscompiles: runs a program after every pass, and as machine code, on the same inputs.

mod check;
mod checker;
mod culprit;
mod executed;
mod expectation;
mod export;
mod fuzz;
mod generate;
mod harness;
mod inputs;
mod log;
mod random;
mod random_inputs;
mod reduce;
mod steer;
#[cfg(test)]
mod tests;

pub use check::{
    Coverage, Culprit, Effort, Mismatch, Verdict, check, check_stage, describe_agreement,
};
pub use checker::output_lines;
pub use executed::{
    ExecutedOperation, brief_datum, executed_operations, format_datum, rows_of_steps,
    values_by_origin,
};
pub use export::export_shader_test;
pub use fuzz::{FuzzResult, fuzz_seed, fuzz_settings};
pub use generate::generate_program;
pub use harness::{Harness, TestCase, TestVector};
pub use inputs::{InputRole, NamedInput};
pub use reduce::Reducer;
