//! Slotscope: a shader compiler for VLIW GPUs that can explain itself.

// The page uses only part of the library, so unused code is judged in the build with the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod backend;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod driver;
mod exec;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod glsl;
mod hunt;
mod machine;
mod nir;
mod source;
mod studio;
#[cfg(test)]
mod test_support;
mod trace;

pub use driver::Explorer;
pub use studio::Studio;
