//! The figures that lessons quote, and the marking of homework.

mod facts;
mod grade;
#[cfg(test)]
mod tests;

pub use facts::facts;
pub use grade::{Grader, Mark};
