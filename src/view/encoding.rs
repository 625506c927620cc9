//! Machine code, split into fields that explain themselves.

use serde::{Deserialize, Serialize};

use crate::{OriginId, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    pub rows: Vec<EncodedRow>,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EncodedRow {
    /// In dwords from the start of the program.
    pub offset: u32,
    pub dwords: Vec<u32>,
    /// In order of their lowest bit. Bits outside every field are padding.
    pub fields: Vec<BitField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BitField {
    /// The unit or part of the instruction that the field steers.
    pub unit: Text,
    pub name: Text,
    /// Bit 0 is the least significant bit of the row's first dword.
    pub low_bit: u32,
    /// At most 32.
    pub width: u32,
    /// What this value means, such as `$1.x` or `add`.
    pub meaning: String,
    pub help: Text,
    pub origin: Option<OriginId>,
}
