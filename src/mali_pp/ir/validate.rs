//! The invariants of ppir.
//!
//! Always:
//! - A node is in one block at most, has as many operands as its operation, and computes some lane.
//! - A branch ends a block that does not stop, and its target exists. No block falls off the end.
//!
//! Before scheduling:
//! - Only a variable is written twice in a lane, or read in a lane that nothing has written.
//! - A node that targets a pipeline register directly precedes the select or fetch that takes it.
//!
//! After it:
//! - The nodes of a block are those of its words, each in a unit that can do it.
//! - A pipeline register is written by an earlier stage of the word that reads it.
//! - Every register has a place; once registers are assigned, only the chip's own remain.

use base::trace::InvalidIr;
use cranelift_entity::{EntityRef, SecondaryMap};

use super::{
    BlockId, Node, NodeId, Op, Phase, Program, Reg, Source, Target, Word, in_pipeline_order,
};
use crate::isa::{Condition, Unit, VaryingInput};

fn require(holds: bool, node: NodeId, complaint: &str) -> Result<(), InvalidIr> {
    if holds {
        Ok(())
    } else {
        Err(InvalidIr::new(format_args!("${:04}", node.index()), complaint))
    }
}

pub fn validate(program: &Program) -> Result<(), InvalidIr> {
    let mut seen = SecondaryMap::<NodeId, bool>::new();
    let mut written = SecondaryMap::<Reg, u8>::new();
    for (_, id) in program.iter() {
        let node = &program.nodes[id];
        require(!std::mem::replace(&mut seen[id], true), id, "appears twice")?;
        require((1..16).contains(&node.mask), id, "computes no lane")?;
        require(has_right_operands(node), id, "has the wrong number of operands")?;
        if program.phase == Phase::Selected {
            check_single_assignment(program, id, &mut written)?;
        }
    }
    for block in program.blocks.keys() {
        check_control(program, block)?;
        match program.phase {
            Phase::Selected => check_glue(program, block)?,
            _ => check_words(program, block)?,
        }
    }
    Ok(())
}

fn has_right_operands(node: &Node) -> bool {
    let allowed = match node.op {
        Op::Alu { opcode, .. } => opcode.operands()..=opcode.operands(),
        Op::Varying { input: VaryingInput::Register, .. } | Op::LoadUniform { .. } => 1..=1,
        Op::Texture { .. } | Op::LoadStack { .. } => 0..=1,
        Op::StoreStack { .. } => 1..=2,
        Op::Spill { .. } => 4..=4,
        Op::Branch { condition: Condition::ALWAYS, .. } => 0..=0,
        Op::Branch { .. } | Op::DiscardIf(_) => 2..=2,
        Op::Immediate(_) | Op::Varying { .. } | Op::Discard | Op::FrameColor => 0..=0,
    };
    allowed.contains(&node.operands.len())
}

fn check_single_assignment(
    program: &Program,
    id: NodeId,
    written: &mut SecondaryMap<Reg, u8>,
) -> Result<(), InvalidIr> {
    let node = &program.nodes[id];
    let is_variable = |register: Reg| program.registers[register].variable;
    for (register, lanes) in node.reads().filter(|&(register, _)| !is_variable(register)) {
        require(lanes & !written[register] == 0, id, "reads a lane that nothing has written")?;
    }
    if let Some(register) = node.written().filter(|&register| !is_variable(register)) {
        require(written[register] & node.mask == 0, id, "writes a lane again")?;
        written[register] |= node.mask;
    }
    Ok(())
}

fn check_control(program: &Program, id: BlockId) -> Result<(), InvalidIr> {
    let block = &program.blocks[id];
    for &node in &block.nodes {
        let ends = block.nodes.last() == Some(&node) && !block.stops;
        let is_branch = matches!(program.nodes[node].op, Op::Branch { .. });
        require(ends || !is_branch, node, "branches from inside a block")?;
    }
    match program.successors(id).find(|&next| !program.blocks.is_valid(next)) {
        Some(missing) => {
            Err(InvalidIr::new(id, format!("goes on to {missing}, which does not exist")))
        }
        None => Ok(()),
    }
}

fn check_glue(program: &Program, block: BlockId) -> Result<(), InvalidIr> {
    let mut offered = None;
    for &id in &program.blocks[block].nodes {
        let node = &program.nodes[id];
        require(node.implicit_input() == offered, id, "does not match the node before it")?;
        offered = match node.target {
            Target::Pipeline(unit) => Some(unit),
            _ => None,
        };
    }
    offered.map_or(Ok(()), |_| Err(InvalidIr::new(block, "ends with a pipeline register unread")))
}

fn check_words(program: &Program, id: BlockId) -> Result<(), InvalidIr> {
    let block = &program.blocks[id];
    let in_words = block.words.iter().flat_map(in_pipeline_order).map(|(_, node)| node);
    if !in_words.eq(block.nodes.iter().copied()) {
        return Err(InvalidIr::new(id, "has other nodes than those of its words"));
    }
    for word in &block.words {
        in_pipeline_order(word).try_for_each(|(unit, id)| check_slot(program, word, unit, id))?;
    }
    Ok(())
}

fn check_slot(program: &Program, word: &Word, unit: Unit, id: NodeId) -> Result<(), InvalidIr> {
    let node = &program.nodes[id];
    require(node.units().contains(unit), id, "is in a unit that cannot do it")?;
    let forwards = |producer: Unit| {
        let target = word[producer as usize].map(|producer| program.nodes[producer].target);
        producer.stage() < unit.stage() && target == Some(Target::Pipeline(producer))
    };
    require(node.implicit_input().is_none_or(forwards), id, "lacks its condition or coordinate")?;
    let has_place = |register: Reg| match program.phase {
        Phase::Assigned => register.is_physical(),
        _ => program.registers[register].place.is_some(),
    };
    require(node.written().is_none_or(has_place), id, "writes a register that has no place")?;
    node.operands.iter().try_for_each(|operand| match operand.source {
        Source::Register(register) => {
            require(has_place(register), id, "reads a register that has no place")
        }
        Source::Pipeline(producer) => {
            require(forwards(producer), id, "reads an empty pipeline register")
        }
        Source::Immediate(_) => require(false, id, "has an immediate outside its word"),
    })
}
