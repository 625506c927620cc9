//! Removes the jumps that structured control flow leaves behind. Each costs a word, and the wait
//! for stores to land before it.

use base::trace::{Context, Pass, PassResult};

use crate::ir::{Op, Program};

pub const PASS: Pass<Program> = Pass::optional(
    "gp_thread_jumps",
    "Removes unreachable blocks and jumps to the next block, and turns a branch over a jump into one branch.",
    thread_jumps,
);

fn thread_jumps(program: &mut Program, context: &mut Context) -> PassResult {
    if program.blocks.len() == 1 {
        return Ok(false);
    }
    let mut changed = empty_unreachable_blocks(program);
    let mut is_target = vec![false; program.blocks.len()];
    for target in program.placed().filter_map(|node| program[node].op.target()) {
        is_target[target] = true;
    }
    // The non-empty blocks after the current one, with the nearest last.
    let mut following: Vec<usize> = Vec::new();
    for block in (0..program.blocks.len()).rev() {
        if let Some(exit) = program.exit(block)
            && let Some(target) = program[exit].op.target()
        {
            let skips_at_most = |count: usize| {
                target > block && following.iter().rev().nth(count).is_none_or(|&it| target <= it)
            };
            if skips_at_most(0) {
                program.blocks[block].nodes.pop();
                changed = true;
            } else if let (Op::Branch(_), true, Some(&next)) =
                (program[exit].op, skips_at_most(1), following.last())
                && let [only] = program.blocks[next].nodes[..]
                && let Op::Jump(destination) = program[only].op
                && !is_target[block + 1..=next].contains(&true)
            {
                let origin = context.origins.made_from(program[exit].origin);
                let inverse = program.add(Op::Not, &[program[exit].operands[0]], origin);
                let nodes = &mut program.blocks[block].nodes;
                nodes.insert(nodes.len() - 1, inverse);
                program[exit].op = Op::Branch(destination);
                program[exit].operands[0] = inverse.into();
                program.blocks[next].nodes.clear();
                following.pop();
                changed = true;
            }
        }
        if !program.blocks[block].nodes.is_empty() {
            following.push(block);
        }
    }
    Ok(changed)
}

fn empty_unreachable_blocks(program: &mut Program) -> bool {
    let is_reached = program.reachable_blocks();
    let mut changed = false;
    for (block, _) in program.blocks.iter_mut().zip(is_reached).filter(|(_, reached)| !reached) {
        changed |= !std::mem::take(&mut block.nodes).is_empty();
    }
    changed
}
