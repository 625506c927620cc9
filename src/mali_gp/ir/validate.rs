//! Checks gpir's invariants:
//!
//! - A node is in one block at most, and in none if it is invariant.
//! - It has as many operands as its operation takes, and each is invariant or a result made earlier.
//! - A branch or jump ends its block, and names a block.
//! - Whatever the program's [`Form`] promises.
//!
//! Not checked: that a node dominates its readers, and that conditions are 0.0 or 1.0.

use base::trace::InvalidIr;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Form, NodeId, Op, Operand, Place, Program};
use crate::isa::Opcode;

type Check = Result<(), &'static str>;

fn require(holds: bool, complaint: &'static str) -> Check {
    if holds { Ok(()) } else { Err(complaint) }
}

pub fn validate(program: &Program) -> Result<(), InvalidIr> {
    let mut validator =
        Validator { program, positions: SecondaryMap::new(), last_writes: FxHashMap::default() };
    for (block, contents) in program.blocks.iter().enumerate() {
        for (index, &node) in contents.nodes.iter().enumerate() {
            let position = (block, index);
            validator
                .node(node, position)
                .map_err(|complaint| InvalidIr::new(format_args!("node {node}"), complaint))?;
            validator.positions[node] = Some(position);
            if let Some(place) = program[node].op.writes() {
                validator.last_writes.insert(place, position);
            }
        }
    }
    Ok(())
}

/// A block, and an index in it.
type Position = (usize, usize);

struct Validator<'a> {
    program: &'a Program,
    positions: SecondaryMap<NodeId, Option<Position>>,
    last_writes: FxHashMap<Place, Position>,
}

impl Validator<'_> {
    fn node(&self, id: NodeId, (block, index): Position) -> Check {
        let (program, node) = (self.program, &self.program[id]);
        require(self.positions[id].is_none(), "stands twice")?;
        require(!node.op.is_invariant(), "is invariant but stands in a block")?;
        let count = node.operands.len();
        let count_fits = match node.op {
            Op::LoadVariable(_) | Op::Jump(_) => count == 0,
            Op::LoadTemporary { .. } => count <= 1,
            Op::Alu(Opcode::Floor | Opcode::Sign) => count == 1,
            Op::Alu(Opcode::Select) => count == 3,
            Op::Alu(_) | Op::StoreTemporary { .. } => count == 2,
            _ => count == 1,
        };
        require(count_fits, "has the wrong number of operands")?;
        if let Some(target) = node.op.target() {
            require(index + 1 == program.blocks[block].nodes.len(), "jumps from mid-block")?;
            require(target < program.blocks.len(), "jumps to no block")?;
        }
        if let Op::LoadVariable(variable) | Op::StoreVariable(variable) = node.op {
            let reserved = program.blocks[block].reserved_lanes;
            let has_lane = program.variables[variable].is_some_and(|it| reserved >> it & 1 != 0);
            require(program.form < Form::Allocated || has_lane, "names an unallocated variable")?;
        }
        require(program.form < Form::Legal || node.op != Op::Not, "is a not")?;
        node.operands.iter().try_for_each(|&operand| self.operand(node.op, operand, block))
    }

    fn operand(&self, reader: Op, operand: Operand, block: usize) -> Check {
        let (form, producer) = (self.program.form, &self.program[operand.node]);
        require(form < Form::Legal || !operand.negate || reader.can_negate(), "cannot negate")?;
        let is_address = matches!(producer.op, Op::SetAddress(_));
        require(form < Form::Addressed || is_address == reader.is_load(), "misuses an index")?;
        if producer.op.is_invariant() {
            return Ok(());
        }
        let position = self.positions[operand.node].ok_or("reads a node that is not before it")?;
        require(producer.op.has_result(), "reads a node that has no result")?;
        if form >= Form::Local {
            require(position.0 == block, "reads a node of another block")?;
            let last_write = producer.op.reads().and_then(|place| self.last_writes.get(&place));
            require(last_write < Some(&position), "reads a load that a store has overtaken")?;
        }
        if let (true, Some(index)) = (producer.op.is_load(), producer.operands.first())
            && let Some(register @ Place::Address(_)) = self.program[index.node].op.writes()
        {
            let is_in_force =
                self.last_writes.get(&register) == self.positions[index.node].as_ref();
            require(is_in_force, "reads a load whose address register has changed")?;
        }
        Ok(())
    }
}
