//! Machine code as the page shows it.

mod budget;
mod chart;
mod encoding;
mod flow;
pub mod glossary;
mod grid;
mod stats;

pub use budget::budget;
pub use chart::chart;
pub use encoding::encoding;
pub use flow::flow;
pub use grid::grid;
pub use stats::stats;

/// Imported instructions are labelled by offset, as branches and Mesa's listing refer to them.
fn offset_label(decoded: &crate::isa::Decoded) -> String {
    format!("@{}", decoded.offset)
}
