//! Register allocation by lane.
//!
//! It has three parts. Values that cross blocks get a home first. The scheduler then finds lanes
//! for the rest as it goes, since with 24 lanes what fits decides what can be scheduled. Last, every
//! mask and swizzle is rewritten for the lanes that were chosen.

mod assign;
mod demote;
mod global;
mod lanes;
mod liveness;

pub use assign::ASSIGN_REGISTERS;
pub use global::{ALLOCATE_GLOBALS, allocate_globals};
pub use lanes::{LaneSet, Request, register_limit};
pub use liveness::Liveness;
