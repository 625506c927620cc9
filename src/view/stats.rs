//! The size of one stage's code.

use serde::{Deserialize, Serialize};

use crate::Text;

/// A figure is absent where the chip has no such thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    /// VLIW instructions, on the Mali units and the textbook machine.
    pub words: Option<u32>,
    pub alu_groups: Option<u32>,
    /// Filled ALU slots, moves included.
    pub alu_instrs: Option<u32>,
    pub cf_instrs: Option<u32>,
    pub dwords: Option<u32>,
    /// Registers. They have four lanes on the real chips, and one on the textbook machine.
    pub gprs: Option<u32>,
    pub stack: Option<u32>,
    pub loops: Option<u32>,
    pub spills: Option<u32>,
    pub fills: Option<u32>,
    /// ALU slots that the words or groups offer, filled or not.
    pub alu_slots: Option<u32>,
    /// The most words that the chip can hold.
    pub word_limit: Option<u32>,
}

impl Stats {
    /// The figure by which code size is compared: words or ALU groups.
    pub fn size(&self) -> Option<u32> {
        self.words.or(self.alu_groups)
    }
}

/// How much of one resource the code uses, and how much the chip has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    pub label: Text,
    pub used: u32,
    pub limit: Option<u32>,
    pub help: Text,
}
