//! Copies to a register each operand that its unit could not read as it is.

use base::trace::{Context, Pass, PassResult};

use crate::ir::{ImmediatePorts, Node, NodeId, Op, Operand, Program, Row, Source};

pub const LEGALIZE: Pass<Program> = Pass::required(
    "legalize_operands",
    "Copies an operand to a register where its unit cannot read immediates or negate, or one instruction could not hold them all.",
    run,
);

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let mut changed = false;
    for block in program.blocks.keys() {
        let old = std::mem::take(&mut program.blocks[block].nodes);
        let mut nodes = Vec::with_capacity(old.len());
        for task in program.tasks(&old) {
            let mut ports = ImmediatePorts::default();
            for &id in task {
                for index in 0..program.nodes[id].operands.len() {
                    if !is_legal(program, id, index, &mut ports) {
                        let copy = copy_operand(program, id, index);
                        nodes.push(program.add(copy, &mut context.origins));
                        changed = true;
                    }
                }
            }
            nodes.extend(task);
        }
        program.blocks[block].nodes = nodes;
    }
    Ok(changed)
}

fn is_legal(program: &Program, id: NodeId, index: usize, ports: &mut ImmediatePorts) -> bool {
    let node = &program.nodes[id];
    let operand = &node.operands[index];
    if operand.has_modifiers() && !matches!(node.op, Op::Alu { .. } | Op::Varying { .. }) {
        return false;
    }
    let row = program.immediate_row(operand, node.positions(index));
    let is_branch = matches!(node.op, Op::Branch { .. } | Op::DiscardIf(_));
    // Mesa's branches never read the load unit.
    let is_rare = |row: &Row| is_branch && row.iter().any(|it| it.fixed_slot().is_some());
    row.is_none_or(|row| !node.needs_registers() && !is_rare(&row) && ports.claim(&row).is_some())
}

/// Makes the node read a new register, and returns the copy that fills it.
fn copy_operand(program: &mut Program, id: NodeId, index: usize) -> Node {
    let register = program.temporary();
    let node = &mut program.nodes[id];
    let (operand, positions) = (node.operands[index], node.positions(index));
    let whole = Operand::whole(Source::Register(register));
    if node.lanes_read(index).count_ones() == 1 {
        node.operands[index] = whole.broadcast(0);
        return Node::mov(
            register,
            1,
            operand.broadcast(positions.trailing_zeros() as u8),
            node.origin,
        );
    }
    node.operands[index] = whole;
    Node::mov(register, positions, operand, node.origin)
}
