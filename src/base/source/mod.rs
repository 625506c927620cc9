//! Source files, positions in them, and what the compiler has to say about them.

pub mod cursor;
mod diagnostic;
mod files;
pub mod limits;
mod lines;
mod text;

pub use diagnostic::{Diagnostic, Failure, Severity};
pub use files::{FileId, SourceFile, Sources, Span};
pub use lines::{TextLine, lines, lines_starting_with, without_byte_order_mark};
pub use text::{NotText, SPIRV_TO_GLSL, check_text, decode_text, plain_characters};
pub use view::Stage;
