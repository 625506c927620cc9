//! Moves values that cross blocks to the stack.
//!
//! Each block gets a register of its own for such a value. It is loaded before its first use there,
//! and stored after its last write.

use std::collections::BTreeMap;

use base::trace::{Origin, Origins};
use view::IntoTree;

use super::Liveness;
use crate::ir::{Node, NodeId, Op, Operand, Program, Reg, Register, Source, Target};

/// Rewrites the program to keep each value of `slots` in the stack slot that is given for it.
pub fn demote(
    program: &mut Program,
    origins: &mut Origins,
    liveness: &Liveness,
    slots: &BTreeMap<Reg, u32>,
) {
    for block in program.blocks.keys() {
        let old = std::mem::take(&mut program.blocks[block].nodes);
        let writes = old.iter().filter_map(|&id| Some((program.nodes[id].written()?, id)));
        let mut demoter = Demoter {
            last_writers: writes.filter(|(register, _)| slots.contains_key(register)).into_map(),
            live_in: &liveness.live_in[block],
            live_out: &liveness.live_out[block],
            slots,
            locals: BTreeMap::new(),
            nodes: Vec::with_capacity(old.len()),
            program,
            origins,
        };
        for task in demoter.program.tasks(&old) {
            demoter.task(task);
        }
        program.blocks[block].nodes = demoter.nodes;
    }
}

struct Demoter<'a> {
    program: &'a mut Program,
    origins: &'a mut Origins,
    slots: &'a BTreeMap<Reg, u32>,
    live_in: &'a [(Reg, u8)],
    live_out: &'a [(Reg, u8)],
    last_writers: BTreeMap<Reg, NodeId>,
    locals: BTreeMap<Reg, Reg>,
    nodes: Vec<NodeId>,
}

fn live_lanes(live: &[(Reg, u8)], register: Reg) -> Option<u8> {
    live.binary_search_by_key(&register, |it| it.0).ok().map(|index| live[index].1)
}

impl Demoter<'_> {
    fn task(&mut self, task: &[NodeId]) {
        let mut store = None;
        for &id in task {
            let mut node = self.program.nodes[id].clone();
            for operand in &mut node.operands {
                if let Some(local) = operand.register().and_then(|it| self.local(it, node.origin)) {
                    operand.source = Source::Register(local);
                }
            }
            if let Some(register) = node.written()
                && let Some(local) = self.local(register, node.origin)
            {
                node.target = Target::Register(local);
                let is_last_write = self.last_writers[&register] == id;
                let lanes = if is_last_write { live_lanes(self.live_out, register) } else { None };
                let (slot, data) = (self.slots[&register], Operand::whole(Source::Register(local)));
                let op = Op::StoreStack { slot, array: slot };
                store = lanes.map(|lanes| Node::new(op, Target::None, lanes, [data], node.origin));
            }
            self.program.nodes[id] = node;
        }
        self.nodes.extend(task);
        store.into_iter().for_each(|store| self.push(store));
    }

    fn push(&mut self, node: Node) {
        self.nodes.push(self.program.add(node, self.origins));
    }

    /// The register that stands in for a value within this block, if the value lives on the stack.
    fn local(&mut self, register: Reg, origin: Origin) -> Option<Reg> {
        let slot = *self.slots.get(&register)?;
        if let Some(&local) = self.locals.get(&register) {
            return Some(local);
        }
        let mut local =
            self.program.registers.push(Register { variable: true, in_order: true, place: None });
        if let Some(lanes) = live_lanes(self.live_in, register) {
            let load = Op::LoadStack { slot, array: slot };
            self.push(Node::new(load, Target::Register(local), lanes, [], origin));
            // The scheduler needs a load's result to be written only once, so a value that changes
            // is copied.
            if self.last_writers.contains_key(&register) {
                let loaded = Operand::whole(Source::Register(local));
                local = self.program.registers.push(self.program.registers[local]);
                self.push(Node::mov(local, lanes, loaded, origin));
            }
        }
        self.locals.insert(register, local);
        Some(local)
    }
}
