//! Simplifies the blocks that structured control flow leaves, because every jump and every block
//! costs words.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::ir::{Block, BlockId, Op, Program};
use crate::isa::Condition;

pub const SIMPLIFY_BRANCHES: Pass<Program> = Pass::optional(
    "simplify_branches",
    "Takes jumps straight to where they end up, stops in place of jumping to the end, and merges blocks.",
    run,
);

/// One change can allow another. Stopping early costs only code size.
const ROUNDS: usize = 8;

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    let mut changed = false;
    for _ in 0..ROUNDS {
        let threaded = thread_jumps(program);
        let inverted = invert_skips(program);
        if !(merge_blocks(program) || threaded || inverted) {
            break;
        }
        changed = true;
    }
    Ok(changed)
}

fn next(block: BlockId) -> BlockId {
    BlockId::new(block.index() + 1)
}

/// The target of a block that holds nothing but a jump.
fn bare_jump(program: &Program, block: BlockId) -> Option<BlockId> {
    let (condition, target) = program.branch(block)?;
    (condition == Condition::ALWAYS && program.blocks[block].nodes.len() == 1).then_some(target)
}

fn set_branch(program: &mut Program, block: BlockId, condition: Condition, target: BlockId) {
    if let Some(&node) = program.blocks[block].nodes.last() {
        program.nodes[node].op = Op::Branch { condition, target };
    }
}

fn thread_jumps(program: &mut Program) -> bool {
    // For each block, the first block that control reaches from it which is neither empty nor a
    // bare jump.
    let mut destination: PrimaryMap<BlockId, BlockId> = program.blocks.keys().collect();
    for (id, block) in program.blocks.iter().rev() {
        destination[id] = match bare_jump(program, id) {
            Some(target) => destination[target],
            None if block.nodes.is_empty() && !block.stops => destination[next(id)],
            None => id,
        };
    }
    let mut changed = false;
    for id in program.blocks.keys() {
        let is_end = |block: BlockId| {
            let block = &program.blocks[destination[block]];
            block.stops && block.nodes.is_empty()
        };
        match program.branch(id) {
            Some((condition, target)) if condition == Condition::ALWAYS && is_end(target) => {
                program.blocks[id].nodes.pop();
                program.blocks[id].stops = true;
            }
            Some((_, target)) if target > id && destination[target] == destination[next(id)] => {
                program.blocks[id].nodes.pop();
            }
            Some((condition, target)) if destination[target] != target => {
                set_branch(program, id, condition, destination[target]);
            }
            None if !program.blocks[id].stops && is_end(next(id)) => {
                program.blocks[id].stops = true
            }
            _ => continue,
        }
        changed = true;
    }
    changed
}

fn branch_targets(program: &Program) -> SecondaryMap<BlockId, bool> {
    let mut targets = SecondaryMap::new();
    program
        .blocks
        .keys()
        .filter_map(|id| program.branch(id))
        .for_each(|(_, it)| targets[it] = true);
    targets
}

/// Whether the block's branch has a comparison fused into it. Its inverse would be wrong for NaN.
fn compares_numbers(program: &Program, block: BlockId) -> bool {
    program.blocks[block].nodes.last().is_some_and(|&branch| program.nodes[branch].exact)
}

/// A branch over a jump becomes the opposite branch to that jump's target.
fn invert_skips(program: &mut Program) -> bool {
    let targets = branch_targets(program);
    let mut changed = false;
    for id in program.blocks.keys() {
        if let Some((condition, target)) = program.branch(id)
            && condition != Condition::ALWAYS
            && !compares_numbers(program, id)
            && target == next(next(id))
            && !targets[next(id)]
            && let Some(far) = bare_jump(program, next(id))
        {
            set_branch(program, id, condition.inverse(), far);
            program.blocks[next(id)].nodes.clear();
            changed = true;
        }
    }
    changed
}

fn reachable(program: &Program) -> SecondaryMap<BlockId, bool> {
    let mut reached = SecondaryMap::<BlockId, bool>::new();
    let mut pending = vec![BlockId::new(0)];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(program.successors(block));
            let mut nodes = program.blocks[block].nodes.iter();
            if nodes.any(|&node| matches!(program.nodes[node].op, Op::DiscardIf(_))) {
                pending.extend(program.blocks.keys().next_back());
            }
        }
    }
    reached
}

/// Removes unreachable blocks, and merges each block that is only entered by falling through into
/// its predecessor.
fn merge_blocks(program: &mut Program) -> bool {
    let (reached, targets) = (reachable(program), branch_targets(program));
    let mut merged = PrimaryMap::<BlockId, Block>::new();
    let mut new_ids = SecondaryMap::with_default(BlockId::new(0));
    let mut is_open = false;
    for id in program.blocks.keys().filter(|&id| reached[id]) {
        let ends_open = !program.blocks[id].stops && program.branch(id).is_none();
        let block = std::mem::take(&mut program.blocks[id]);
        match merged.values_mut().next_back() {
            Some(last) if is_open && (!targets[id] || last.nodes.is_empty()) => {
                last.nodes.extend(block.nodes);
                last.stops = block.stops;
            }
            _ => _ = merged.push(block),
        }
        new_ids[id] = BlockId::new(merged.len() - 1);
        is_open = ends_open;
    }
    let changed = merged.len() != program.blocks.len();
    program.blocks = merged;
    for id in program.blocks.keys() {
        if let Some((condition, target)) = program.branch(id) {
            set_branch(program, id, condition, new_ids[target]);
        }
    }
    changed
}
