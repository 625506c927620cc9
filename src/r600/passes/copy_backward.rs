//! Backward copy propagation: an operation whose only reader is a move writes that move's destination.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::EntityRef;

use super::definitions::{Definitions, block_numbers, remove};
use crate::ir::{Alu, Inst, Program};

pub const PROPAGATE_BACKWARD: Pass<Program> = Pass::optional(
    "copy_prop_backward",
    "Makes an operation write straight to the variable or pinned channel that its result is moved to.",
    run,
);

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let (definitions, blocks) = (Definitions::new(program), block_numbers(program));
    let uses = program.use_counts();
    let mut removed = vec![false; program.insts.len()];
    for position in 0..program.insts.len() {
        // Other members of vectors are left to coalescing, which may find them a better register.
        if let Inst::Alu(copy @ Alu { dest: Some(dest), .. }) = program.insts[position]
            && (program[dest].pinned || !program[dest].is_constant())
            && let Some(value) = copy.copied().and_then(|source| source.plain_value())
            && uses[value.index()] == 1
            && let Some(defined_at) =
                definitions.position(value).filter(|&it| blocks[it] == blocks[position])
            && let Some(producer) = definitions.movable(program, value.into())
        {
            let origin = context.origins.merge(producer.origin, copy.origin);
            let Alu { dest, dest_indexed, index, .. } = copy;
            program.insts[position] =
                Inst::Alu(Alu { dest, dest_indexed, index, origin, ..producer });
            removed[defined_at] = true;
        }
    }
    remove(program, &removed);
    Ok(removed.contains(&true))
}
