//! Machine code as the page shows it.

mod budget;
mod chart;
mod encoding;
mod flow;
pub mod glossary;
mod grid;

pub use budget::budget;
pub use chart::chart;
pub use encoding::encoding;
pub use flow::flow;
pub use grid::grid;
