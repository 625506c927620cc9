//! Global register allocation: fixes the lanes that hold each value which lives across blocks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base::trace::{Context, Origin, PassInfo, PassResult};
use cranelift_entity::{EntityRef, SecondaryMap};
use view::{Decision, Rule, Sort};

use super::demote::demote;
use super::{LaneSet, Liveness, Request, register_limit};
use crate::ir::{BlockId, Program, Reg};

pub const ALLOCATE_GLOBALS: PassInfo = PassInfo::required(
    "allocate_homes",
    "Gives each value that outlives its block the same lanes at every block's edge, or a stack slot if none are left.",
);

/// A block of this many nodes needs most of the registers for itself, so the values that pass
/// through it get only the first few.
const BUSY_BLOCK: usize = 24;
const CROSSING_REGISTERS: u8 = 3;

const NO_GLOBAL_LANES: Rule = Rule::new(
    "no-home",
    "It outlives its block, and wider or busier values have taken the lanes that such values may keep.",
);

#[derive(Default)]
struct Global {
    lanes: u8,
    live_in_blocks: Vec<BlockId>,
    live_out_blocks: Vec<BlockId>,
    /// The number of accesses, with those inside loops counting more.
    weight: usize,
    origin: Option<Origin>,
}

fn globals(program: &Program, liveness: &Liveness) -> BTreeMap<Reg, Global> {
    let mut globals = BTreeMap::<Reg, Global>::new();
    for output in &program.outputs {
        globals.entry(output.register).or_default().lanes = output.mask;
    }
    for block in program.blocks.keys() {
        for (register, _) in &liveness.live_in[block] {
            globals.entry(*register).or_default().live_in_blocks.push(block);
        }
        for (register, _) in &liveness.live_out[block] {
            globals.entry(*register).or_default().live_out_blocks.push(block);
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

/// Global values are kept out of `spare` registers, so that every block has room for its local
/// values.
pub fn allocate_globals(program: &mut Program, context: &mut Context, spare: u8) -> PassResult {
    let liveness = Liveness::new(program);
    let mut globals: Vec<_> = globals(program, &liveness).into_iter().collect();
    let outputs: Vec<Reg> = program.outputs.iter().map(|output| output.register).collect();
    let is_output = |register: Reg| outputs.contains(&register);
    globals.order_by_key(|(register, global)| {
        let density = 64 * global.weight / (global.live_in_blocks.len() + 1);
        (!is_output(*register), Reverse(global.lanes.count_ones() > 1), Reverse(density))
    });
    let usable =
        register_limit(&context.settings).saturating_sub(spare).max(program.outputs.len() as u8);
    let mut entering = SecondaryMap::<BlockId, LaneSet>::new();
    let mut leaving = entering.clone();
    let mut spill_slots = BTreeMap::new();
    for (register, global) in globals {
        let union = |sets: &SecondaryMap<BlockId, LaneSet>, blocks: &[BlockId]| {
            blocks.iter().fold(LaneSet::from_register(usable), |all, &block| all | sets[block])
        };
        let is_crossed = |block: &BlockId| {
            program.blocks[*block].nodes.len() >= BUSY_BLOCK
                && global.live_out_blocks.binary_search(block).is_ok()
        };
        let mut busy =
            union(&entering, &global.live_in_blocks) | union(&leaving, &global.live_out_blocks);
        if !is_output(register) && global.live_in_blocks.iter().any(is_crossed) {
            busy |= LaneSet::from_register(CROSSING_REGISTERS);
        }
        let unwanted =
            union(&entering, &global.live_out_blocks) | union(&leaving, &global.live_in_blocks);
        let in_order = program.registers[register].in_order;
        if let Some(place) =
            (Request { lanes: global.lanes, in_order, fixed: None }).place(busy, unwanted)
        {
            program.registers[register].place = Some(place);
            if let Some(origin) = global.origin {
                context.observer.report(|| Decision::Assigned {
                    value: origin.id(),
                    place: place.name(global.lanes),
                });
            }
            let lanes = LaneSet::at(place, global.lanes);
            global.live_in_blocks.iter().for_each(|&block| entering[block] |= lanes);
            global.live_out_blocks.iter().for_each(|&block| leaving[block] |= lanes);
        } else {
            spill_slots.insert(register, program.stack_slots);
            program.stack_slots += 1;
            if let Some(origin) = global.origin {
                context
                    .observer
                    .report(|| Decision::Spilled { value: origin.id(), rule: NO_GLOBAL_LANES });
            }
        }
    }
    if !spill_slots.is_empty() {
        demote(program, &mut context.origins, &liveness, &spill_slots);
    }
    Ok(!spill_slots.is_empty())
}
