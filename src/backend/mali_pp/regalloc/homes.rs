//! Fixes where each value that crosses from one block to another lies at the crossing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use slotscope_view::Decision;

use super::{LaneSet, Liveness, Request, register_limit};
use crate::backend::mali_pp::ir::{
    BlockId, Node, NodeId, Op, Operand, Program, Reg, Source, Target,
};
use crate::backend::mali_pp::isa::rules;
use crate::trace::{Context, Origin, Origins, Pass, PassResult};

pub const ALLOCATE_HOMES: Pass<Program> = Pass::required(
    "allocate_homes",
    "Gives each value that outlives its block the same lanes at every block's edge, or a stack slot if none are left.",
    run,
);

#[derive(Default)]
struct Global {
    lanes: u8,
    enters: Vec<BlockId>,
    leaves: Vec<BlockId>,
    /// Accesses, counting more inside loops.
    weight: usize,
    origin: Option<Origin>,
}

fn globals(program: &Program) -> BTreeMap<Reg, Global> {
    let liveness = Liveness::new(program);
    let mut globals = BTreeMap::<Reg, Global>::new();
    for output in &program.outputs {
        globals.entry(output.register).or_default().lanes = output.mask;
    }
    for block in program.blocks.keys() {
        for (register, _) in &liveness.live_in[block] {
            globals.entry(*register).or_default().enters.push(block);
        }
        for (register, _) in &liveness.live_out[block] {
            globals.entry(*register).or_default().leaves.push(block);
        }
    }
    let mut weights = vec![1; program.blocks.len()];
    for (first, last) in program.loops() {
        weights[first.index()..=last.index()].iter_mut().for_each(|weight| *weight += 4);
    }
    for (block, id) in program.iter() {
        let node = &program.nodes[id];
        for (register, lanes) in node.reads().chain(node.written().map(|it| (it, node.mask))) {
            if let Some(global) = globals.get_mut(&register) {
                global.lanes |= lanes;
                global.weight += weights[block.index()];
                global.origin.get_or_insert(node.origin);
            }
        }
    }
    globals
}

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let mut globals: Vec<_> = globals(program).into_iter().collect();
    let is_output =
        |register: Reg| program.outputs.iter().any(|output| output.register == register);
    globals.sort_by_key(|(register, global)| {
        let density = 64 * global.weight / (global.enters.len() + 1);
        (!is_output(*register), Reverse(global.lanes.count_ones() > 1), Reverse(density))
    });
    // One register is nobody's home, so that every block has somewhere to work.
    let homes = (register_limit(&context.settings) - 1).max(program.outputs.len() as u8);
    let mut entering = SecondaryMap::<BlockId, LaneSet>::new();
    let mut leaving = entering.clone();
    let mut stacked = BTreeMap::new();
    for (register, global) in globals {
        let union = |sets: &SecondaryMap<BlockId, LaneSet>, blocks: &[BlockId]| {
            blocks.iter().fold(LaneSet::from_register(homes), |all, &block| all | sets[block])
        };
        let busy = union(&entering, &global.enters) | union(&leaving, &global.leaves);
        let unwanted = union(&entering, &global.leaves) | union(&leaving, &global.enters);
        let in_order = program.registers[register].in_order;
        if let Some(place) =
            (Request { lanes: global.lanes, in_order, home: None }).place(busy, unwanted)
        {
            program.registers[register].place = Some(place);
            let lanes = LaneSet::at(place, global.lanes);
            global.enters.iter().for_each(|&block| entering[block] |= lanes);
            global.leaves.iter().for_each(|&block| leaving[block] |= lanes);
        } else {
            stacked.insert(register, StackHome { slot: program.stack_slots, lanes: global.lanes });
            program.stack_slots += 1;
            if let Some(origin) = global.origin {
                context.observer.report(|| Decision::Spilled {
                    value: origin.id(),
                    rule: rules::REGISTERS_FULL,
                });
            }
        }
    }
    let demotes = !stacked.is_empty();
    if demotes {
        Demoter { program, origins: &mut context.origins, stacked, nodes: Vec::new() }.run();
    }
    Ok(demotes)
}

#[derive(Clone, Copy)]
struct StackHome {
    slot: u32,
    lanes: u8,
}

/// Loads the values that live on the stack before each read, and stores them after each write.
struct Demoter<'a> {
    program: &'a mut Program,
    origins: &'a mut Origins,
    stacked: BTreeMap<Reg, StackHome>,
    nodes: Vec<NodeId>,
}

impl Demoter<'_> {
    fn run(mut self) {
        for block in self.program.blocks.keys() {
            let old = std::mem::take(&mut self.program.blocks[block].nodes);
            for task in self.program.tasks(&old) {
                task.iter().for_each(|&id| self.load_operands(id));
                self.nodes.extend(task);
                task.iter().for_each(|&id| self.store_result(id));
            }
            self.program.blocks[block].nodes = std::mem::take(&mut self.nodes);
        }
    }

    fn push(&mut self, node: Node) {
        self.nodes.push(self.program.add(node, self.origins));
    }

    fn load(&mut self, StackHome { slot, .. }: StackHome, lanes: u8, origin: Origin) -> Source {
        let register = self.program.in_order_temporary();
        let load = Op::LoadStack { slot, array: slot };
        self.push(Node::new(load, Target::Register(register), lanes, [], origin));
        Source::Register(register)
    }

    fn load_operands(&mut self, id: NodeId) {
        for index in 0..self.program.nodes[id].operands.len() {
            let node = &self.program.nodes[id];
            if let Some(&home) =
                node.operands[index].register().and_then(|it| self.stacked.get(&it))
            {
                let source = self.load(home, node.lanes_read(index), node.origin);
                self.program.nodes[id].operands[index].source = source;
            }
        }
    }

    fn store_result(&mut self, id: NodeId) {
        let node = &self.program.nodes[id];
        let Some(&home) = node.written().and_then(|it| self.stacked.get(&it)) else { return };
        let (kept, origin) = (home.lanes & !node.mask, node.origin);
        let data = self.program.in_order_temporary();
        self.program.nodes[id].target = Target::Register(data);
        if kept != 0 {
            let old = self.load(home, kept, origin);
            self.push(Node::mov(data, kept, Operand::whole(old), origin));
        }
        let store = Op::StoreStack { slot: home.slot, array: home.slot };
        let operand = Operand::whole(Source::Register(data));
        self.push(Node::new(store, Target::None, home.lanes, [operand], origin));
    }
}
