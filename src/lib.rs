//! Slotscope: a shader compiler for VLIW GPUs that can explain itself.
//!
//! [`compile`] turns GLSL into machine code for the Mali-400, Evergreen or Cayman, or into Metal.
//! It is the whole of the stable interface, and gives the same bytes on every platform.
//!
//! ```
//! let text = "varying vec4 colour; void main() { gl_FragColor = colour * colour; }";
//! let shaders = slotscope::compile("cayman", &[("square.frag", text)])?;
//! assert_eq!(shaders[0].stage(), "fs");
//! assert!(shaders[0].assembly().contains("MUL"));
//! assert!(!shaders[0].dwords().is_empty());
//! # Ok::<(), slotscope::Error>(())
//! ```

// The page uses only part of the library, so unused code is judged in the build with the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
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

pub use api::{Error, Shader, compile};
// For the page's own worker, which is built together with the library.
#[doc(hidden)]
pub use {api::compile_program, driver::Explorer, studio::Studio};
