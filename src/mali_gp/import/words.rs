//! Words that were not compiled here, dressed as a scheduled program so that they share its views.

use backend::flow::{Flow, loops};
use backend::{Code, ImportedWords, OriginOf};
use base::machine::{Executor, Layout};
use view::{Encoding, Grid, Listing, RegisterChart, Stats};

use crate::code::GpCode;
use crate::ir::NodeId;
use crate::ir::assembly::{Assembly, BlockStart, FIRST_STORE_COLUMN, Note, Purpose, WordNotes};
use crate::isa::{Instruction, REGISTERS, Unit};

pub struct ImportedCode(GpCode);

impl ImportedCode {
    pub fn new(imported: ImportedWords, words: Vec<Instruction>, origin: OriginOf) -> Self {
        let notes = (0..).zip(&words).map(|(at, &word)| notes(at, word, origin)).collect();
        let loops = loops(words.iter().map(|word| word.branch_target()));
        Self(GpCode::new(Assembly {
            interface: imported.interface,
            layout: imported.layout,
            notes,
            blocks: blocks(&words, &loops),
            residences: Vec::new(),
            spill_slots: 0..0,
            register_lanes: 4 * REGISTERS as u32,
            loops: loops.len() as u32,
            words,
        }))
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
    starts.sort_unstable();
    starts.dedup();
    let depth =
        |word| loops.iter().filter(|(first, last)| (*first..=*last).contains(&word)).count();
    starts.into_iter().map(|word| BlockStart { word, depth: depth(word) as u32 }).collect()
}

impl Code for ImportedCode {
    fn dwords(&self) -> &[u32] {
        self.0.dwords()
    }

    fn layout(&self) -> &Layout {
        self.0.layout()
    }

    fn stats(&self) -> Stats {
        self.0.stats()
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        self.0.executor()
    }

    fn assembly(&self) -> Listing {
        self.0.assembly()
    }

    fn schedule(&self) -> Grid {
        self.0.schedule()
    }

    fn registers(&self) -> RegisterChart {
        crate::views::flow(&self.0.assembly).chart()
    }

    fn encoding(&self) -> Encoding {
        self.0.encoding()
    }

    fn flow(&self) -> Option<Flow> {
        Some(crate::views::flow(&self.0.assembly))
    }
}
