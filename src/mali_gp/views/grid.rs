//! The slot grid, with an arrow for every forwarded result.

use view::{Cell, CellKind, Column, Forward, Grid, GridRow};

use super::word_label;
use crate::ir::assembly::{Assembly, Note, Purpose};
use crate::ir::uniform_name;
use crate::isa::{
    FIRST_PORT_COLUMN, Selector, Unit, describe_input, describe_operation, field, forms, lane_name,
};

const PORTS: [(&str, &str); 3] = [
    ("port0", "Fetches one attribute or register, which this word and the next can read."),
    ("port1", "Fetches one register."),
    ("mem", "Fetches one vec4 of uniforms, constants or temporaries."),
];
const STORES: [(&str, &str); 4] = [
    ("st.x", "Stores a result of this word to x. It shares its destination with y."),
    ("st.y", "Stores a result of this word to y. It shares its destination with x."),
    ("st.z", "Stores a result of this word to z. It shares its destination with w."),
    ("st.w", "Stores a result of this word to w. It shares its destination with z."),
];

pub fn grid(assembly: &Assembly) -> Grid {
    let columns =
        Unit::ALL.map(|unit| (unit.name(), unit.help())).into_iter().chain(PORTS).chain(STORES);
    let columns = columns.map(|(name, help)| Column { name: name.into(), help: help.into() });
    let mut grid = Grid { columns: columns.collect(), ..Grid::default() };
    let has_bands = assembly.words.iter().any(|word| word.branch_target().is_some());
    for at in 0..assembly.words.len() {
        let block = assembly.blocks.partition_point(|block| block.word <= at) - 1;
        if has_bands && assembly.blocks[block].word == at {
            let (text, depth) = (format!("block {block}"), assembly.blocks[block].depth);
            grid.rows.push(GridRow::Band { text, depth, origin: None });
        }
        add_forwards(assembly, at, &mut grid);
        let units = Unit::ALL.map(|unit| unit_cell(assembly, at, unit));
        let stores = [0, 1, 2, 3].map(|lane| store_cell(assembly, at, lane));
        let cells = units.into_iter().chain(port_cells(assembly, at)).chain(stores).collect();
        grid.rows.push(GridRow::Word { label: word_label(at), cells });
    }
    grid
}

/// Nothing is forwarded into a block, so no band lies between the ends of an arrow.
fn add_forwards(assembly: &Assembly, at: usize, grid: &mut Grid) {
    let (row, first) = (grid.rows.len() as u32, grid.forwards.len());
    for (reader, operation) in assembly.words[at].operations() {
        for input in operation.inputs {
            let (distance, column) = match input.selector {
                Selector::Forward(unit, distance) => (distance, unit as usize),
                Selector::EarlierPort0(_) => (1, FIRST_PORT_COLUMN),
                _ => continue,
            };
            let from = (row.saturating_sub(distance.into()), column as u32);
            let forward = Forward { from, to: (row, reader as u32) };
            if !grid.forwards[first..].contains(&forward) {
                grid.forwards.push(forward);
            }
        }
    }
}

fn unit_cell(assembly: &Assembly, at: usize, unit: Unit) -> Option<Cell> {
    let word = assembly.words[at];
    let (Some(note), Some(operation)) =
        (assembly.notes[at].units[unit as usize], word.operation(unit))
    else {
        return if unit == Unit::Mul1 { partner_cell(assembly, at) } else { None };
    };
    let opcode = operation.opcode.ok()?;
    // Imported code may have other work in a branch's word.
    let target = word.branch_target().filter(|_| unit == Unit::Pass);
    let (text, kind, help) = match opcode.address_register() {
        Some(register) => (format!("addr{register}"), memory_kind(note), opcode.help()),
        None if target.is_some() => ("branch".to_owned(), CellKind::Control, field::BRANCH.help),
        None if note.is_move => ("mov".to_owned(), CellKind::Move, move_help(note)),
        None => (opcode.name().to_owned(), CellKind::Arithmetic, opcode.help()),
    };
    let mut detail = describe_operation(&assembly.words, at, unit);
    if let Some(target) = target {
        detail += &format!("; branch to {}", word_label(target));
    }
    Some(Cell {
        text,
        detail,
        kind,
        origin: Some(note.origin.id()),
        help: Some(help.into()),
        rare_forms: forms::of_unit(word, unit),
    })
}

fn move_help(note: Note) -> &'static str {
    match note.purpose {
        Purpose::Carry => {
            "Computes nothing: it keeps a value in flight, fetches it early, or brings it to a store."
        }
        _ => "Copies a value, or negates it.",
    }
}

/// The second half of an operation that takes both multipliers.
fn partner_cell(assembly: &Assembly, at: usize) -> Option<Cell> {
    let opcode = assembly.words[at].operation(Unit::Mul0)?.opcode.ok()?;
    if opcode.takes_both_multipliers() { unit_cell(assembly, at, Unit::Mul0) } else { None }
}

fn memory_kind(note: Note) -> CellKind {
    if note.purpose == Purpose::Spill { CellKind::Spill } else { CellKind::Memory }
}

/// The vec4 that each port fetches, if anything reads it.
pub fn port_texts(assembly: &Assembly, at: usize) -> [Option<String>; 3] {
    let is_read = |at: usize, port: fn(u8) -> Selector| {
        at < assembly.words.len()
            && assembly.readers(at, |it| (0..4).any(|lane| it == port(lane))).next().is_some()
    };
    let text = |port: fn(u8) -> Selector, is_used: bool| {
        let text = is_used.then(|| describe_input(&assembly.words, at, Unit::Pass, port(0)))?;
        Some(text.trim_end_matches(".x").to_owned())
    };
    [
        text(
            Selector::Port0,
            is_read(at, Selector::Port0) || is_read(at + 1, Selector::EarlierPort0),
        ),
        text(Selector::Port1, is_read(at, Selector::Port1)),
        text(Selector::Memory, is_read(at, Selector::Memory)),
    ]
}

fn port_cells(assembly: &Assembly, at: usize) -> [Option<Cell>; 3] {
    let mut ports = PORTS.iter();
    let mut cells = port_texts(assembly, at).map(|text| {
        let help = ports.next().map(|port| port.1.into());
        text.map(|text| Cell {
            detail: text.clone(),
            text,
            kind: CellKind::Memory,
            origin: None,
            help,
            rare_forms: Vec::new(),
        })
    });
    if let Some(cell) = &mut cells[2] {
        let first = 4 * assembly.words[at].get(field::MEMORY_ADDRESS) as usize;
        let contents = assembly.layout.uniforms.get(first..first + 4);
        if assembly.fill(at).is_some() {
            cell.kind = CellKind::Spill;
        } else if let (Some(contents), Ok(None)) = (contents, assembly.words[at].memory_index()) {
            let names: Vec<_> = contents.iter().map(|&word| uniform_name(word)).collect();
            cell.detail += &format!(" = ({})", names.join(", "));
            cell.kind = CellKind::Constant;
        }
        cell.text = cell.text.replace("addr", "a");
    }
    cells
}

fn store_cell(assembly: &Assembly, at: usize, lane: u8) -> Option<Cell> {
    let (word, note) = (assembly.words[at], assembly.notes[at].stores[usize::from(lane)]?);
    let (unit, place) = (word.stored(lane)?.ok()?, word.destination(lane / 2));
    let detail =
        format!("{place}.{} = ^{} ({})", lane_name(lane), 6 * at + unit as usize, unit.name());
    let help = match note.purpose {
        Purpose::Carry => "Keeps a result that is needed more than two words later.",
        Purpose::Spill => "Keeps a result in memory, since no register is free.",
        _ => STORES[usize::from(lane)].1,
    };
    let origin = Some(note.origin.id());
    Some(Cell {
        text: place.to_string(),
        detail,
        kind: memory_kind(note),
        origin,
        help: Some(help.into()),
        rare_forms: forms::of_store(place).into_iter().collect(),
    })
}
