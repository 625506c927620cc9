//! The counts that summarise a program.

use view::Stats;

use crate::code::PixelCode;
use crate::import::looks_like_spill_or_fill;
use crate::ir::Program;
use crate::isa::{self, Operation, Unit};
use crate::sim::STACK_SIZE;

pub fn stats(code: &PixelCode) -> Stats {
    let words = code.instructions.len() as u32;
    Stats {
        words: Some(words),
        dwords: Some(code.dwords.len() as u32),
        stack: code.layout.state.get(STACK_SIZE).copied(),
        alu_slots: Some(words * Unit::ARITHMETIC.len() as u32),
        word_limit: Some(isa::INSTRUCTIONS),
        ..code.ppir.as_ref().map_or_else(|| from_words(code), from_ppir)
    }
}

fn from_ppir(program: &Program) -> Stats {
    let in_unit = |unit| program.words().filter_map(move |word| program.node_in(word, unit));
    let transfers = |unit| in_unit(unit).filter(|node| program.is_spill_or_fill(node)).count();
    let written = program.iter().filter_map(|(_, id)| program.nodes[id].written());
    Stats {
        alu_instrs: Some(Unit::ARITHMETIC.into_iter().flat_map(in_unit).count() as u32),
        gprs: Some(written.fold(0u32, |used, it| used | 1 << it.as_u32()).count_ones()),
        loops: Some(program.loops().len() as u32),
        spills: Some(transfers(Unit::Store) as u32),
        fills: Some(transfers(Unit::Load) as u32),
        ..Stats::default()
    }
}

fn from_words(code: &PixelCode) -> Stats {
    let in_unit = |unit| code.instructions.iter().filter_map(move |it| it.instruction.get(unit));
    let transfers = |unit| in_unit(unit).filter(|it| looks_like_spill_or_fill(it)).count();
    let written = Unit::ALL.into_iter().flat_map(in_unit).filter_map(Operation::writes);
    Stats {
        alu_instrs: Some(Unit::ARITHMETIC.into_iter().flat_map(in_unit).count() as u32),
        gprs: Some(written.fold(0u32, |used, it| used | 1 << it.register).count_ones()),
        loops: Some(code.loops_in_words().len() as u32),
        spills: Some(transfers(Unit::Store) as u32),
        fills: Some(transfers(Unit::Load) as u32),
        ..Stats::default()
    }
}
