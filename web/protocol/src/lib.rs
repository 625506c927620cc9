//! What the page and the compiler's worker say to each other, and what the page stores: links and
//! its saved state. The compiler's own crates know nothing of it.
//!
//! [`request`] lists everything that the page can ask. [`State`] is what a [`link`] holds.

pub mod compare;
pub mod debug;
pub mod editor;
pub mod history;
mod layout;
pub mod learn;
mod lenient;
pub mod link;
pub mod log;
pub mod message;
mod program;
pub mod request;
mod state;
pub mod tune;

pub use layout::{Mode, Pane, Panes};
pub use program::{Include, LoggedRun, Options, Patch, Program, Source, SourceSpan};
pub use state::{Build, DiffStyle, PassChoice, Selection, State};
pub use view::{Heuristic, Stage};
