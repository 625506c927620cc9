//! Register allocation by lane.
//!
//! It has three parts. First, each value that lives across blocks gets fixed lanes. The scheduler
//! then finds lanes for the other values as it goes, because with only 24 lanes, what fits decides
//! what can be scheduled. Last, every mask and swizzle is rewritten for the chosen lanes.

mod assign;
mod demote;
mod global;
mod lanes;
mod liveness;

pub use assign::ASSIGN_REGISTERS;
pub use global::{ALLOCATE_GLOBALS, allocate_globals};
pub use lanes::{LaneSet, Request, register_limit};
pub use liveness::Liveness;
