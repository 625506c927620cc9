//! The slot grid, with an arrow for each result that is forwarded inside an instruction.
//!
//! Compiled code is described from its ppir, which knows its blocks and why each operation is there.
//! Imported code is described from its words alone.

use base::trace::Origin;
use view::{Cell, CellKind, Column, Forward, Grid, GridRow};

use super::offset_label;
use crate::code::PixelCode;
use crate::import::looks_like_spill_or_fill;
use crate::ir::{Node, Op, Program, Source};
use crate::isa::{self, Access, Modifier, Opcode, Operation, Unit, Varying};

pub fn grid(code: &PixelCode) -> Grid {
    let column = |unit: Unit| Column { name: unit.name().into(), help: unit.help().into() };
    let mut grid = Grid { columns: Unit::ALL.map(column).into(), ..Grid::default() };
    match &code.ppir {
        Some(program) => add_compiled_rows(&mut grid, code, program),
        None => add_imported_rows(&mut grid, code),
    }
    grid.forwards.dedup();
    grid
}

/// What the grid says of one operation, besides its assembly text.
struct Summary {
    name: &'static str,
    kind: CellKind,
    opcode: Option<Opcode>,
    modifier: Modifier,
    /// The units whose results it takes without a register.
    forwarded_from: Vec<Unit>,
}

fn add_compiled_rows(grid: &mut Grid, code: &PixelCode, program: &Program) {
    let (loops, mut index) = (program.loops(), 0);
    for (id, block) in program.blocks.iter() {
        if program.blocks.len() > 1 {
            grid.rows.push(band(id.as_u32(), id, &loops));
        }
        for word in &block.words {
            add_row(grid, code, index, index.to_string(), |unit, _| {
                Some(summarize_node(program, program.node_in(word, unit)?, unit))
            });
            index += 1;
        }
    }
}

fn add_imported_rows(grid: &mut Grid, code: &PixelCode) {
    let mut starts_block = vec![false; code.instructions.len() + 1];
    for index in 0..code.instructions.len() {
        if let Some(target) = code.branch_target(index) {
            (starts_block[0], starts_block[target], starts_block[index + 1]) = (true, true, true);
        }
    }
    let (loops, mut block) = (code.loops_in_words(), 0);
    for (index, decoded) in code.instructions.iter().enumerate() {
        if starts_block[index] {
            grid.rows.push(band(block, index, &loops));
            block += 1;
        }
        add_row(grid, code, index, offset_label(decoded), |unit, operation| {
            Some(summarize_operation(operation, unit))
        });
    }
}

/// The heading of a block, indented by the loops that enclose `position`.
fn band<T: Copy + Ord>(number: u32, position: T, loops: &[(T, T)]) -> GridRow {
    let depth = loops.iter().filter(|&&(first, last)| (first..=last).contains(&position)).count();
    GridRow::Band { text: format!("block {number}"), depth: depth as u32, origin: None }
}

fn add_row(
    grid: &mut Grid,
    code: &PixelCode,
    index: usize,
    label: String,
    summarize: impl Fn(Unit, &Operation) -> Option<Summary>,
) {
    let (row, decoded) = (grid.rows.len() as u32, &code.instructions[index]);
    let cells = Unit::ALL.map(|unit| {
        let operation = decoded.instruction.get(unit)?;
        let summary = summarize(unit, operation)?;
        let forward = |from| Forward { from: (row, from as u32), to: (row, unit as u32) };
        grid.forwards.extend(summary.forwarded_from.into_iter().map(forward));
        Some(Cell {
            text: format!("{}{}", summary.name, summary.modifier.suffix()),
            detail: isa::operation_text(unit, operation, decoded.offset).trim_end().to_owned(),
            kind: summary.kind,
            origin: code.origins[index][unit as usize].map(Origin::id),
            help: Some(summary.opcode.map_or(unit.help(), Opcode::help).into()),
            rare_forms: isa::forms::of(&decoded.instruction, unit).into_iter().cloned().collect(),
        })
    });
    grid.rows.push(GridRow::Word { label, cells: cells.into() });
}

fn summarize_node(program: &Program, node: &Node, unit: Unit) -> Summary {
    let (name, kind) = match node.op {
        Op::LoadStack { .. } if program.is_spill_or_fill(node) => ("fill", CellKind::Spill),
        Op::Spill { .. } => ("spill", CellKind::Spill),
        Op::StoreStack { .. } if program.is_spill_or_fill(node) => ("spill", CellKind::Spill),
        Op::Alu { .. } if node.is_plain_copy() => ("mov", CellKind::Move),
        Op::Alu { opcode, .. } => (opcode.name(), CellKind::Arithmetic),
        Op::Immediate(_) if unit != Unit::Load => ("const", CellKind::Constant),
        Op::Immediate(_) | Op::LoadUniform { .. } => ("load.u", CellKind::Memory),
        Op::Varying { .. } if node.written().is_none() => ("coord", CellKind::Memory),
        Op::Varying { .. } => ("load.v", CellKind::Memory),
        Op::Texture { .. } => ("texld", CellKind::Memory),
        Op::FrameColor => ("fb_color", CellKind::Memory),
        Op::LoadStack { .. } => ("load.t", CellKind::Memory),
        Op::StoreStack { .. } => ("store.t", CellKind::Memory),
        Op::Branch { .. } | Op::DiscardIf(_) => ("branch", CellKind::Control),
        Op::Discard => ("discard", CellKind::Control),
    };
    let named = node.operands.iter().filter_map(|operand| match operand.source {
        Source::Pipeline(from) => Some(from),
        _ => None,
    });
    let forwarded_from = named.chain(node.implicit_input()).collect();
    Summary { name, kind, opcode: node.opcode(), modifier: node.modifier, forwarded_from }
}

fn summarize_operation(operation: &Operation, unit: Unit) -> Summary {
    let (mut opcode, mut modifier) = (None, Modifier::None);
    let named = operation.reads(unit).into_iter();
    let mut forwarded_from: Vec<_> =
        named.filter_map(|lanes| Unit::of_pipeline_register(lanes.register)).collect();
    let (name, kind) = match operation {
        Operation::Alu(alu) => {
            (opcode, modifier) = (alu.opcode(unit), alu.modifier);
            forwarded_from.extend(alu.multipliers_read(unit));
            let is_copy = opcode == Some(Opcode::Mov) && !alu.a.negate && !alu.a.absolute;
            let kind = if is_copy { CellKind::Move } else { CellKind::Arithmetic };
            (opcode.map_or("?", Opcode::name), kind)
        }
        Operation::Texture(_) => {
            forwarded_from.push(Unit::Varying);
            ("texld", CellKind::Memory)
        }
        Operation::Load(_) if looks_like_spill_or_fill(operation) => ("fill", CellKind::Spill),
        Operation::Store(_) if looks_like_spill_or_fill(operation) => ("spill", CellKind::Spill),
        Operation::Load(load) if load.memory == Access::STACK => ("load.t", CellKind::Memory),
        Operation::Load(_) => ("load.u", CellKind::Memory),
        Operation::Store(store) => (store.store_name(), CellKind::Memory),
        Operation::Varying(load) if load.destination.register == Varying::NO_REGISTER => {
            ("coord", CellKind::Memory)
        }
        Operation::Varying(_) => ("load.v", CellKind::Memory),
        Operation::Branch(branch) if branch.discard => ("discard", CellKind::Control),
        Operation::Branch(_) => ("branch", CellKind::Control),
        Operation::Constant(_) => ("const", CellKind::Constant),
    };
    Summary { name, kind, opcode, modifier, forwarded_from }
}
