//! The schedule as a grid, with a band at the start of each block.

use nir::AluOp;
use view::{Cell, CellKind, Column, Grid, GridRow};

use super::{loops, transfer};
use crate::isa::{Binary, Issued, Notation, Opcode, basic_blocks};
use crate::machine::Class;

pub fn grid(binary: &Binary) -> Grid {
    let Binary { machine, words } = binary;
    let column = |slot| {
        let describe = |class: Class| match machine.latencies.get(class as usize) {
            Some(latency) => format!("{} (latency {latency})", class.name()),
            None => class.name().to_owned(),
        };
        let classes: Vec<_> = machine.classes(slot).map(describe).collect();
        Column {
            name: machine.slot_name(slot).into(),
            help: format!("This slot accepts: {}.", classes.join(", ")).into(),
        }
    };
    let (blocks, loops, mut rows) =
        (basic_blocks(words, machine.branch_delay), loops(binary), Vec::new());
    for block in &blocks {
        if blocks.len() > 1 {
            let depth =
                loops.iter().filter(|it| (it.0..=it.1).contains(&block.start)).count() as u32;
            let noun = if loops.iter().any(|it| it.0 == block.start) { "loop" } else { "block" };
            rows.push(GridRow::Band {
                text: format!("{noun} at {}", block.start),
                depth,
                origin: None,
            });
        }
        for at in block.clone() {
            let cells =
                machine.slots().map(|slot| words[at].iter().find(|it| it.slot == slot).map(cell));
            rows.push(GridRow::Word { label: at.to_string(), cells: cells.collect() });
        }
    }
    Grid { columns: machine.slots().map(column).collect(), rows, forwards: Vec::new() }
}

fn cell(Issued { operation, origin, .. }: &Issued) -> Cell {
    let opcode = operation.opcode;
    let kind = match opcode.class() {
        _ if transfer(opcode).is_some() => CellKind::Spill,
        _ if opcode == Opcode::Alu(AluOp::Mov) => CellKind::Move,
        Class::Branch => CellKind::Control,
        class if class.uses_memory() => CellKind::Memory,
        _ => CellKind::Arithmetic,
    };
    Cell {
        text: opcode.mnemonic().to_owned(),
        detail: operation.text(Notation::ASSEMBLY),
        kind,
        origin: origin.map(|it| it.id()),
        help: Some(opcode.help().into()),
        rare_forms: Vec::new(),
    }
}
