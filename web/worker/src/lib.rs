//! The compiler as a WebAssembly module.
