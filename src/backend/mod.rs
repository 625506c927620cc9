//! The back ends.

pub mod mali_gp;
pub mod mali_pp;
pub mod r600;
