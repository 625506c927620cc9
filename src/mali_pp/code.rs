//! Finished machine code, whether it was compiled here or imported.

use backend::Code;
use backend::budget::Budget;
use backend::flow::Flow;
use backend::proof::Proof;
use backend::schedule::BlockScheduler;
use base::machine::{Executor, Interface, Layout};
use base::source::Failure;
use base::trace::Origin;
use view::{Encoding, Grid, Listing, RegisterChart, Stats};

use crate::encode::encode;
use crate::ir::Program;
use crate::isa::{self, Decoded, Unit};
use crate::sim::Simulator;
use crate::views;

pub struct PixelCode {
    pub dwords: Vec<u32>,
    pub instructions: Vec<Decoded>,
    /// The origin of each operation, by instruction and unit.
    pub origins: Vec<[Option<Origin>; Unit::COUNT]>,
    pub layout: Layout,
    pub interface: Interface,
    /// The ppir that was encoded, with one word for each instruction. Imported code has none.
    pub ppir: Option<Program>,
    /// The IR from just before scheduling, which is kept for the proof if passes are recorded.
    pub unscheduled: Option<Program>,
    pub schedulers: Vec<BlockScheduler>,
}

impl PixelCode {
    /// Encodes a program whose registers are assigned, and checks it against the hardware's rules.
    pub fn new(program: Program) -> Result<Self, Failure> {
        let (dwords, mut layout) = encode(&program);
        layout.report_emulation(&program.interface);
        layout.report_conventions(&program.interface, half::f16::ONE.to_bits().into());
        let instructions = isa::decode(&dwords).map_err(backend::DecodeError::in_own_code)?;
        let guessed = isa::guessed_forms(&instructions);
        if let Some(violation) = isa::check(&instructions).into_iter().chain(guessed).next() {
            return Err(violation.into());
        }
        let origins = program.words().map(|word| word.map(|id| Some(program.nodes[id?].origin)));
        let (origins, interface) = (origins.collect(), program.interface.clone());
        Ok(Self {
            dwords,
            instructions,
            origins,
            layout,
            interface,
            ppir: Some(program),
            unscheduled: None,
            schedulers: Vec::new(),
        })
    }

    /// The index of the instruction to which the one at `index` can branch.
    pub fn branch_target(&self, index: usize) -> Option<usize> {
        let decoded = &self.instructions[index];
        decoded.find_target(&self.instructions, decoded.instruction.jump()?.target)
    }
}

impl Code for PixelCode {
    fn dwords(&self) -> &[u32] {
        &self.dwords
    }

    fn block_schedulers(&self) -> &[BlockScheduler] {
        &self.schedulers
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn prove(&self, dwords: &[u32]) -> Proof {
        crate::proof::prove(self, dwords)
    }

    fn budget(&self) -> Option<Budget> {
        Some(views::budget(&self.instructions, &self.layout))
    }

    fn stats(&self) -> Stats {
        views::stats(self)
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        Box::new(Simulator::new(&self.dwords, &self.layout, &self.interface))
    }

    fn assembly(&self) -> Listing {
        isa::disassemble(&self.instructions, &self.dwords, |index, unit| {
            self.origins[index][unit as usize]
        })
    }

    /// The labels keep the branches right when an instruction's length changes.
    fn editable_assembly(&self) -> String {
        let lines = self.instructions.iter().zip(self.assembly().lines);
        lines.map(|(decoded, line)| format!("{}: {}\n", decoded.offset, line.text)).collect()
    }

    fn schedule(&self) -> Grid {
        views::grid(self)
    }

    fn registers(&self) -> RegisterChart {
        match &self.ppir {
            Some(program) => views::chart(program),
            None => views::flow(self).chart(),
        }
    }

    fn encoding(&self) -> Encoding {
        views::encoding(self)
    }

    fn flow(&self) -> Option<Flow> {
        self.ppir.is_none().then(|| views::flow(self))
    }
}
