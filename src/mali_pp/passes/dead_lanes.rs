//! Removes the lanes, and so the nodes, that nothing reads.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;

use crate::ir::{BlockId, Op, Program, Reg, Target};

pub const REMOVE_DEAD_LANES: Pass<Program> = Pass::optional(
    "remove_dead_lanes",
    "Stops computing the lanes that nothing reads, so that values take fewer lanes and narrower units.",
    run,
);

fn run(program: &mut Program, _: &mut Context) -> PassResult {
    // In a loop a variable's read can precede its write, so a backward walk would miss it.
    let mut read = SecondaryMap::<Reg, u8>::new();
    for (register, lanes) in program.iter().flat_map(|(_, id)| program.nodes[id].reads()) {
        if program.registers[register].variable {
            read[register] |= lanes;
        }
    }
    program.outputs.iter().for_each(|output| read[output.register] |= output.mask);

    let blocks = program.blocks.keys().rev();
    Ok(blocks.fold(false, |changed, block| drop_unread_lanes(program, block, &mut read) | changed))
}

/// `read` has the lanes that are read after the block, and gains those that the block reads.
pub fn drop_unread_lanes(
    program: &mut Program,
    block: BlockId,
    read: &mut SecondaryMap<Reg, u8>,
) -> bool {
    let (mut changed, mut next_is_dead) = (false, false);
    for &id in program.blocks[block].nodes.iter().rev() {
        let node = &mut program.nodes[id];
        let needed = match node.target {
            Target::Register(register) if node.op == Op::FrameColor && read[register] != 0 => 15,
            Target::Register(register) => read[register],
            Target::Pipeline(_) if next_is_dead => 0,
            _ => node.mask,
        };
        changed |= node.mask & !needed != 0;
        node.mask &= needed;
        next_is_dead = node.mask == 0;
        if !next_is_dead {
            node.reads().for_each(|(register, lanes)| read[register] |= lanes);
        }
    }
    program.blocks[block].nodes.retain(|&id| program.nodes[id].mask != 0);
    changed
}
