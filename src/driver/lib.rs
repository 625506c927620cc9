//! Recognises input and takes it through a target's pipelines; [`exec`] then draws with the result.
//! It names no back end: all that it knows of one comes through [`Target`].

mod compilation;
pub mod exec;
mod input;
mod pipeline;
mod readers;

pub use backend::{Target, Targets};
pub use compilation::{Compilation, CompiledStage, Product, Request, compile};
pub use input::{InputFile, InputKind, Parameter, Reading, Section, glsl_kind, test_sections};
pub use pipeline::passes;
pub use readers::{hex, log, recognise};
