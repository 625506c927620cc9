//! Moves each output, with the work that leads to it, up to the first block that can compute it.
//! NIR stores all outputs at the end, which would hold them in registers across every branch.

use base::trace::Pass;
use cranelift_entity::SecondaryMap;

use crate::ir::{NodeId, Op, Program};

pub const PASS: Pass<Program> = Pass::optional(
    "gp_hoist_outputs",
    "Computes and stores each output before the branches that it does not depend on.",
    |program, _| Ok(program.blocks.len() > 1 && hoist_outputs(program)),
);

fn hoist_outputs(program: &mut Program) -> bool {
    let earliest = earliest_blocks(program);
    let mut needed_by = SecondaryMap::<NodeId, usize>::with_default(usize::MAX);
    let mut arrivals = vec![Vec::new(); program.blocks.len()];
    for block in (0..program.blocks.len()).rev() {
        let mut nodes = std::mem::take(&mut program.blocks[block].nodes);
        nodes.reverse();
        nodes.retain(|&node| {
            let is_output = matches!(program[node].op, Op::StoreVarying { .. });
            let destination = block.min(if is_output { earliest[node] } else { needed_by[node] });
            let destination = if destination < earliest[node] { block } else { destination };
            for operand in &program[node].operands {
                needed_by[operand.node] = needed_by[operand.node].min(destination);
            }
            if destination != block {
                arrivals[destination].push(node);
            }
            destination == block
        });
        nodes.reverse();
        program.blocks[block].nodes = nodes;
    }
    for (block, arriving) in arrivals.iter().enumerate() {
        let end = program.blocks[block].nodes.len() - usize::from(program.exit(block).is_some());
        program.blocks[block].nodes.splice(end..end, arriving.iter().rev().copied());
    }
    arrivals.iter().any(|arriving| !arriving.is_empty())
}

/// For each node, the first block that always runs and has its operands.
fn earliest_blocks(program: &Program) -> SecondaryMap<NodeId, usize> {
    let mut next_outermost = vec![0; program.blocks.len()];
    for block in (0..program.blocks.len()).rev() {
        let is_outermost = program.blocks[block].depth == 0;
        next_outermost[block] = if is_outermost { block } else { next_outermost[block + 1] };
    }
    let mut earliest = SecondaryMap::<NodeId, usize>::new();
    for (block, contents) in program.blocks.iter().enumerate() {
        for &id in &contents.nodes {
            let node = &program[id];
            let is_pinned = contents.depth > 0 || node.op.reads().is_some();
            let operands = node.operands.iter().map(|operand| earliest[operand.node]);
            earliest[id] =
                if is_pinned { next_outermost[block] } else { operands.max().unwrap_or(0) };
        }
    }
    earliest
}
