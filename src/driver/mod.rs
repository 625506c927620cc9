//! The library's entry point: from source files to every stage's code, for one target.

mod compilation;
pub mod explorer;
mod input;
mod pipeline;
mod readers;
mod rewrites;
mod target;

pub use compilation::{Compilation, CompiledStage, Product, Request, compile};
pub use explorer::Explorer;
pub use input::{InputFile, InputKind, Parameter, Reading, Section, test_sections};
pub use readers::{hex, log};
pub use rewrites::disabled_passes;
pub use target::Target;
