//! Reads what was not compiled here: machine words, and the logs that Mesa's driver prints.

mod log;
mod words;

pub use words::{ImportedCode, falls_through, is_transfer, label};
