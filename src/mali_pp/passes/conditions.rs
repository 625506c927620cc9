//! Moves comparisons into the selects and branches that test their results.

use base::trace::{Context, Pass, PassResult};
use cranelift_entity::SecondaryMap;

use super::accesses::Accesses;
use crate::faults;
use crate::ir::{BlockId, Node, NodeId, Op, Program, Reg, Target};
use crate::isa::{Condition, Modifier, Opcode, Unit};

pub const FUSE_CONDITIONS: Pass<Program> = Pass::optional(
    "fuse_conditions",
    "Moves a comparison into the branch, or the select's scalar multiplier, that would only test its result.",
    run,
);

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let tests: Vec<_> = program.iter().filter(|&(_, id)| is_test(program, id)).collect();
    if tests.is_empty() {
        return Ok(false);
    }
    let mut readers = SecondaryMap::<Reg, [u32; 4]>::new();
    for (register, lanes) in program.iter().flat_map(|(_, id)| program.nodes[id].reads()) {
        (0..4).for_each(|lane| readers[register][lane] += u32::from(lanes >> lane & 1));
    }
    let accesses = Accesses::of_all(program);
    let mut changed = false;
    for (block, id) in tests {
        while let Some(mut fused) = fuse(program, &accesses, &readers, block, id) {
            if let Op::DiscardIf(condition) = &mut fused.op
                && context.settings.has(faults::INVERTED_DISCARD)
            {
                *condition = condition.inverse();
            }
            let origin = context.origins.merge(fused.origin, program.nodes[id].origin);
            program.nodes[id] = Node { origin, ..fused };
            changed = true;
        }
    }
    Ok(changed)
}

/// Whether the node only asks if its first operand is zero.
fn is_test(program: &Program, id: NodeId) -> bool {
    let node = &program.nodes[id];
    match node.op {
        Op::Branch { condition, .. } | Op::DiscardIf(condition) => {
            matches!(condition, Condition::EQUAL | Condition::NOT_EQUAL)
                && program.constant(&node.operands[1], 1) == Some(0.0)
        }
        _ => node.is_plain_copy() && node.target == Target::Pipeline(Unit::ScalarMultiply),
    }
}

/// Builds a test that performs the operation which computed its condition. The new node has that
/// operation's origin.
fn fuse(
    program: &Program,
    accesses: &SecondaryMap<Reg, Accesses>,
    readers: &SecondaryMap<Reg, [u32; 4]>,
    block: BlockId,
    id: NodeId,
) -> Option<Node> {
    if !is_test(program, id) {
        return None;
    }
    let test = &program.nodes[id];
    let (register, lane) = (test.operands[0].register()?, test.operands[0].selectors[0]);
    let writers = accesses[register].writes.iter().filter(|write| write.block == block);
    let producer = writers.map(|it| &program.nodes[it.node]).find(|it| it.mask >> lane & 1 != 0)?;
    let mut involved = producer.reads().map(|(register, _)| register).chain([register]);
    if involved.any(|it| program.registers[it].variable) || producer.modifier != Modifier::None {
        return None;
    }
    // Repeating a comparison for each reader keeps its operands alive instead of its result.
    if readers[register][usize::from(lane)] > 1 && producer.reads().count() > 1 {
        return None;
    }
    let operands = producer.operands.iter().map(|operand| operand.broadcast(lane)).collect();
    let mut fused = Node { operands, origin: producer.origin, ..test.clone() };
    match &mut fused.op {
        Op::Branch { condition, .. } | Op::DiscardIf(condition) => {
            // No comparison of a branch holds for NaN, so none can stand for `!=` or for the inverse
            // of an ordering.
            *condition = match (producer.opcode()?, *condition == Condition::NOT_EQUAL) {
                (Opcode::Gt, true) => Condition::GREATER,
                (Opcode::Ge, true) => Condition::GREATER_OR_EQUAL,
                (Opcode::Eq, true) | (Opcode::Ne, false) => Condition::EQUAL,
                _ => return None,
            };
            fused.exact = true;
            (!fused.operands.iter().any(|operand| operand.has_modifiers())).then_some(fused)
        }
        op => {
            *op = producer.op;
            producer.opcode()?.number(Unit::ScalarMultiply).map(|_| fused)
        }
    }
}
