//! What every part of the compiler stands on. It knows no IR and no target.

pub mod machine;
pub mod source;
pub mod trace;
