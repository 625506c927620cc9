//! Removes what no unit can do: `not`, and the negation of anything but an adder's input or a product.

use base::trace::{Context, Origins, Pass, PassResult};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Form, Node, NodeId, Op, Program};
use crate::isa::Opcode;

pub const PASS: Pass<Program> = Pass::required(
    "gp_legalize",
    "Turns not into a subtraction, and moves each negation that its reader cannot make into the producer or a move.",
    legalize,
);

fn legalize(program: &mut Program, context: &mut Context) -> PassResult {
    let mut changed = false;
    // For each node, whether some reader that cannot negate needs it as it is, and whether one
    // needs it negated.
    let mut wanted = SecondaryMap::<NodeId, [bool; 2]>::with_capacity(program.nodes.len());
    for node in program.placed().collect::<Vec<_>>() {
        if program[node].op == Op::Not {
            let origin = program[node].origin;
            let one = Op::Const(1f32.to_bits());
            let one = program.invariant(one, || context.origins.made_from(origin));
            program[node].op = Op::Alu(Opcode::Add);
            program[node].operands = [one, -program[node].operands[0]].into_iter().collect();
            changed = true;
        } else if !program[node].op.can_negate() {
            for operand in &program[node].operands {
                wanted[operand.node][usize::from(operand.negate)] = true;
                changed |= operand.negate;
            }
        }
    }
    if changed {
        let mut is_flipped = SecondaryMap::<NodeId, bool>::new();
        for block in 0..program.blocks.len() {
            let mut moves = FxHashMap::default();
            let mut nodes = Vec::new();
            for node in std::mem::take(&mut program.blocks[block].nodes) {
                program[node].operands.iter_mut().for_each(|it| it.negate ^= is_flipped[it.node]);
                is_flipped[node] = wanted[node] == [false, true] && flip(&mut program[node]);
                if !program[node].op.can_negate() {
                    negate_by_moves(program, node, &mut moves, &mut nodes, &mut context.origins);
                }
                nodes.push(node);
            }
            program.blocks[block].nodes = nodes;
        }
    }
    program.form = Form::Legal;
    Ok(changed)
}

/// Makes a node compute its own negation, if that is free.
fn flip(node: &mut Node) -> bool {
    let negated_operands = match node.op {
        Op::Move | Op::Alu(Opcode::Mul) => 1,
        // This is not exact, because x + -x is +0 whichever term is negated.
        Op::Alu(Opcode::Add) if !node.exact => 2,
        Op::Alu(opcode @ (Opcode::Min | Opcode::Max)) => {
            node.op = Op::Alu(if opcode == Opcode::Min { Opcode::Max } else { Opcode::Min });
            2
        }
        _ => return false,
    };
    node.operands[..negated_operands].iter_mut().for_each(|operand| *operand = -*operand);
    true
}

fn negate_by_moves(
    program: &mut Program,
    reader: NodeId,
    moves: &mut FxHashMap<NodeId, NodeId>,
    nodes: &mut Vec<NodeId>,
    origins: &mut Origins,
) {
    for position in 0..program[reader].operands.len() {
        let operand = program[reader].operands[position];
        if !operand.negate {
            continue;
        }
        let origin = program[operand.node].origin;
        program[reader].operands[position] = match program.constant(operand) {
            Some(value) => {
                program.invariant(Op::Const(value.to_bits()), || origins.made_from(origin))
            }
            None => (*moves.entry(operand.node).or_insert_with(|| {
                nodes.push(program.add(Op::Move, &[operand], origins.made_from(origin)));
                nodes[nodes.len() - 1]
            }))
            .into(),
        };
    }
}
