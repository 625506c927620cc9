//! Removes what nothing reads: operations, components of fetches, halves of interpolations, attributes.

use base::trace::Pass;
use cranelift_entity::EntityRef;

use super::definitions::remove;
use crate::ir::{Alu, Inst, Program, Value};
use crate::isa::Opcode;
use crate::sim::world::Preload;

pub const REMOVE_DEAD: Pass<Program> = Pass::optional(
    "remove_dead",
    "Removes operations whose results nothing reads, and narrows fetches and interpolations.",
    |program, _| Ok(run(program)),
);

fn run(program: &mut Program) -> bool {
    // Variables always count as read. An SSA value is read only after it is written, so one
    // backward sweep is enough.
    let mut is_read: Vec<bool> = program.values.values().map(|info| !info.is_constant()).collect();
    let mut removed = vec![false; program.insts.len()];
    let mut changed = false;
    for (inst, is_removed) in program.insts.iter_mut().zip(&mut removed).rev() {
        let mut keeps = |result: &mut Option<Value>| {
            changed |= result.take_if(|value| !is_read[value.index()]).is_some();
            result.is_some()
        };
        let is_live = match inst {
            Inst::Alu(alu) if copies_itself(alu) => false,
            Inst::Alu(alu) => alu.dest.is_none() || keeps(&mut alu.dest) || alu.pops_queue(),
            Inst::Group(alus) => {
                let results =
                    alus.iter_mut().map(|alu| usize::from(keeps(&mut alu.dest))).sum::<usize>();
                narrow_interpolation(alus);
                results > 0
            }
            Inst::Fetch(fetch) => fetch.results.iter_mut().map(keeps).fold(false, |a, b| a | b),
            _ => true,
        };
        *is_removed = !is_live;
        if is_live {
            inst.for_each_read(|value, _| is_read[value.index()] = true);
        }
    }
    remove(program, &removed);
    let preloads = program.preloads.len();
    program.preloads.retain(|it| is_read[it.0.index()] || !matches!(it.1, Preload::Attribute(..)));
    changed || preloads != program.preloads.len()
}

fn copies_itself(alu: &Alu) -> bool {
    !alu.dest_indexed && alu.dest.is_some_and(|dest| alu.copied() == Some(dest.into()))
}

/// Narrows an interpolation that yields only x, or only z, to a form that takes two slots instead
/// of four.
fn narrow_interpolation(alus: &mut Vec<Alu>) {
    let (narrow, first) = match alus[0].op {
        Opcode::InterpXy => (Opcode::InterpX, 0),
        Opcode::InterpZw => (Opcode::InterpZ, 2),
        _ => return,
    };
    if alus[first + 1].dest.is_none() {
        *alus = alus[first..first + 2].iter().map(|&alu| Alu { op: narrow, ..alu }).collect();
    }
}
