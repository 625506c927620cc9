//! Finds miscompiles: runs a program after every pass, and as machine code, on the same inputs.
//!
//! [`check`] gives the verdict, [`Reducer`] shrinks a failing shader, [`export_shader_test`] turns
//! it into a piglit test, and [`try_program`] checks a generated program.

mod check;
mod checker;
mod corpus;
mod culprit;
mod executed;
mod expectation;
mod export;
mod fuzz;
mod generate;
mod hard_inputs;
mod harness;
mod inputs;
mod log;
mod mismatch;
mod mutation;
mod oracle;
mod random;
mod random_inputs;
mod reduce;
mod steer;
#[cfg(test)]
mod tests;
mod ties;
mod trial;

pub use backend::proof::Proof;
pub use check::{
    Coverage, Culprit, Effort, Mismatch, Verdict, check, check_stage, describe_agreement,
};
pub use executed::{
    ExecutedOperation, brief_datum, executed_operations, format_datum, rows_of_steps,
    values_by_origin,
};
pub use export::{export_shader_test, why_no_test};
pub use fuzz::{FuzzResult, fuzz_request, plain_fuzz_request, try_program};
pub use generate::Arithmetic;
pub use harness::{Harness, TestCase, TestVector};
pub use inputs::{InputRole, NamedInput};
pub use mismatch::{output_lines, scalar_name};
pub use mutation::{MutantKind, MutantResult, judge_mutants};
pub use reduce::Reducer;
pub use reduce::symptom::{NothingToReduce, why_no_reduction, without_numbers};
