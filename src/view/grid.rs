//! A schedule: a row for each machine word and a column for each unit.

use serde::{Deserialize, Serialize};

use crate::{OriginId, Rule, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub columns: Vec<Column>,
    pub rows: Vec<GridRow>,
    pub forwards: Vec<Forward>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: Text,
    pub help: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GridRow {
    /// A band across all columns: the start of a block or clause, or an instruction outside any word.
    Band { text: String, depth: u32, origin: Option<OriginId> },
    /// One word, with a cell or a gap for each column.
    Word { label: String, cells: Vec<Option<Cell>> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// A few characters, such as the opcode.
    pub text: String,
    /// The whole operation, as the disassembler prints it.
    pub detail: String,
    pub kind: CellKind,
    pub origin: Option<OriginId>,
    pub help: Option<Text>,
    /// The forms that the operation uses which Mesa's code never shows, with where each is known from.
    pub rare_forms: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CellKind {
    Arithmetic,
    /// A copy that computes nothing.
    Move,
    /// A load, a store or a texture fetch.
    Memory,
    /// A spill or a fill.
    Spill,
    Constant,
    Control,
}

/// A result that reaches its reader without a register. Both ends are (row, column).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forward {
    pub from: (u32, u32),
    pub to: (u32, u32),
}
