//! Finished machine code, and its views.

use backend::Code;
use backend::budget::Budget;
use base::machine::{Executor, Layout};
use view::{
    Cell, CellKind, Column, EncodedRow, Encoding, Forward, Grid, GridRow, Listing, RegisterChart,
    Stats,
};

use crate::ir::{Node, Op, Program, Source, Word};
use crate::isa::{self, Decoded, Opcode, Operation, Unit};
use crate::sim::Simulator;
use crate::views::chart;

pub struct PixelCode {
    pub dwords: Vec<u32>,
    pub layout: Layout,
    /// What the words were encoded from, word for word. The views take origins from it.
    pub program: Program,
}

impl PixelCode {
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.program.blocks.values().flat_map(|block| &block.words)
    }

    pub fn decoded(&self) -> Vec<Decoded> {
        isa::decode(&self.dwords).unwrap_or_default()
    }

    pub fn node(&self, word: &Word, unit: Unit) -> Option<&Node> {
        word[unit as usize].map(|id| &self.program.nodes[id])
    }

    /// Whether the node moves a value to or from the stack for want of a register.
    pub fn is_spill_or_fill(&self, node: &Node) -> bool {
        match node.op {
            Op::LoadStack { slot, .. } | Op::StoreStack { slot, .. } | Op::Spill { slot } => {
                slot >= self.program.array_slots
            }
            _ => false,
        }
    }

    fn cell(&self, node: &Node, unit: Unit, operation: &Operation, offset: u32) -> Cell {
        let detail = isa::operation_text(unit, operation, offset).trim_end().to_owned();
        let (name, kind) = match node.op {
            Op::LoadStack { .. } if self.is_spill_or_fill(node) => ("fill", CellKind::Spill),
            Op::Spill { .. } => ("spill", CellKind::Spill),
            Op::StoreStack { .. } if self.is_spill_or_fill(node) => ("spill", CellKind::Spill),
            Op::Alu { opcode: Opcode::Mov, .. } if node.is_plain_copy() => ("mov", CellKind::Move),
            Op::Alu { opcode, .. } => (opcode.name(), CellKind::Arithmetic),
            Op::Immediate(_) if unit != Unit::Load => ("const", CellKind::Constant),
            Op::Immediate(_) | Op::LoadUniform { .. } => ("load.u", CellKind::Memory),
            Op::Varying { .. } if node.written().is_none() => ("coord", CellKind::Memory),
            Op::Varying { .. } => ("load.v", CellKind::Memory),
            Op::Texture { .. } => ("texld", CellKind::Memory),
            Op::LoadStack { .. } => ("load.t", CellKind::Memory),
            Op::StoreStack { .. } => ("store.t", CellKind::Memory),
            Op::Branch { .. } | Op::DiscardIf(_) => ("branch", CellKind::Control),
            Op::Discard => ("discard", CellKind::Control),
        };
        Cell {
            text: format!("{name}{}", node.modifier.suffix()),
            detail,
            kind,
            origin: Some(node.origin.id()),
            help: Some(node.opcode().map_or(unit.help(), Opcode::help).into()),
        }
    }

    fn add_row(&self, grid: &mut Grid, word: &Word, (number, decoded): (usize, &Decoded)) {
        let row = grid.rows.len() as u32;
        let cells = Unit::ALL.map(|unit| {
            let node = self.node(word, unit)?;
            let named = node.operands.iter().filter_map(|operand| match operand.source {
                Source::Pipeline(from) => Some(from),
                _ => None,
            });
            let forwards = named.chain(node.implicit_input());
            grid.forwards.extend(
                forwards.map(|from| Forward { from: (row, from as u32), to: (row, unit as u32) }),
            );
            Some(self.cell(node, unit, decoded.instruction.get(unit)?, decoded.offset))
        });
        grid.forwards.dedup();
        grid.rows.push(GridRow::Word { label: number.to_string(), cells: cells.into() });
    }
}

impl Code for PixelCode {
    fn dwords(&self) -> &[u32] {
        &self.dwords
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn budget(&self) -> Option<Budget> {
        Some(crate::views::budget(&self.decoded(), &self.layout))
    }

    fn stats(&self) -> Stats {
        let in_unit = |unit| self.words().filter_map(move |word| self.node(word, unit));
        let transfers =
            |unit| in_unit(unit).filter(|node| self.is_spill_or_fill(node)).count() as u32;
        let written = self.program.iter().filter_map(|(_, id)| self.program.nodes[id].written());
        let registers = written.fold(0u32, |used, register| used | 1 << register.as_u32());
        let words = self.words().count() as u32;
        Stats {
            words: Some(words),
            alu_instrs: Some(Unit::ARITHMETIC.into_iter().flat_map(in_unit).count() as u32),
            dwords: Some(self.dwords.len() as u32),
            gprs: Some(registers.count_ones()),
            stack: Some(self.program.stack_slots),
            loops: Some(self.program.loops().len() as u32),
            spills: Some(transfers(Unit::Store)),
            fills: Some(transfers(Unit::Load)),
            alu_slots: Some(words * Unit::ARITHMETIC.len() as u32),
            word_limit: Some(isa::INSTRUCTIONS),
            ..Stats::default()
        }
    }

    fn executor(&self) -> Box<dyn Executor + '_> {
        Box::new(Simulator::new(&self.dwords, &self.layout, &self.program.interface))
    }

    fn assembly(&self) -> Listing {
        let words: Vec<_> = self.words().collect();
        isa::disassemble(&self.decoded(), |index, unit| Some(self.node(words[index], unit)?.origin))
    }

    fn schedule(&self) -> Grid {
        let column = |unit: Unit| Column { name: unit.name().into(), help: unit.help().into() };
        let mut grid = Grid { columns: Unit::ALL.map(column).into(), ..Grid::default() };
        let (decoded, loops) = (self.decoded(), self.program.loops());
        let mut instructions = decoded.iter().enumerate();
        for (id, block) in self.program.blocks.iter() {
            if self.program.blocks.len() > 1 {
                let depth =
                    loops.iter().filter(|(first, last)| (*first..=*last).contains(&id)).count()
                        as u32;
                grid.rows.push(GridRow::Band {
                    text: format!("block {}", id.as_u32()),
                    depth,
                    origin: None,
                });
            }
            for (word, instruction) in block.words.iter().zip(&mut instructions) {
                self.add_row(&mut grid, word, instruction);
            }
        }
        grid
    }

    fn registers(&self) -> RegisterChart {
        chart(self)
    }

    fn encoding(&self) -> Encoding {
        let row = |(word, Decoded { offset, instruction, .. }): (&Word, Decoded)| EncodedRow {
            offset,
            dwords: self.dwords[offset as usize..][..instruction.count().into()].to_vec(),
            fields: isa::bit_fields(&instruction, |unit| Some(self.node(word, unit)?.origin.id())),
        };
        Encoding { rows: self.words().zip(self.decoded()).map(row).collect() }
    }
}
