//! Finds miscompiles: runs a program after every pass, and as machine code, on the same inputs.

mod check;
mod checker;
mod expectation;
#[cfg(test)]
mod generate;
mod page;
mod random;
#[cfg(test)]
mod tests;
mod trial;

pub use check::{Mismatch, Verdict, check, check_stages};
pub use page::check_program;
