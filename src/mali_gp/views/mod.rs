//! A scheduled program as the page shows it.

mod budget;
mod chart;
mod encoding;
mod flow;
pub mod glossary;
mod grid;
mod slot_table;

pub use budget::budget;
pub use chart::chart;
pub use encoding::encoding;
pub use flow::flow;
pub use grid::grid;
pub use slot_table::slot_table;

fn word_label(at: usize) -> String {
    format!("{at:03}")
}
