//! What a back end must offer the driver, and what the back ends share.

pub mod assembly;
pub mod budget;
pub mod chart;
mod decode_error;
pub mod flow;
mod interface;
pub mod log;
mod machines;
pub mod proof;
mod reader;
pub mod schedule;
mod target;

pub use decode_error::DecodeError;
pub use interface::{Backend, Code, Driver, ImportedWords, OriginOf, Violation};
pub use machines::{MachineError, Machines, Variations};
pub use reader::{IrLanguage, IrReader};
pub use target::{Target, TargetEntry, Targets};
