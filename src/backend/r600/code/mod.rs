//! A stage's machine code, and the views of it.

mod bits;
mod chart;
mod grid;

use slotscope_view::{Encoding, Grid, Listing, RegisterChart, Stats};

use super::encode::{Encoded, encode};
use super::ir::Program;
use super::isa::disassemble::{self, Provenance};
use super::isa::{Binary, ControlOp, FetchOp, violations};
use super::sim::Simulator;
use super::sim::world::state;
use crate::backend::Code;
use crate::machine::{Executor, Layout};
use crate::source::{Failure, Stage};

pub struct MachineCode {
    program: Program,
    dwords: Vec<u32>,
    provenance: Provenance,
    binary: Binary,
    layout: Layout,
    /// The registers that allocation was allowed.
    register_limit: u32,
}

impl MachineCode {
    /// Encodes an allocated program, and holds the words to the hardware's rules.
    pub fn new(program: Program, register_limit: u32) -> Result<Self, Failure> {
        let Encoded { dwords, provenance } = encode(&program)?;
        let binary = Binary::decode(program.chip, &dwords).map_err(Failure::Internal)?;
        if let Some(violation) = violations(&binary).into_iter().next() {
            return Err(violation.into());
        }
        let mut layout = program.layout();
        // The call of the fetch shader takes an entry.
        let least = u32::from(program.interface.stage == Stage::Vertex);
        layout.state.insert(state::STACK.into(), binary.stack_entries().max(least));
        Ok(Self { program, dwords, provenance, binary, layout, register_limit })
    }

    fn state(&self, key: &str) -> u32 {
        self.layout.state.get(key).copied().unwrap_or(0)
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
        let controls = &self.binary.controls;
        let count = |op| Some(controls.iter().filter(|control| control.op == op).count() as u32);
        let fetches = controls.iter().flat_map(|control| control.fetches());
        let groups = self.binary.groups().count() as u32;
        Stats {
            alu_groups: Some(groups),
            alu_instrs: Some(self.binary.groups().map(|group| group.insts.len() as u32).sum()),
            alu_slots: Some(groups * self.binary.chip.slots() as u32),
            cf_instrs: Some(controls.len() as u32),
            dwords: Some(self.dwords.len() as u32),
            gprs: Some(self.state(state::REGISTERS)),
            stack: Some(self.state(state::STACK)),
            loops: count(ControlOp::LoopStart),
            spills: count(ControlOp::Scratch),
            fills: Some(fetches.filter(|fetch| fetch.op == FetchOp::ReadScratch).count() as u32),
            ..Stats::default()
        }
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        Box::new(Simulator::new(
            self.binary.chip,
            &self.dwords,
            &self.layout,
            &self.program.interface,
        ))
    }

    fn assembly(&self) -> Listing {
        let needs = (self.state(state::REGISTERS), self.state(state::STACK));
        disassemble::listing(&self.binary, &self.dwords, needs, &self.provenance)
    }

    fn schedule(&self) -> Grid {
        grid::grid(&self.binary, &self.provenance)
    }

    fn registers(&self) -> RegisterChart {
        chart::chart(&self.program, self.register_limit)
    }

    fn encoding(&self) -> Encoding {
        bits::encoding(&self.binary, &self.dwords, &self.provenance)
    }
}
