//! A scheduled program as the page shows it.

mod chart;
mod encoding;
mod grid;
mod slot_table;

pub use chart::chart;
pub use encoding::encoding;
pub use grid::grid;
pub use slot_table::slot_table;

fn word_label(at: usize) -> String {
    format!("{at:03}")
}
