//! Tidies the control flow, so that blocks are as long as they can be.

use base::trace::{Context, Pass, PassResult, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Program};

pub const SIMPLIFY_BRANCHES: Pass<Program> = Pass::required(
    "simplify_branches",
    "Removes needless branches and blocks, and joins the blocks that always run in a row.",
    run,
);

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    Ok(simplify(program))
}

/// Returns whether anything changed. Every change removes a block or an instruction.
pub fn simplify(program: &mut Program) -> bool {
    let size = |program: &Program| program.blocks.len() + program.size();
    let first = size(program);
    loop {
        let before = size(program);
        skip_empty_blocks(program);
        join_blocks(program);
        remove_needless_branches(program);
        if size(program) == before {
            return before < first;
        }
    }
}

fn targets(program: &Program) -> FxHashSet<u32> {
    program.blocks.iter().filter_map(Block::target).collect()
}

fn skip_empty_blocks(program: &mut Program) {
    let (mut forwards, mut next) = (FxHashMap::default(), None);
    for block in program.blocks.iter().rev() {
        match next {
            Some(next) if block.insts.is_empty() => _ = forwards.insert(block.label, next),
            _ => next = Some(block.label),
        }
    }
    program.blocks.retain(|block| !forwards.contains_key(&block.label));
    for target in program.blocks.iter_mut().filter_map(Block::target_mut) {
        *target = *forwards.get(target).unwrap_or(target);
    }
}

fn join_blocks(program: &mut Program) {
    let (targets, last) = (targets(program), program.blocks.last().map(|it| it.label));
    program.blocks.dedup_by(|block, previous| {
        if targets.contains(&block.label) {
            return false;
        }
        if previous.target().is_none() {
            previous.insts.append(&mut block.insts);
            previous.notes.append(&mut block.notes);
            return true;
        }
        !previous.falls_through() && Some(block.label) != last
    });
}

fn remove_needless_branches(program: &mut Program) {
    let targets = targets(program);
    for position in 1..program.blocks.len() {
        let (before, after) = program.blocks.split_at_mut(position);
        let block = &mut before[position - 1];
        if block.target() == Some(after[0].label) {
            block.insts.pop();
        }
        // A branch over a jump becomes the opposite branch to where the jump went.
        if let [jump, next, ..] = after
            && block.target() == Some(next.label)
            && jump.insts.len() == 1
            && !jump.falls_through()
            && !targets.contains(&jump.label)
            && let Some(branch) = block.insts.last_mut()
            && let Some(inverted) = jump.target().and_then(|target| branch.inverted(target))
        {
            *branch = inverted;
            jump.insts.clear();
        }
    }
}
