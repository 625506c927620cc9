//! Finds miscompiles: runs a program after every pass, and as machine code, on the same inputs.

mod bench;
mod check;
mod checker;
mod culprit;
pub mod executed;
mod expectation;
pub mod export;
pub mod fuzz;
pub mod generate;
mod inputs;
mod log;
mod random;
pub mod reduce;
mod steer;
#[cfg(test)]
mod tests;
mod trial;

pub use bench::{Bench, Case, Trial};
pub use check::{
    Coverage, Culprit, Effort, Mismatch, Verdict, check, check_stage, describe_agreement,
};
pub use checker::output_lines;
pub use inputs::{NamedInput, Role};
