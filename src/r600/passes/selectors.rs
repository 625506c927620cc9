//! Uses the selectors of exports and fetches for the constants 0 and 1.0, and for repeated values.

use base::trace::Pass;

use super::definitions::Definitions;
use crate::ir::{Component, Inst, Program, Source, Vector};
use crate::isa::Format;

pub const FOLD_SELECTORS: Pass<Program> = Pass::optional(
    "fold_selectors",
    "Lets exports and fetches select 0, 1.0 or one channel twice, in place of moves.",
    |program, _| Ok(run(program)),
);

fn run(program: &mut Program) -> bool {
    let definitions = Definitions::new(program);
    let mut changed = false;
    for position in 0..program.insts.len() {
        let count = match &program.insts[position] {
            Inst::Fetch(fetch) if fetch.op.format() == Format::Texture => fetch.sources.len(),
            Inst::Export(_) => 1,
            _ => 0,
        };
        for index in 0..count {
            let vector = program.insts[position].vectors()[index];
            let folded = fold(program, &definitions, vector);
            program.insts[position].vectors_mut()[index] = folded;
            changed |= folded != vector;
        }
    }
    changed
}

fn fold(program: &Program, definitions: &Definitions, vector: Vector) -> Vector {
    let copied = vector.0.map(|component| match component {
        Component::Value(member) => definitions.movable(program, member.into())?.copied(),
        _ => None,
    });
    Vector(std::array::from_fn(|index| match copied[index] {
        Some(Source::ZERO) => Component::Zero,
        Some(Source::ONE) => Component::One,
        Some(_) => vector.0[copied.iter().position(|&it| it == copied[index]).unwrap_or(index)],
        None => vector.0[index],
    }))
}
