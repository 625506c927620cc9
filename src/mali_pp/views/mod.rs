//! Machine code as the page shows it.

mod budget;
mod chart;
mod flow;
pub mod glossary;

pub use budget::budget;
pub use chart::chart;
pub use flow::flow;
