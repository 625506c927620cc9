//! NIR: SSA with structured control flow, shared by all targets.
//!
//! A function is a flat list of instructions in which `If`, `Else`, `EndIf`, `Loop` and `EndLoop`
//! are instructions too. Every value is defined earlier in the list than all of its uses, so a
//! pass is one sweep, with no recursion however deep the source nests. [`Op`] gives the details and
//! `validate.rs` the invariants.
//!
//! **The front end emits** variables, derefs, loads, stores and calls, and need not make phis.
//! - A load or store moves one scalar, vector or matrix column. A deref never names a lane: use a
//!   swizzle, a write mask, or [`Builder::extract`] and [`Builder::insert`] for a run-time index.
//! - Globals are `Temporary` variables, initialised at the top of the entry point. Outputs are
//!   read and written in place. Inputs, outputs and uniforms have their locations.
//! - A call's sources are values or derefs (of samplers, or of the caller's temporaries), and it has
//!   no result. There is no recursion, so one variable serves all calls of a function.
//! - Members of uniform blocks are read by `LoadUbo`. Projection is left to the `Projector` source.
//!
//! **A back end receives** one function in SSA form with no derefs or variables, and with true
//! integers and booleans. Local arrays that are indexed at run time have become selects or array
//! registers. Offsets of uniform loads, and of per-vertex I/O, may be run-time values; all other I/O
//! is direct. Outputs are stored once, at the end or before each `EmitVertex`, except in a
//! tessellation control shader. The back end then runs the late passes that it wants.

mod alu;
mod builder;
pub mod faults;
mod instruction;
mod interpret;
mod liveness;
mod loops;
mod notation;
mod options;
pub mod passes;
mod path;
mod print;
mod range;
pub mod read;
mod rewrite;
mod rules;
mod shader;
mod snapshot;
mod structure;
mod types;
mod validate;
mod zero_signs;

pub use alu::{AluOp, AluOpSet};
pub use builder::Builder;
pub use instruction::{
    Inst, Io, Op, Src, Swizzle, Tex, TexOp, TexRole, Value, letters, mask_lanes,
};
pub use options::{Options, VaryingPacking};
use rewrite::Forwarding;
pub use rewrite::{Rewrite, rewrite, try_rewrite, use_counts};
pub use rules::RuleSet;
pub use shader::{Function, FunctionId, Mode, Precision, Shader, Var, Variable};
pub use structure::{Structure, follows_jump, phis_after};
pub use types::{Member, Type, TypeId, Types};

pub use self::notation::LIKE_MESA;
