//! The schedule as a grid: a row for each group, under a band for each control-flow instruction.

use base::trace::Origin;
use view::{Cell, CellKind, Column, Forward, Grid, GridRow};

use crate::isa::disassemble::{AluLine, Provenance, compact, write_control, write_fetch};
use crate::isa::{
    Binary, Chip, ControlOp, Group, Instruction, Opcode, Outcome, SLOT_NAMES, Select, TRANS, forms,
};

pub fn grid(binary: &Binary, provenance: &Provenance) -> Grid {
    let mut grid = Grid { columns: columns(binary.chip), ..Grid::default() };
    let (mut number, mut before) = (0, 0);
    for ((at, control), (pushes, loops)) in
        (0..).step_by(2).zip(&binary.controls).zip(binary.nesting())
    {
        let after = (pushes + loops).max(0) as u32;
        let depth = match control.op {
            ControlOp::AluPopAfter => before,
            ControlOp::Jump | ControlOp::Else => after.saturating_sub(1),
            _ => after.min(before),
        };
        let text = compact(|out| write_control(out, control, 0));
        grid.rows.push(GridRow::Band { text, depth, origin: provenance.at(at).map(Origin::id) });
        for fetch in control.fetches() {
            let text = compact(|out| write_fetch(out, binary.chip, fetch, 0));
            let origin = provenance.at(fetch.at).map(Origin::id);
            grid.rows.push(GridRow::Band { text, depth: depth + 1, origin });
        }
        for group in control.groups() {
            number += 1;
            grid.forwards.extend(forwards(group, grid.rows.len() as u32));
            let cells = cells(binary, at as usize / 2, group, provenance);
            grid.rows.push(GridRow::Word { label: number.to_string(), cells });
        }
        before = after;
    }
    grid
}

fn columns(chip: Chip) -> Vec<Column> {
    let slot = |(slot, name): (usize, &char)| {
        let help = match slot as u8 {
            TRANS => {
                "The transcendental slot. It also does most other arithmetic, and writes any channel."
            }
            _ => "A vector slot. It writes only the channel of its name.",
        };
        Column { name: name.to_string().into(), help: help.into() }
    };
    let literals =
        Column { name: "lit".into(), help: "Up to four constants that follow the group.".into() };
    SLOT_NAMES[..chip.slots()].iter().enumerate().map(slot).chain([literals]).collect()
}

fn forwards(group: &Group, row: u32) -> Vec<Forward> {
    let mut forwards = Vec::new();
    for (slot, inst) in &group.insts {
        for source in inst.sources() {
            let from = match source.select {
                Select::PreviousVector => source.channel,
                Select::PreviousScalar => TRANS,
                _ => continue,
            };
            let forward = Forward { from: (row - 1, from.into()), to: (row, (*slot).into()) };
            if !forwards.contains(&forward) {
                forwards.push(forward);
            }
        }
    }
    forwards
}

/// `control` is the number of the control instruction whose clause holds the group.
fn cells(
    binary: &Binary,
    control: usize,
    group: &Group,
    provenance: &Provenance,
) -> Vec<Option<Cell>> {
    let chip = binary.chip;
    let mut cells = vec![None; chip.slots() + 1];
    for (at, &(slot, ref inst)) in (group.at..).step_by(2).zip(&group.insts) {
        let line = AluLine { chip, slot, inst, literals: &group.literals };
        cells[usize::from(slot)] = Some(Cell {
            text: short_name(inst.op),
            detail: compact(|out| line.write(out, [None; 3])),
            kind: kind(inst),
            origin: provenance.at(at).map(Origin::id),
            help: Some(inst.op.help().into()),
            rare_forms: forms::of_operation(binary, control, inst).into_iter().collect(),
        });
    }
    let values: Vec<String> = group.literals.iter().map(|&bits| literal_text(bits)).collect();
    cells[chip.slots()] = values.first().map(|first| Cell {
        text: if values.len() == 1 && first.len() <= 8 {
            first.clone()
        } else {
            format!("{} lit", values.len())
        },
        detail: values.join(", "),
        kind: CellKind::Constant,
        origin: provenance.at(group.literals_at()).map(Origin::id),
        help: None,
        rare_forms: Vec::new(),
    });
    cells
}

/// Formats a literal as a float, unless its bits look like an integer.
pub fn literal_text(bits: u32) -> String {
    let value = f32::from_bits(bits);
    if value.is_normal() || value.is_infinite() {
        format!("{value:?}")
    } else {
        (bits as i32).to_string()
    }
}

fn short_name(op: Opcode) -> String {
    let name = op.plain_name();
    let shorter =
        [("RECIPSQRT", "RSQ"), ("INTERP_LOAD", "LOAD"), ("INTERP", "INTRP"), ("PRED_SET", "PRED_")];
    let shortened = |(long, short): (&str, &str)| Some(short.to_owned() + name.strip_prefix(long)?);
    let name = shorter.into_iter().find_map(shortened).unwrap_or_else(|| name.to_owned());
    if name.len() > 8 {
        name.replace("UINT", "U").replace("INT", "I").replace("FLT", "F")
    } else {
        name
    }
}

fn kind(inst: &Instruction) -> CellKind {
    let steers = inst.op.has_outcome(Outcome::Predicate) || inst.op.has_outcome(Outcome::Kill);
    match inst.op {
        Opcode::Mov if !inst.clamp && inst.scale == 0 => CellKind::Move,
        Opcode::Nop | Opcode::MovaInt => CellKind::Move,
        op if op.is_lds() || op.interpolates() || op == Opcode::InterpLoadP0 => CellKind::Memory,
        _ if steers => CellKind::Control,
        _ => CellKind::Arithmetic,
    }
}
