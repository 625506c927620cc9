//! Register allocation as a chart: scalar lanes across, machine words down.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::OriginId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RegisterChart {
    /// The scalar lanes that are used, such as `$0.x`. Lanes of one register share the text before the dot.
    pub lanes: Vec<String>,
    /// The label of each step, in program order, as in the grid.
    pub steps: Vec<String>,
    pub ranges: Vec<LiveRange>,
    /// Scalars that are live after each step.
    pub pressure: Vec<u32>,
    /// Scalars that the register file holds.
    pub capacity: u32,
    /// Whether a register holds one scalar, and not four lanes.
    #[serde(skip)]
    pub has_scalar_registers: bool,
    pub transfers: Vec<Transfer>,
}

/// One value's stay in one lane, from the step that writes it to the last that reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveRange {
    pub lane: u32,
    pub first_step: u32,
    pub last_step: u32,
    /// The steps after which it counts towards the pressure. A forwarded value has none, and one
    /// that leaves by a jump or as a result counts after its last step too.
    #[serde(skip)]
    pub held: Range<u32>,
    /// The value's name in the lowered IR.
    pub name: String,
    pub origin: Option<OriginId>,
}

/// A value that goes to memory, or comes back, for want of a register.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transfer {
    pub step: u32,
    pub kind: TransferKind,
    pub origin: Option<OriginId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TransferKind {
    Spill,
    Fill,
}
