//! Which lanes of which registers carry a value into and out of each block.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use view::Sort;

use crate::ir::{BlockId, Op, Program, Reg};

/// Each list holds registers with their live lanes, sorted by register.
#[derive(Default)]
pub struct Liveness {
    pub live_in: SecondaryMap<BlockId, Vec<(Reg, u8)>>,
    pub live_out: SecondaryMap<BlockId, Vec<(Reg, u8)>>,
}

/// Lanes that are needed at one end of a block.
#[derive(Clone, Copy)]
struct Need {
    block: BlockId,
    lanes: u8,
    at_end: bool,
}

impl Liveness {
    pub fn new(program: &Program) -> Self {
        let mut needs = exposed_reads(program);
        needs.order_by_key(|&(register, _)| register);
        let mut walker = Walker::new(program, &needs);
        for needs in needs.chunk_by(|a, b| a.0 == b.0) {
            walker.trace(needs[0].0, needs.iter().map(|&(_, need)| need).collect());
        }
        walker.liveness
    }
}

/// The reads of lanes that their own block has not written yet, and the outputs.
fn exposed_reads(program: &Program) -> Vec<(Reg, Need)> {
    let mut needs = Vec::new();
    let mut written = vec![(BlockId::new(0), 0u8); program.registers.len()];
    for (block, id) in program.iter() {
        let node = &program.nodes[id];
        let so_far = |(writer, lanes): (BlockId, u8)| if writer == block { lanes } else { 0 };
        for (register, lanes) in node.reads() {
            let lanes = lanes & !so_far(written[register.index()]);
            needs.extend((lanes != 0).then_some((register, Need { block, lanes, at_end: false })));
        }
        if let Some(register) = node.written() {
            written[register.index()] = (block, so_far(written[register.index()]) | node.mask);
        }
    }
    for (block, contents) in program.blocks.iter().filter(|(_, block)| block.stops) {
        if contents.nodes.last().is_none_or(|&last| program.nodes[last].op != Op::Discard) {
            let need = |lanes| Need { block, lanes, at_end: true };
            needs.extend(program.outputs.iter().map(|output| (output.register, need(output.mask))));
        }
    }
    needs
}

struct Walker {
    predecessors: SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>,
    writes: FxHashMap<(Reg, BlockId), u8>,
    /// For each register, the first block that a write of it can reach, even around a loop.
    earliest: FxHashMap<Reg, BlockId>,
    liveness: Liveness,
}

impl Walker {
    fn new(program: &Program, needs: &[(Reg, Need)]) -> Self {
        let mut predecessors = SecondaryMap::<BlockId, SmallVec<_>>::new();
        for block in program.blocks.keys() {
            program.successors(block).for_each(|next| predecessors[next].push(block));
        }
        let mut outermost: Vec<BlockId> = program.blocks.keys().collect();
        for (first, last) in program.loops() {
            let header = outermost[first.index()];
            outermost[first.index()..=last.index()].fill(header);
        }
        let (mut writes, mut earliest) = (FxHashMap::default(), FxHashMap::default());
        for (block, id) in program.iter() {
            let is_needed = |it: &Reg| needs.binary_search_by_key(it, |need| need.0).is_ok();
            if let Some(register) = program.nodes[id].written().filter(is_needed) {
                *writes.entry((register, block)).or_default() |= program.nodes[id].mask;
                earliest.entry(register).or_insert(outermost[block.index()]);
            }
        }
        Self { predecessors, writes, earliest, liveness: Liveness::default() }
    }

    /// Follows one register's needs backwards to its writes.
    fn trace(&mut self, register: Reg, mut pending: Vec<Need>) {
        let earliest = self.earliest.get(&register).copied();
        while let Some(Need { block, lanes, at_end }) = pending.pop() {
            let Liveness { live_in, live_out } = &mut self.liveness;
            let list = if at_end { &mut live_out[block] } else { &mut live_in[block] };
            let known = list.pop_if(|last| last.0 == register).map_or(0, |(_, lanes)| lanes);
            list.extend((known | lanes != 0).then_some((register, known | lanes)));
            let lanes = lanes & !known;
            if lanes == 0 {
                continue;
            }
            if at_end {
                let lanes = lanes & !self.writes.get(&(register, block)).unwrap_or(&0);
                pending.push(Need { block, lanes, at_end: false });
            } else {
                let sources = self.predecessors[block].iter();
                let sources = sources.filter(|&&source| earliest.is_some_and(|it| it <= source));
                pending.extend(sources.map(|&block| Need { block, lanes, at_end: true }));
            }
        }
    }
}
