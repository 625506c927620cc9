//! The chart of live ranges, worked out from the finished code.

use cranelift_entity::{EntityRef, SecondaryMap};
use view::{LiveRange, RegisterChart, Transfer, TransferKind};

use crate::code::PixelCode;
use crate::ir::{BlockId, Node, NodeId, Op, Program, Word, in_pipeline_order};
use crate::isa::{LANES, REGISTERS, Unit};

/// Lanes of the register file, as bits.
type Lanes = u32;

fn reads(node: &Node) -> Lanes {
    node.reads()
        .fold(0, |lanes, (register, mask)| lanes | Lanes::from(mask) << (4 * register.index()))
}

fn writes(node: &Node) -> Lanes {
    node.written().map_or(0, |register| Lanes::from(node.mask) << (4 * register.index()))
}

fn each_lane(lanes: Lanes) -> impl Iterator<Item = usize> {
    (0..4 * usize::from(REGISTERS)).filter(move |lane| lanes >> lane & 1 != 0)
}

/// The nodes of a word, stage by stage.
fn stages(word: &Word) -> Vec<Vec<NodeId>> {
    let nodes: Vec<_> = in_pipeline_order(word).collect();
    let stages = nodes.chunk_by(|a, b| a.0.stage() == b.0.stage());
    stages.map(|stage| stage.iter().map(|&(_, id)| id).collect()).collect()
}

fn live_before(program: &Program, word: &Word, after: Lanes) -> Lanes {
    stages(word).iter().rfold(after, |live, stage| {
        let union = |lanes: fn(&Node) -> Lanes| {
            stage.iter().fold(0, |all, &id| all | lanes(&program.nodes[id]))
        };
        live & !union(writes) | union(reads)
    })
}

/// The lanes that are live before and after each word.
fn liveness(program: &Program) -> Vec<(Lanes, Lanes)> {
    let outputs =
        program.outputs.iter().map(|it| Lanes::from(it.mask) << (4 * it.register.index()));
    let outputs = outputs.fold(0, |all, lanes| all | lanes);
    let mut live_in = SecondaryMap::<BlockId, Lanes>::new();
    loop {
        let (mut words, mut changed) = (Vec::new(), false);
        for (id, block) in program.blocks.iter().rev() {
            let discards = block.nodes.iter().any(|&node| program.nodes[node].op == Op::Discard);
            let at_stop = if block.stops && !discards { outputs } else { 0 };
            let mut live = program.successors(id).fold(at_stop, |live, next| live | live_in[next]);
            for word in block.words.iter().rev() {
                let after = live;
                live = live_before(program, word, after);
                words.push((live, after));
            }
            changed |= std::mem::replace(&mut live_in[id], live) != live;
        }
        if !changed {
            words.reverse();
            return words;
        }
    }
}

pub fn chart(code: &PixelCode) -> RegisterChart {
    let program = &code.program;
    let mut chart =
        RegisterChart { capacity: 4 * u32::from(REGISTERS), ..RegisterChart::default() };
    // For each lane: its last writer, and the range that is still growing.
    let mut writers = [None; 4 * REGISTERS as usize];
    let mut open = [None; 4 * REGISTERS as usize];
    for (step, (word, (before, after))) in (0..).zip(code.words().zip(liveness(program))) {
        let mut begin = |lane: usize, writer: Option<NodeId>| {
            let name = writer.map_or_else(String::new, |id| format!("${:04}", id.index()));
            let origin = writer.map(|id| program.nodes[id].origin.id());
            chart.ranges.push(LiveRange {
                lane: lane as u32,
                first_step: step,
                last_step: step,
                name,
                origin,
            });
            chart.ranges.len() - 1
        };
        let continued: Vec<usize> = each_lane(before)
            .map(|lane| *open[lane].get_or_insert_with(|| begin(lane, writers[lane])))
            .collect();
        for (_, id) in in_pipeline_order(word) {
            for lane in each_lane(writes(&program.nodes[id])) {
                (writers[lane], open[lane]) = (Some(id), Some(begin(lane, Some(id))));
            }
        }
        continued.into_iter().for_each(|range| chart.ranges[range].last_step = step);
        each_lane(!after).for_each(|lane| open[lane] = None);
        chart.steps.push(step.to_string());
        chart.pressure.push(after.count_ones());
        for (unit, kind) in [(Unit::Load, TransferKind::Fill), (Unit::Store, TransferKind::Spill)] {
            if let Some(node) = code.node(word, unit).filter(|node| code.is_spill_or_fill(node)) {
                chart.transfers.push(Transfer { step, kind, origin: Some(node.origin.id()) });
            }
        }
    }
    let used = chart.ranges.iter().map(|range| range.lane as usize / 4 + 1).max().unwrap_or(0);
    chart.lanes = (0..4 * used).map(|lane| format!("${}.{}", lane / 4, LANES[lane % 4])).collect();
    chart
}
