//! The back ends, and the interface through which the driver sees them.

pub mod budget;
pub mod flow;
mod interface;
pub mod log;
pub mod mali_gp;
pub mod mali_pp;
pub mod metal;
pub mod r600;
pub mod study;
#[cfg(test)]
mod tests;

pub use interface::{Backend, Code, Foreign, OriginOf, Violation};
