//! Source files, positions in them, and what the compiler has to say about them.

mod diagnostic;
mod files;
pub mod limits;
mod stage;
mod text;

pub use diagnostic::{Diagnostic, Failure, Severity};
pub use files::{FileId, Sources, Span};
pub use stage::Stage;
pub use text::{decode_text, plain_characters};
