//! What the page and the compiler's worker say to each other, and what the page stores: links and
//! its saved state. The compiler's own crates know nothing of it.

pub mod compare;
pub mod debug;
pub mod history;
pub mod learn;
pub mod link;
pub mod log;
pub mod message;
mod program;
mod state;
pub mod tune;

pub use program::{Options, Program, Source, SourceSpan};
pub use state::{Build, DiffStyle, Panes, PassChoice, Selection, State};
