//! Words that were not compiled here, and their views.

use backend::budget::Budget;
use backend::flow::{Flow, loops};
use backend::{Code, ImportedWords, OriginOf};
use base::machine::{Executor, Layout};
use base::trace::Origin;
use view::{
    Cell, CellKind, Column, EncodedRow, Encoding, Forward, Grid, GridRow, Listing, RegisterChart,
    Stats,
};

use crate::isa::{self, Access, Condition, Decoded, Opcode, Operation, Unit, Varying};
use crate::sim::{STACK_SIZE, Simulator};

pub struct ImportedCode {
    pub words: ImportedWords,
    pub program: Vec<Decoded>,
    /// By instruction and unit.
    pub origins: Vec<[Option<Origin>; Unit::COUNT]>,
}

impl ImportedCode {
    pub fn new(words: ImportedWords, program: Vec<Decoded>, origin: OriginOf) -> Self {
        let origins = program.iter().map(|Decoded { offset, instruction, .. }| {
            Unit::ALL.map(|unit| instruction.get(unit).map(|_| origin(*offset, unit as u8)))
        });
        Self { origins: origins.collect(), words, program }
    }

    fn operations(&self) -> impl Iterator<Item = (Unit, &Operation)> {
        self.program.iter().flat_map(|decoded| decoded.instruction.iter())
    }

    /// The instruction that one can jump to.
    pub fn target(&self, index: usize) -> Option<usize> {
        match self.program[index].instruction.get(Unit::Branch)? {
            Operation::Branch(branch) if !branch.discard => {
                self.program[index].find_target(&self.program, branch.target)
            }
            _ => None,
        }
    }

    /// Each loop's first and last instruction.
    pub fn loops(&self) -> Vec<(usize, usize)> {
        loops((0..self.program.len()).map(|index| self.target(index)))
    }

    /// For each instruction, whether a jump ends before it or lands on it.
    pub fn block_starts(&self) -> Vec<bool> {
        let mut starts = vec![false; self.program.len() + 1];
        for index in 0..self.program.len() {
            if let Some(target) = self.target(index) {
                (starts[0], starts[target], starts[index + 1]) = (true, true, true);
            }
        }
        starts
    }

    fn cell(&self, index: usize, unit: Unit) -> Option<Cell> {
        let Decoded { offset, instruction, .. } = &self.program[index];
        let operation = instruction.get(unit)?;
        let (text, kind, help) = match operation {
            Operation::Alu(alu) => {
                let opcode = alu.opcode(unit);
                let is_copy = opcode == Some(Opcode::Mov) && !alu.a.negate && !alu.a.absolute;
                (
                    format!("{}{}", opcode.map_or("?", Opcode::name), alu.modifier.suffix()),
                    if is_copy { CellKind::Move } else { CellKind::Arithmetic },
                    opcode.map_or(unit.help(), Opcode::help),
                )
            }
            _ => {
                let (name, kind) = name_and_kind(operation);
                (name.to_owned(), kind, unit.help())
            }
        };
        Some(Cell {
            text,
            detail: isa::operation_text(unit, operation, *offset).trim_end().to_owned(),
            kind,
            origin: self.origins[index][unit as usize].map(Origin::id),
            help: Some(help.into()),
        })
    }
}

/// The words do not say why a value goes to the stack. Without an index it is taken for a spill.
pub fn is_transfer(operation: &Operation) -> bool {
    matches!(operation, Operation::Load(access) | Operation::Store(access)
        if access.memory == Access::STACK && access.address.offset.is_none())
}

fn name_and_kind(operation: &Operation) -> (&'static str, CellKind) {
    match operation {
        Operation::Load(_) if is_transfer(operation) => ("fill", CellKind::Spill),
        Operation::Store(_) if is_transfer(operation) => ("spill", CellKind::Spill),
        Operation::Load(load) if load.memory == Access::STACK => ("load.t", CellKind::Memory),
        Operation::Load(_) => ("load.u", CellKind::Memory),
        Operation::Store(_) => ("store.t", CellKind::Memory),
        Operation::Varying(load) if load.destination.register == Varying::NO_REGISTER => {
            ("coord", CellKind::Memory)
        }
        Operation::Varying(_) => ("load.v", CellKind::Memory),
        Operation::Texture(_) => ("texld", CellKind::Memory),
        Operation::Branch(branch) if branch.discard => ("discard", CellKind::Control),
        Operation::Branch(_) => ("branch", CellKind::Control),
        Operation::Constant(_) | Operation::Alu(_) => ("const", CellKind::Constant),
    }
}

/// The units whose results an operation takes without a register.
fn forwarders(unit: Unit, operation: &Operation) -> impl Iterator<Item = Unit> {
    let named = operation.reads(unit).into_iter();
    let implied = match operation {
        Operation::Texture(_) => [Some(Unit::Varying), None],
        Operation::Alu(alu) => [
            unit.forwarder().filter(|_| alu.forwarded),
            (alu.opcode(unit) == Some(Opcode::Select)).then_some(Unit::ScalarMultiply),
        ],
        _ => [None; 2],
    };
    named.filter_map(|it| Unit::behind_register(it.register)).chain(implied.into_iter().flatten())
}

pub fn falls_through(decoded: &Decoded) -> bool {
    let always_leaves = matches!(decoded.instruction.get(Unit::Branch),
        Some(Operation::Branch(branch)) if branch.condition == Condition::ALWAYS);
    !decoded.instruction.stop && !always_leaves
}

/// Branches and Mesa's listing both go by offsets.
pub fn label(decoded: &Decoded) -> String {
    format!("@{}", decoded.offset)
}

impl Code for ImportedCode {
    fn dwords(&self) -> &[u32] {
        &self.words.dwords
    }

    fn layout(&self) -> &Layout {
        &self.words.layout
    }

    fn budget(&self) -> Option<Budget> {
        Some(crate::views::budget(&self.program, &self.words.layout))
    }

    fn stats(&self) -> Stats {
        let count = |is_counted: &dyn Fn(Unit, &Operation) -> bool| {
            Some(self.operations().filter(|&(unit, it)| is_counted(unit, it)).count() as u32)
        };
        let written = self.operations().filter_map(|(_, operation)| operation.writes());
        let words = self.program.len() as u32;
        Stats {
            words: Some(words),
            alu_instrs: count(&|_, it| matches!(it, Operation::Alu(_))),
            dwords: Some(self.dwords().len() as u32),
            gprs: Some(written.fold(0u32, |used, it| used | 1 << it.register).count_ones()),
            stack: self.layout().state.get(STACK_SIZE).copied(),
            loops: Some(self.loops().len() as u32),
            spills: count(&|unit, it| unit == Unit::Store && is_transfer(it)),
            fills: count(&|unit, it| unit == Unit::Load && is_transfer(it)),
            alu_slots: Some(words * Unit::ARITHMETIC.len() as u32),
            word_limit: Some(isa::INSTRUCTIONS),
            ..Stats::default()
        }
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        Box::new(Simulator::new(self.dwords(), self.layout(), &self.words.interface))
    }

    fn assembly(&self) -> Listing {
        isa::disassemble(&self.program, |index, unit| self.origins[index][unit as usize])
    }

    fn schedule(&self) -> Grid {
        let column = |unit: Unit| Column { name: unit.name().into(), help: unit.help().into() };
        let mut grid = Grid { columns: Unit::ALL.map(column).into(), ..Grid::default() };
        let (starts, loops, mut blocks) = (self.block_starts(), self.loops(), 0..);
        for (index, decoded) in self.program.iter().enumerate() {
            if let Some(block) = starts[index].then(|| blocks.next()).flatten() {
                let around = loops.iter().filter(|(first, last)| (*first..=*last).contains(&index));
                let (text, depth) = (format!("block {block}"), around.count() as u32);
                grid.rows.push(GridRow::Band { text, depth, origin: None });
            }
            let row = grid.rows.len() as u32;
            for (unit, operation) in decoded.instruction.iter() {
                let forward = |from| Forward { from: (row, from as u32), to: (row, unit as u32) };
                grid.forwards.extend(forwarders(unit, operation).map(forward));
            }
            let cells = Unit::ALL.map(|unit| self.cell(index, unit)).into();
            grid.rows.push(GridRow::Word { label: label(decoded), cells });
        }
        grid.forwards.dedup();
        grid
    }

    fn registers(&self) -> RegisterChart {
        crate::views::flow(self).chart()
    }

    fn encoding(&self) -> Encoding {
        let row = |(decoded, origins): (&Decoded, &[Option<Origin>; Unit::COUNT])| {
            let Decoded { offset, instruction, .. } = decoded;
            EncodedRow {
                offset: *offset,
                dwords: self.dwords()[*offset as usize..][..instruction.count().into()].to_vec(),
                fields: isa::bit_fields(instruction, |it| origins[it as usize].map(Origin::id)),
            }
        };
        Encoding { rows: self.program.iter().zip(&self.origins).map(row).collect() }
    }

    fn flow(&self) -> Option<Flow> {
        Some(crate::views::flow(self))
    }
}
