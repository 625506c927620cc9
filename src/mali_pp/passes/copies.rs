//! Copy propagation: makes the readers of a copy read its source.

use base::trace::{Context, Pass, PassResult};

use super::accesses::{Access, Accesses, between, merge, substitute};
use crate::ir::{BlockId, Program, Register};

pub const FORWARD_COPIES: Pass<Program> = Pass::optional(
    "forward_copies",
    "Reads a register in place of its copy, where it is not written again before the copy's last use.",
    run,
);

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    let mut accesses = Accesses::of_all(program);
    let loops = program.loops();
    let copies: Vec<_> =
        program.iter().filter(|&(_, id)| program.nodes[id].is_plain_copy()).collect();
    let mut changed = false;
    for (block, id) in copies {
        let operand = program.nodes[id].operands[0];
        let (Some(copy), Some(source)) = (program.nodes[id].written(), operand.register()) else {
            continue;
        };
        let Register { variable, in_order, .. } = program.registers[copy];
        let (&[write], Some(&last_read)) =
            (&accesses[copy].writes[..], accesses[copy].reads.last())
        else {
            continue;
        };
        let source_writes = &accesses[source].writes;
        // A varying stays in its block, where it can be loaded again instead of spilled.
        let is_varying =
            source_writes.iter().take(1).any(|it| program.nodes[it.node].is_reloadable());
        let lanes = program.nodes[id].lanes_read(0);
        let overwrites = |later: &&Access| program.nodes[later.node].mask & lanes != 0;
        let next_write = between(source_writes, write.position, u32::MAX).find(overwrites);
        if variable
            || in_order
            || (is_varying && last_read.block != block)
            || next_write.is_some_and(|&next| is_still_needed(&loops, write, last_read, next))
        {
            continue;
        }
        let readers = std::mem::take(&mut accesses[copy].reads);
        substitute(program, &readers, copy, operand);
        merge(&mut accesses[source].reads, &readers);
        program.nodes[id].mask = 0;
        changed = true;
    }
    program.sweep();
    Ok(changed)
}

/// Whether a value may be read after `point`: later in the code, or in the next turn of a loop.
fn is_still_needed(
    loops: &[(BlockId, BlockId)],
    write: Access,
    last_read: Access,
    point: Access,
) -> bool {
    let repeats_read = |&(first, last): &(BlockId, BlockId)| {
        write.block < first && first <= last_read.block && point.block <= last
    };
    point.position < last_read.position
        || (write.block != last_read.block && loops.iter().any(repeats_read))
}
