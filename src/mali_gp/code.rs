//! Finished machine code, whether it was compiled here or imported.

use backend::Code;
use backend::budget::Budget;
use backend::flow::Flow;
use backend::proof::Proof;
use backend::schedule::BlockScheduler;
use base::machine::{Executor, Layout, NumberModel};
use base::trace::Snapshot;
use view::{Encoding, Grid, Listing, RegisterChart, Stats};

use crate::ir::Program;
use crate::ir::assembly::{Assembly, Note, WordNotes};
use crate::isa::{self, Annotations, Destination, Unit, WORD_LIMIT};
use crate::views;

pub struct GpCode {
    pub assembly: Assembly,
    /// The IR from just before scheduling, which is kept for the proof if passes are recorded.
    pub unscheduled: Option<Program>,
    pub schedulers: Vec<BlockScheduler>,
    dwords: Vec<u32>,
    /// Imported code has no live ranges from an allocator, so they are found from its words.
    pub is_imported: bool,
}

impl GpCode {
    pub fn new(assembly: Assembly) -> Self {
        Self {
            dwords: isa::encode(&assembly.words),
            assembly,
            unscheduled: None,
            schedulers: Vec::new(),
            is_imported: false,
        }
    }
}

impl Code for GpCode {
    fn dwords(&self) -> &[u32] {
        &self.dwords
    }

    fn block_schedulers(&self) -> &[BlockScheduler] {
        &self.schedulers
    }

    fn layout(&self) -> &Layout {
        &self.assembly.layout
    }

    fn prove(&self, dwords: &[u32]) -> Proof {
        crate::proof::prove(self, dwords)
    }

    fn budget(&self) -> Option<Budget> {
        Some(views::budget(&self.assembly))
    }

    fn stats(&self) -> Stats {
        let assembly = &self.assembly;
        let words = assembly.words.len();
        let count = |per_word: &dyn Fn(usize) -> usize| {
            Some((0..words).map(per_word).sum::<usize>() as u32)
        };
        let stores = assembly.words.iter().flat_map(|word| word.stores());
        let registers = stores.filter_map(|(destination, ..)| match destination {
            Destination::Register(register) => Some(u32::from(register) + 1),
            _ => None,
        });
        Stats {
            words: Some(words as u32),
            alu_instrs: count(&|at| assembly.notes[at].units.iter().flatten().count()),
            alu_slots: count(&|_| Unit::ALL.len()),
            dwords: Some(self.dwords.len() as u32),
            gprs: Some(registers.max().unwrap_or(0)),
            loops: Some(assembly.loops),
            spills: count(&|at| assembly.spills(at).count()),
            fills: count(&|at| assembly.fill(at).is_some().into()),
            word_limit: Some(WORD_LIMIT as u32),
            ..Stats::default()
        }
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        self.assembly.executor(NumberModel::F32)
    }

    fn assembly(&self) -> Listing {
        let origin = |note: Option<Note>| note.map(|note| note.origin);
        let annotate = |(at, notes): (usize, &WordNotes)| Annotations {
            units: notes.units.map(origin),
            stores: notes.stores.map(origin),
            always_jumps: self.assembly.always_jumps(at),
        };
        let annotations: Vec<_> = self.assembly.notes.iter().enumerate().map(annotate).collect();
        isa::disassemble(&self.assembly.words, &annotations)
    }

    fn schedule(&self) -> Grid {
        views::grid(&self.assembly)
    }

    fn registers(&self) -> RegisterChart {
        self.flow().map_or_else(|| views::chart(&self.assembly), |flow| flow.chart())
    }

    fn flow(&self) -> Option<Flow> {
        self.is_imported.then(|| views::flow(&self.assembly))
    }

    fn encoding(&self) -> Encoding {
        views::encoding(&self.assembly)
    }
}
