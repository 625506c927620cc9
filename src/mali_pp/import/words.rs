//! Imports machine words that were not compiled here.

use backend::flow::loops;
use backend::{DecodeError, ImportedWords, OriginOf};

use crate::code::PixelCode;
use crate::isa::{self, Access, Decoded, Operation, Unit};

impl PixelCode {
    pub fn import(words: ImportedWords, origin: OriginOf) -> Result<Self, DecodeError> {
        let ImportedWords { dwords, layout, interface } = words;
        let instructions = isa::decode(&dwords)?;
        let origins = instructions.iter().map(|Decoded { offset, instruction, .. }| {
            Unit::ALL.map(|unit| instruction.get(unit).map(|_| origin(*offset, unit as u8)))
        });
        Ok(Self {
            origins: origins.collect(),
            dwords,
            instructions,
            layout,
            interface,
            ppir: None,
            unscheduled: None,
            schedulers: Vec::new(),
        })
    }

    /// The first and last instruction of each loop, as the backward branches show them.
    pub fn loops_in_words(&self) -> Vec<(usize, usize)> {
        loops((0..self.instructions.len()).map(|index| self.branch_target(index)))
    }
}

/// Words do not say why a value goes to the stack, so any access without an index counts as a spill
/// or a fill.
pub fn looks_like_spill_or_fill(operation: &Operation) -> bool {
    matches!(operation, Operation::Load(access) | Operation::Store(access)
        if access.memory == Access::STACK && access.address.offset.is_none())
}
