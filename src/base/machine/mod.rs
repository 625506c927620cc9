//! What all executors share: values and poison, number models, a stage's interface to the API,
//! the data layout of machine code, texture requests, and the invocation protocol.

mod interface;
mod invocation;
mod layout;
pub mod local_memory;
mod location;
pub mod sampler;
mod texture;
mod trace;
mod uniforms;
mod value;

pub use interface::*;
pub use invocation::*;
pub use layout::*;
pub use location::*;
pub use texture::*;
pub use trace::*;
pub use uniforms::*;
pub use value::*;
