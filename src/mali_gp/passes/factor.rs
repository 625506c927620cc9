//! Saves multiplications. Vertex shaders nearly always run out of multipliers first, because a
//! transcendental function takes three multiplier slots and a select takes two.

use base::trace::Pass;

use crate::ir::{NodeId, Op, Program};
use crate::isa::Opcode::{Add, Mul};

pub const PASS: Pass<Program> = Pass::simplifying(
    "gp_factor",
    "Saves multiplications by doubling with an adder, where the multipliers are the busier units.",
    |program, _| Ok(double_by_adding(program)),
);

/// Replaces x * 2 with x + x, which is bit-identical, while a block has more work for the
/// multipliers than for the adders.
fn double_by_adding(program: &mut Program) -> bool {
    let mut changed = false;
    for block in 0..program.blocks.len() {
        let surplus = |&node: &NodeId| match program[node].op {
            Op::Function(_) => 3,
            Op::Alu(opcode) if opcode.takes_both_multipliers() => 2,
            Op::Alu(opcode) => {
                if opcode == Mul {
                    1
                } else {
                    -1
                }
            }
            _ => 0,
        };
        let mut surplus: i32 = program.blocks[block].nodes.iter().map(surplus).sum();
        for index in 0..program.blocks[block].nodes.len() {
            let node = program.blocks[block].nodes[index];
            let (Op::Alu(Mul), &[a, b]) = (program[node].op, &program[node].operands[..]) else {
                continue;
            };
            let doubled =
                [(a, b), (b, a)].into_iter().find(|&(_, by)| program.constant(by) == Some(2.0));
            if surplus > 1
                && let Some((value, _)) = doubled
            {
                (program[node].op, program[node].operands) =
                    (Op::Alu(Add), [value; 2].into_iter().collect());
                (surplus, changed) = (surplus - 2, true);
            }
        }
    }
    changed
}
