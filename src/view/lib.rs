//! Plain data that describes code. It knows no target: the compiler describes listings, a slot
//! grid, live ranges and bit fields, and the command or the page shows what it is given.

mod choice;
pub mod cycles;
mod decision;
mod diff;
mod digest;
mod encoding;
pub mod external;
pub mod graph;
mod grid;
mod heuristic;
pub mod layers;
mod listing;
mod phrases;
pub mod preview;
pub mod reduction;
mod registers;
pub mod schedule;
mod sort;
mod stage;
mod stats;
mod text;
pub mod transformation;
mod tree;

pub use choice::Choice;
pub use decision::{Decision, DependenceKind, Rule};
pub use diff::{ChangedLine, Diff, DiffEntry, DiffRow};
pub use digest::Fnv;
pub use encoding::{BitField, EncodedRow, Encoding};
pub use grid::{Cell, CellKind, Column, Forward, Grid, GridRow};
pub use heuristic::Heuristic;
pub use listing::{Block, Line, Listing, Token, TokenKind};
pub use phrases::{capitalised, counted, single_spaced};
pub use registers::{LiveRange, RegisterChart, Transfer, TransferKind};
pub use sort::Sort;
pub use stage::Stage;
pub use stats::{Gauge, Stats};
pub use tree::IntoTree;

/// An entry in the compiler's table of origins. Every instruction of every IR has its own.
pub type OriginId = u32;

/// The highest factor by which a loop is unrolled.
pub const MAX_UNROLL_FACTOR: u32 = 64;

/// Text that is usually a constant in the compiler.
pub type Text = std::borrow::Cow<'static, str>;
