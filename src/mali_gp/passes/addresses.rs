//! Puts run-time indices in the three address registers that loads can add.

use base::trace::{Context, Origins, Pass, PassResult};
use rustc_hash::FxHashMap;

use super::dead_code::remove_dead_code;
use crate::ir::{Form, NodeId, Op, Operand, Program};
use crate::isa::{MEMORY_SLOTS, Opcode};

pub const PASS: Pass<Program> = Pass::required(
    "gp_assign_addresses",
    "Puts each run-time index in an address register, which neighbouring elements share.",
    assign_addresses,
);

fn is_indexed_load(program: &Program, node: NodeId) -> bool {
    program[node].op.is_load() && !program[node].operands.is_empty()
}

fn assign_addresses(program: &mut Program, context: &mut Context) -> PassResult {
    program.form = Form::Addressed;
    if !program.placed().any(|node| is_indexed_load(program, node)) {
        return Ok(false);
    }
    for block in 0..program.blocks.len() {
        let mut nodes = std::mem::take(&mut program.blocks[block].nodes);
        share_indices(program, &nodes);
        nodes.retain(|&node| !is_indexed_load(program, node));
        let mut assigner = Assigner {
            program,
            origins: &mut context.origins,
            registers: Vec::new(),
            loads: FxHashMap::default(),
            nodes: Vec::new(),
        };
        nodes.into_iter().for_each(|node| assigner.reader(node));
        program.blocks[block].nodes = assigner.nodes;
    }
    remove_dead_code(program);
    Ok(true)
}

/// Splits an index into a value and a constant integer offset.
fn split(program: &Program, index: Operand) -> (Operand, i32) {
    let node = &program[index.node];
    if let (Op::Alu(Opcode::Add), &[a, b]) = (node.op, &node.operands[..]) {
        for (value, offset) in [(a, b), (b, a)] {
            let offset = program.constant(offset);
            if let Some(offset) = offset.filter(|&it| f32::from(it as i16) == it) {
                return (value, offset as i32);
            }
        }
    }
    (index, 0)
}

/// Makes `a[i + 2]` use the index of an earlier `a[i + 1]`, with a larger base. It never uses `i`
/// itself unless a load does, because `i` may be negative, and the effect of a negative address is
/// unknown.
fn share_indices(program: &mut Program, nodes: &[NodeId]) {
    let mut lowest = FxHashMap::<Operand, (Operand, i32)>::default();
    for &load in nodes {
        if !is_indexed_load(program, load) {
            continue;
        }
        let index = program[load].operands[0];
        let (value, offset) = split(program, index);
        let shared = lowest.entry(value).or_insert((index, offset));
        let node = &mut program[load];
        if let Op::IndexedUniform { slot, .. } | Op::LoadTemporary { slot, .. } = &mut node.op {
            let moved = i32::from(*slot) + offset - shared.1;
            if offset >= shared.1 && moved < MEMORY_SLOTS as i32 {
                (*slot, node.operands[0]) = (moved as u16, shared.0);
            } else {
                *shared = (index, offset);
            }
        }
    }
}

/// Recreates each indexed load just before its reader, where the address register holds the right
/// index.
struct Assigner<'a> {
    program: &'a mut Program,
    origins: &'a mut Origins,
    /// The `SetAddress` nodes in force, with the least recently used first.
    registers: Vec<NodeId>,
    /// The loads that have been recreated, keyed by the original load and its `SetAddress`.
    loads: FxHashMap<(NodeId, NodeId), NodeId>,
    nodes: Vec<NodeId>,
}

impl Assigner<'_> {
    fn reader(&mut self, reader: NodeId) {
        for position in 0..self.program[reader].operands.len() {
            let load = self.program[reader].operands[position].node;
            if is_indexed_load(self.program, load) {
                let address = self.address_for(load);
                let copy = self.loads.get(&(load, address)).copied();
                let copy =
                    copy.unwrap_or_else(|| self.emit(self.program[load].op, address.into(), load));
                self.loads.insert((load, address), copy);
                self.program[reader].operands[position].node = copy;
            }
        }
        self.nodes.push(reader);
    }

    fn address_for(&mut self, load: NodeId) -> NodeId {
        let index = self.program[load].operands[0];
        let holder = self.registers.iter().position(|&it| self.program[it].operands[0] == index);
        let address = match holder {
            Some(holder) => self.registers.remove(holder),
            None if self.registers.len() < 3 => {
                self.emit(Op::SetAddress(self.registers.len() as u8 + 1), index, index.node)
            }
            None => {
                let evicted = self.registers.remove(0);
                self.emit(self.program[evicted].op, index, index.node)
            }
        };
        self.registers.push(address);
        address
    }

    fn emit(&mut self, op: Op, operand: Operand, parent: NodeId) -> NodeId {
        let origin = self.origins.made_from(self.program[parent].origin);
        let node = self.program.add(op, &[operand], origin);
        self.nodes.push(node);
        node
    }
}
