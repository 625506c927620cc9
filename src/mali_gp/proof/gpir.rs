//! Describes gpir that is ready for scheduling.

use backend::proof::{Builder, Exit, Term, Unproved};
use base::machine::{Storage, StorageKind};
use smallvec::SmallVec;

use super::operations::{self, MemoryMap};
use crate::ir::{NodeId, Op, Operand, Program, Variable};

fn result(node: NodeId) -> Storage {
    Storage::numbered(StorageKind::Register, "node ", node.as_u32())
}

pub fn describe(
    builder: &mut Builder,
    program: &Program,
    memory: &MemoryMap,
) -> Result<(), Unproved> {
    for (label, block) in program.blocks.iter().enumerate() {
        let mut exit = Exit::Jump(label + 1);
        for &node in &block.nodes {
            let operands = program[node].operands.iter();
            let inputs: SmallVec<[Term; 3]> =
                operands.map(|&it| read(builder, program, it)).collect();
            match program[node].op {
                Op::Jump(target) => exit = Exit::Jump(target),
                Op::Branch(target) => exit = Exit::Branch(inputs[0], [target, label + 1]),
                op => {
                    if let Some(value) = run(builder, (program, memory), op, &inputs) {
                        builder.write(result(node), Builder::WHOLE, value);
                    }
                }
            }
        }
        builder.end_block(label, exit)?;
    }
    builder.end_block(program.blocks.len(), Exit::Stop)
}

fn read(builder: &mut Builder, program: &Program, operand: Operand) -> Term {
    let value = match program[operand.node].op {
        Op::Const(bits) => builder.constant(bits),
        Op::Attribute { slot, lane } => operations::attribute(builder, slot, lane),
        Op::Uniform(uniform) => builder.uniform(program.uniforms.get(uniform)),
        _ => builder.read(result(operand.node), Builder::WHOLE),
    };
    builder.modified(value, false, operand.negate)
}

/// Returns the node's result, if it has one of its own.
fn run(
    builder: &mut Builder,
    (program, memory): (&Program, &MemoryMap),
    op: Op,
    inputs: &[Term],
) -> Option<Term> {
    let place = |variable: Variable| {
        let lane = program.variables[variable].expect("variables are allocated before scheduling");
        (operations::register(lane / 4), lane % 4)
    };
    let array_at =
        |slot: u16| memory.array_at(slot.into()).expect("an array holds what is indexed");
    match op {
        Op::IndexedUniform { slot, lane } | Op::LoadTemporary { slot, lane, .. } => {
            let Some(&index) = inputs.first() else {
                return Some(operations::memory(builder, &program.layout, slot.into(), lane));
            };
            let address = (slot.into(), index, lane);
            return Some(operations::load(builder, &program.layout, array_at(slot), address));
        }
        Op::LoadVariable(variable) => {
            let (register, lane) = place(variable);
            return Some(builder.read(register, lane));
        }
        Op::Move | Op::SetAddress(_) => return Some(inputs[0]),
        Op::Alu(opcode) => return Some(operations::compute(builder, opcode, inputs)),
        Op::Function(function) => return Some(operations::function(builder, function, inputs[0])),
        Op::StoreVarying { slot, lane } => {
            builder.write(operations::varying(slot), lane, inputs[0])
        }
        Op::StoreVariable(variable) => {
            let (register, lane) = place(variable);
            builder.write(register, lane, inputs[0]);
        }
        Op::StoreTemporary { array, lane } => {
            operations::store(builder, array_at(array), (inputs[1], lane), inputs[0]);
        }
        Op::Const(_) | Op::Attribute { .. } | Op::Uniform(_) | Op::Branch(_) | Op::Jump(_) => {}
        Op::Not => unreachable!("legalisation removes it"),
    }
    None
}
