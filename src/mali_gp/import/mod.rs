//! Reads what was not compiled here: machine words, and the logs that Mesa's driver prints.

mod log;
mod words;
