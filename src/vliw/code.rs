//! Finished machine code, whether it was compiled here or loaded.

use std::borrow::Cow;

use backend::budget::Budget;
use backend::flow::Flow;
use backend::proof::Proof;
use backend::schedule::{BlockScheduler, LoopScheduler};
use backend::{Code, DecodeError, ImportedWords, OriginOf};
use base::machine::{Executor, Interface, Layout};
use base::source::Failure;
use view::{Encoding, Grid, Listing, RegisterChart, Stats};

use crate::ir::Program;
use crate::isa::{Binary, violations};
use crate::sim::Simulator;
use crate::views;

pub struct MachineCode {
    pub dwords: Vec<u32>,
    /// What `dwords` decodes to, with origins.
    pub binary: Binary,
    pub layout: Layout,
    pub interface: Interface,
    /// The IR from just before spilling, which is kept for the proof if passes are recorded.
    pub source: Option<Program>,
    pub schedulers: Vec<BlockScheduler>,
    pub loops: Vec<LoopScheduler>,
}

impl MachineCode {
    /// Encodes an allocated program, and checks the words against the machine's rules.
    pub fn new(program: &Program) -> Result<Self, Failure> {
        let binary = Binary { machine: program.machine, words: program.words() };
        let (layout, interface) = ((*program.layout).clone(), (*program.interface).clone());
        let mut origins = binary.words.iter().flatten().filter_map(|issued| issued.origin);
        let mut origin = |_, _| origins.next().expect("decoding finds no more than was encoded");
        let code =
            Self::load(ImportedWords { dwords: binary.encode(), layout, interface }, &mut origin);
        let code = code.map_err(DecodeError::in_own_code)?;
        violations(&code.binary.machine, &code.binary.words)
            .into_iter()
            .next()
            .map_or(Ok(code), |it| Err(it.into()))
    }

    pub fn load(words: ImportedWords, origin: OriginOf) -> Result<Self, DecodeError> {
        let ImportedWords { dwords, layout, interface } = words;
        let mut binary = Binary::decode(&dwords)?;
        for (at, word) in (0..).zip(&mut binary.words) {
            word.iter_mut().for_each(|issued| issued.origin = Some(origin(at, issued.slot)));
        }
        let (source, schedulers, loops) = Default::default();
        Ok(Self { dwords, binary, layout, interface, source, schedulers, loops })
    }
}

impl Code for MachineCode {
    fn dwords(&self) -> &[u32] {
        &self.dwords
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn stats(&self) -> Stats {
        Stats { dwords: Some(self.dwords.len() as u32), ..views::stats(&self.binary) }
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        let (machine, words) = (self.binary.machine, Cow::Borrowed(&self.binary.words[..]));
        Box::new(Simulator {
            machine,
            words,
            layout: &self.layout,
            interface: &self.interface,
            is_ir: false,
        })
    }

    fn assembly(&self) -> Listing {
        self.binary.listing()
    }

    fn schedule(&self) -> Grid {
        views::grid(&self.binary)
    }

    fn registers(&self) -> RegisterChart {
        let chart = views::flow(&self.binary, &self.layout).chart();
        RegisterChart { has_scalar_registers: true, ..chart }
    }

    fn encoding(&self) -> Encoding {
        views::encoding(&self.binary, &self.dwords)
    }

    fn block_schedulers(&self) -> &[BlockScheduler] {
        &self.schedulers
    }

    fn loop_schedulers(&self) -> &[LoopScheduler] {
        &self.loops
    }

    fn prove(&self, dwords: &[u32]) -> Proof {
        crate::proof::prove(self.source.as_ref(), dwords)
    }

    fn budget(&self) -> Option<Budget> {
        Some(views::budget(&self.binary))
    }

    fn flow(&self) -> Option<Flow> {
        Some(views::flow(&self.binary, &self.layout))
    }
}
