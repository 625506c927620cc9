//! Moves a loop's stores below the step of their index, and takes the step off their offsets.
//!
//! Otherwise the step would wait for the last store, and the branch for the step.

use base::trace::{Context, Pass, PassResult};
use nir::AluOp;

use crate::ir::{Inst, LinearValues, Program};
use crate::isa::{Opcode, Operand};
use crate::schedule::ordering;

pub const SINK_STORES: Pass<Program> = Pass::optional(
    "sink_stores",
    "Moves a loop's stores after the step of its counter, and adjusts their offsets.",
    run,
);

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    // Each store that waits keeps its value in a register.
    let (most, mut changed) = (program.machine.registers as usize / 4, false);
    for block in program.blocks.iter_mut().filter(|block| block.target() == Some(block.label)) {
        for step in (0..block.insts.len()).rev() {
            changed |= sink_below(&mut block.insts[..=step], most);
        }
    }
    Ok(changed)
}

/// If the last instruction adds a constant to a register, moves the stores that it indexes after it.
fn sink_below(insts: &mut [Inst], most: usize) -> bool {
    let mut end = insts.len();
    let step = insts[end - 1].operation;
    let (
        Opcode::Alu(AluOp::Iadd),
        [index @ Operand::Register(counter), Operand::Constant(size), _],
    ) = (step.opcode, step.sources)
    else {
        return false;
    };
    for position in (0..end).rev().take_while(|_| step.kills() == Some(counter)) {
        let mut store = insts[position].operation;
        let Opcode::Store(address) = &mut store.opcode else { continue };
        address.offset = address.offset.wrapping_sub(size as i32);
        if store.sources[0] != index || store.reads().filter(|&it| it == counter).count() > 1 {
            continue;
        }
        let passed = &mut insts[position..end];
        let values = LinearValues::new(passed);
        let must_follow = |later: usize| {
            let overwrites = store.reads().any(|it| passed[later].operation.dest == Some(it));
            (overwrites && later + 1 < passed.len())
                || ordering(passed, &values, [0, later]).is_some()
        };
        if !(1..passed.len()).any(must_follow) {
            passed[0].operation = store;
            passed.rotate_left(1);
            end -= 1;
        }
        if insts.len() - end == most {
            break;
        }
    }
    end < insts.len()
}
