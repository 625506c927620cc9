//! Loop-invariant code motion, for the innermost loops.

use base::trace::{Context, Pass, PassResult};
use rustc_hash::FxHashMap;

use super::branches::simplify;
use crate::ir::{Block, Inst, Lifetimes, Program};

pub const HOIST_INVARIANTS: Pass<Program> = Pass::optional(
    "hoist_invariants",
    "Moves what is the same in every iteration of a loop to before the loop.",
    run,
);

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    let loops = program.innermost_loops();
    if loops.is_empty() {
        return Ok(false);
    }
    let (lifetimes, starts, mut changed) = (Lifetimes::new(program), program.starts(), false);
    for blocks in loops.into_iter().rev() {
        let (start, body) = (blocks.start, &mut program.blocks[blocks.clone()]);
        let mut writes = FxHashMap::<_, u32>::default();
        for dest in body.iter().flat_map(|it| &it.insts).filter_map(|it| it.operation.dest) {
            *writes.entry(dest).or_default() += 1;
        }
        let mut is_invariant = |Inst { operation, .. }: &mut Inst| {
            let Some(dest) = operation.kills() else { return false };
            // If the register is live on entry, some path needs the value that it had before.
            let can_move = operation.opcode.is_pure()
                && writes[&dest] == 1
                && !lifetimes.is_live_before(dest, starts[start])
                && operation.reads().all(|it| !writes.contains_key(&it));
            can_move && writes.remove(&dest).is_some()
        };
        let mut insts = Vec::new();
        body.iter_mut()
            .for_each(|block| insts.extend(block.insts.extract_if(.., &mut is_invariant)));
        if insts.is_empty() {
            continue;
        }
        // The new block takes the loop's label, so that all ways into the loop pass through it.
        let fresh = program.new_label();
        let label = std::mem::replace(&mut program.blocks[start].label, fresh);
        let targets = program.blocks[blocks].iter_mut().filter_map(Block::target_mut);
        targets.filter(|it| **it == label).for_each(|target| *target = fresh);
        program.blocks.insert(start, Block { label, insts, ..Block::default() });
        changed = true;
    }
    if changed {
        simplify(program);
    }
    Ok(changed)
}
