//! What the panes show of machine words.

mod encoding;
mod flow;
mod grid;

use backend::budget::{Budget, ControlNode};
pub use encoding::encoding;
pub use flow::flow;
pub use grid::grid;
use view::{Stats, TransferKind};

use crate::isa::{Address, Binary, MAX_WORDS, Opcode, Space, successors};

fn transfer(opcode: Opcode) -> Option<TransferKind> {
    match opcode {
        Opcode::Store(Address { space: Space::Spill, .. }) => Some(TransferKind::Spill),
        Opcode::Load(Address { space: Space::Spill, .. }) => Some(TransferKind::Fill),
        _ => None,
    }
}

/// The first word of each loop, and the word of its last branch.
fn loops(binary: &Binary) -> Vec<(usize, usize)> {
    let targets =
        binary.words.iter().map(|word| word.iter().find_map(|it| it.operation.opcode.target()));
    backend::flow::loops(targets.map(|target| Some(target? as usize)))
}

pub fn stats(binary: &Binary) -> Stats {
    let (words, operations) =
        (binary.words.len() as u32, || binary.words.iter().flatten().map(|it| it.operation));
    let count =
        |kind| Some(operations().filter(|it| transfer(it.opcode) == Some(kind)).count() as u32);
    let highest = operations().flat_map(|it| it.reads().chain(it.dest)).max();
    Stats {
        words: Some(words),
        alu_instrs: Some(operations().count() as u32),
        alu_slots: Some(words * binary.machine.slots().len() as u32),
        gprs: Some(highest.map_or(0, |it| it.as_u32() + 1)),
        loops: Some(loops(binary).len() as u32),
        spills: count(TransferKind::Spill),
        fills: count(TransferKind::Fill),
        word_limit: Some(MAX_WORDS),
        ..Stats::default()
    }
}

pub fn budget(Binary { machine, words }: &Binary) -> Budget {
    let node = |at| ControlNode { words: 1, next: successors(words, machine.branch_delay, at) };
    let lookups =
        words.iter().flatten().filter(|it| matches!(it.operation.opcode, Opcode::Lookup(_)));
    Budget {
        control_flow: (0..words.len()).map(node).collect(),
        fetches: lookups.count() as u32,
        ..Budget::default()
    }
}
