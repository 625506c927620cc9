//! What a back end must offer the driver, and what the back ends share.

pub mod budget;
pub mod flow;
mod interface;
pub mod log;
mod reader;
pub mod study;
mod target;

pub use interface::{Backend, Code, ImportedWords, OriginOf, Violation};
pub use reader::{IrLanguage, IrReader};
pub use target::{Target, TargetEntry, Targets};
