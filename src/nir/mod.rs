//! The nir.
