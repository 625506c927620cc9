//! Runs compiled programs on any executor: single invocations, whole draws, and `.shader_test` files.

pub mod cycles;
mod draw;
mod group;
pub mod invoke;
pub mod preview;
pub mod shader_test;
mod uniforms;
mod words;
