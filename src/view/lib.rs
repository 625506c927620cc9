//! Plain data shared by the compiler and the page. It knows no target: the compiler describes
//! listings, a slot grid, live ranges and bit fields, and the page draws what it is given.

pub mod compare;
pub mod debug;
mod decision;
mod diff;
mod digest;
mod encoding;
pub mod graph;
mod grid;
pub mod history;
pub mod layers;
pub mod learn;
pub mod link;
mod listing;
pub mod log;
pub mod message;
mod program;
mod registers;
mod state;
mod stats;
mod text;
pub mod tune;

pub use decision::{Decision, DependenceKind, Rule};
pub use diff::{ChangedLine, Diff, DiffEntry, DiffRow};
pub use digest::Fnv;
pub use encoding::{BitField, EncodedRow, Encoding};
pub use grid::{Cell, CellKind, Column, Forward, Grid, GridRow};
pub use listing::{Block, Line, Listing, Token, TokenKind};
pub use program::{Options, Program, Source, SourceSpan};
pub use registers::{LiveRange, RegisterChart, Transfer, TransferKind};
pub use state::{Build, DiffStyle, Panes, PassChoice, Selection, State};
pub use stats::Stats;
pub use text::counted;

/// An entry in the compiler's table of origins. Every instruction of every IR has its own.
pub type OriginId = u32;

/// Text that is usually a constant in the compiler.
pub type Text = std::borrow::Cow<'static, str>;
