//! Finished machine code, whether it was compiled here or imported.

use backend::budget::Budget;
use backend::flow::Flow;
use backend::proof::Proof;
use backend::schedule::BlockScheduler;
use backend::{Code, DecodeError};
use base::machine::{Executor, Interface, Layout};
use base::source::{Failure, Stage};
use base::trace::ListingWriter;
use view::{
    EncodedRow, Encoding, Forward, Grid, GridRow, Listing, RegisterChart, Stats, TokenKind,
};

use crate::encode::{Encoded, encode};
use crate::ir::Program;
use crate::isa::disassemble::{self, Provenance};
use crate::isa::{Binary, ControlOp, FetchOp, violations};
use crate::isa::{PROGRAM_ALIGNMENT, assemble};
use crate::sim::Simulator;
use crate::sim::world::state;
use crate::views;

#[derive(Clone)]
pub struct MachineCode {
    pub source: CodeSource,
    pub dwords: Vec<u32>,
    pub provenance: Provenance,
    pub binary: Binary,
    pub layout: Layout,
    /// A geometry shader's copy shader, whose words end `dwords`.
    pub copy: Option<Box<MachineCode>>,
    /// The IR from just before scheduling, which is kept for the proof if passes are recorded.
    pub unscheduled: Option<Box<Program>>,
    pub schedulers: Vec<BlockScheduler>,
}

/// Where the words came from, and what is therefore known about them.
#[derive(Clone)]
pub enum CodeSource {
    Compiled {
        program: Box<Program>,
        /// The number of registers that the allocator was allowed to use.
        register_limit: u32,
    },
    Imported(Interface),
}

pub fn copy_heading() -> Listing {
    let mut heading = ListingWriter::default();
    heading.token(TokenKind::Comment, COPY_HEADING).end_line(None);
    heading.finish()
}

const COPY_HEADING: &str = "copy shader: takes each emitted vertex from the ring to the rasteriser";

impl MachineCode {
    /// Encodes an allocated program, and checks the words against the hardware's rules.
    pub fn new(program: Program, register_limit: u32) -> Result<Self, Failure> {
        let Encoded { dwords, provenance } = encode(&program)?;
        let binary = Binary::decode(program.chip, &dwords).map_err(DecodeError::in_own_code)?;
        if let Some(violation) = violations(&binary).into_iter().next() {
            return Err(violation.into());
        }
        let mut layout = program.layout();
        layout.report_conventions(&program.interface, base::machine::TRUE);
        // Calling the fetch shader takes one stack entry.
        let least = u32::from(
            program.interface.stage != Stage::Fragment
                && program.interface.stage != Stage::Geometry,
        );
        layout.state.insert(state::STACK.into(), binary.stack_entries().max(least));
        layout.state.insert(state::LOOP_ELEMENTS.into(), program.chip.loop_elements);
        let source = CodeSource::Compiled { program: Box::new(program), register_limit };
        Ok(Self::from_parts(source, dwords, provenance, binary, layout))
    }

    /// Code with no copy shader, and with nothing kept from scheduling.
    pub fn from_parts(
        source: CodeSource,
        dwords: Vec<u32>,
        provenance: Provenance,
        binary: Binary,
        layout: Layout,
    ) -> Self {
        let (copy, unscheduled, schedulers) = (None, None, Vec::new());
        Self { source, dwords, provenance, binary, layout, copy, unscheduled, schedulers }
    }

    /// Appends the copy shader, whose exports become the stage's outputs.
    pub fn with_copy_shader(mut self, copy: Option<MachineCode>) -> Self {
        let Some(mut copy) = copy else { return self };
        let start = self.dwords.len().next_multiple_of(PROGRAM_ALIGNMENT);
        self.dwords.resize(start, 0);
        self.dwords.extend(&copy.dwords);
        copy.layout.state.insert(state::STACK.into(), 1);
        self.layout.outputs.clone_from(&copy.layout.outputs);
        self.layout.state.insert(state::COPY_START.into(), start as u32);
        self.layout.state.insert(state::COPY_REGISTERS.into(), copy.state(state::REGISTERS));
        Self { copy: Some(Box::new(copy)), ..self }
    }

    /// The stage's words without those of the copy shader.
    fn own_dwords(&self) -> &[u32] {
        &self.dwords[..self.provenance.origins.len()]
    }

    pub fn interface(&self) -> &Interface {
        match &self.source {
            CodeSource::Compiled { program, .. } => &program.interface,
            CodeSource::Imported(interface) => interface,
        }
    }

    pub fn state(&self, key: &str) -> u32 {
        self.layout.state.get(key).copied().unwrap_or(0)
    }
}

impl Code for MachineCode {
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
        Some(views::budget(&self.binary))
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
            dwords: Some(self.own_dwords().len() as u32),
            gprs: Some(self.state(state::REGISTERS)),
            stack: Some(self.state(state::STACK)),
            loops: count(ControlOp::LoopStart),
            spills: count(ControlOp::Scratch),
            fills: Some(fetches.filter(|fetch| fetch.op == FetchOp::ReadScratch).count() as u32),
            ..Stats::default()
        }
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        Box::new(Simulator::new(self.binary.chip, &self.dwords, &self.layout, self.interface()))
    }

    fn assembly(&self) -> Listing {
        let needs = (self.state(state::REGISTERS), self.state(state::STACK));
        let mut listing =
            disassemble::listing(&self.binary, self.own_dwords(), needs, &self.provenance);
        if let Some(copy) = &self.copy {
            listing.append(copy_heading());
            listing.append(copy.assembly());
        }
        listing
    }

    fn editable_assembly(&self) -> String {
        let listing = self.assembly().to_string();
        let programs =
            listing.split(COPY_HEADING).map(|it| assemble::without_hex(self.binary.chip, it));
        programs.collect::<Vec<_>>().join(&format!("{COPY_HEADING}\n"))
    }

    fn schedule(&self) -> Grid {
        let mut grid = views::grid(&self.binary, &self.provenance);
        if let Some(copy) = self.copy.as_ref().map(|copy| copy.schedule()) {
            grid.rows.push(GridRow::Band { text: COPY_HEADING.into(), depth: 0, origin: None });
            let shifted = |(row, column)| (row + grid.rows.len() as u32, column);
            let forwards = copy
                .forwards
                .iter()
                .map(|it| Forward { from: shifted(it.from), to: shifted(it.to) });
            grid.forwards.extend(forwards);
            grid.rows.extend(copy.rows);
        }
        grid
    }

    fn registers(&self) -> RegisterChart {
        match &self.source {
            CodeSource::Compiled { program, register_limit } => {
                views::chart(program, *register_limit)
            }
            CodeSource::Imported(_) => views::flow(self).chart(),
        }
    }

    fn flow(&self) -> Option<Flow> {
        Some(views::flow(self))
    }

    fn encoding(&self) -> Encoding {
        let mut encoding = views::encoding(&self.binary, &self.dwords, &self.provenance);
        let copied = self.copy.iter().flat_map(|copy| copy.encoding().rows);
        let start = self.state(state::COPY_START);
        encoding.rows.extend(copied.map(|row| EncodedRow { offset: row.offset + start, ..row }));
        encoding
    }
}
