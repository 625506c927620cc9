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

mod api;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
// This and `compile_request` are for the command and the page's worker, which are built with the library.
#[doc(hidden)]
pub mod targets;

#[doc(hidden)]
pub use api::compile_request;
pub use api::{Error, Shader, compile};
