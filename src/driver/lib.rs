//! Recognises input and takes it through a target's pipelines; [`exec`] then draws with the result.
//! It names no back end: all that it knows of one comes through [`Target`].

pub mod advice;
mod compilation;
pub mod exec;
pub mod external;
mod input;
pub mod patch;
mod pipeline;
mod readers;

pub use backend::{Target, Targets};
pub use compilation::{Compilation, CompiledStage, Product, Request, compile};
pub use input::{
    DetectedInput, IncludedFile, InputFile, InputKind, Library, Parameter, Section,
    default_version, glsl_kind, parse_define, path_beside, path_in, test_sections,
};
pub use pipeline::passes;
pub use readers::recognise;

/// Bare machine words, written in hex.
pub mod hex {
    pub use crate::readers::hex::parse;
}

/// A graphics driver's debug log, and our own compilation written in the same form.
pub mod log {
    pub use crate::readers::log::{
        Author, Imported, Log, LogShader, is_substitute, unsupported_chip, write,
    };
}
