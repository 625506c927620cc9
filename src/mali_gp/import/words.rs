//! Imports machine words as a scheduled program, so that they share the views of compiled code.

use backend::flow::loops;
use backend::{DecodeError, ImportedWords, OriginOf};
use view::Sort;

use crate::code::GpCode;
use crate::ir::NodeId;
use crate::ir::assembly::{Assembly, BlockStart, Note, Purpose, WordNotes};
use crate::isa::{FIRST_STORE_COLUMN, Instruction, MEMORY_SLOTS, REGISTERS, Unit, decode};

impl GpCode {
    pub fn import(imported: ImportedWords, origin: OriginOf) -> Result<Self, DecodeError> {
        let words = decode(&imported.dwords)?;
        let notes = (0..).zip(&words).map(|(at, &word)| notes(at, word, origin)).collect();
        let loops = loops(words.iter().map(|word| word.branch_target()));
        let mut code = Self::new(Assembly {
            interface: imported.interface,
            layout: imported.layout,
            notes,
            blocks: blocks(&words, &loops),
            residences: Vec::new(),
            spill_slots: MEMORY_SLOTS..MEMORY_SLOTS,
            register_lanes: 4 * REGISTERS as u32,
            loops: loops.len() as u32,
            words,
        });
        code.is_imported = true;
        Ok(code)
    }
}

fn notes(at: u32, word: Instruction, origin: OriginOf) -> WordNotes {
    let mut note = |column: usize, is_move| Note {
        node: NodeId::from_u32(6 * at + column as u32),
        origin: origin(at, column as u8),
        purpose: Purpose::Node,
        is_move,
    };
    let units = Unit::ALL.map(|it| word.operation(it).map(|_| note(it as usize, word.is_move(it))));
    let stored = |lane: u8| word.stored(lane).map(|_| FIRST_STORE_COLUMN + usize::from(lane));
    WordNotes { units, stores: [0, 1, 2, 3].map(|lane| Some(note(stored(lane)?, false))) }
}

fn blocks(words: &[Instruction], loops: &[(usize, usize)]) -> Vec<BlockStart> {
    let ends = words.iter().zip(1..).filter_map(|(word, next)| Some([word.branch_target()?, next]));
    let mut starts: Vec<_> = ends.flatten().chain([0]).collect();
    starts.order();
    starts.dedup();
    let depth =
        |word| loops.iter().filter(|(first, last)| (*first..=*last).contains(&word)).count();
    starts.into_iter().map(|word| BlockStart { word, depth: depth(word) as u32 }).collect()
}
