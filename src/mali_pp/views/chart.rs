//! The chart of live ranges, worked out from the finished code.

use backend::chart::{ChartBuilder, ValueLabel};
use cranelift_entity::{EntityRef, SecondaryMap};
use view::{RegisterChart, TransferKind};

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

fn each_lane(lanes: Lanes) -> impl Iterator<Item = u32> {
    (0..4 * u32::from(REGISTERS)).filter(move |lane| lanes >> lane & 1 != 0)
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

pub fn chart(program: &Program) -> RegisterChart {
    let mut builder = ChartBuilder::new(4 * u32::from(REGISTERS));
    let mut used = 0;
    for (index, (word, (before, after))) in program.words().zip(liveness(program)).enumerate() {
        let written = in_pipeline_order(word).flat_map(|(_, id)| {
            let node = &program.nodes[id];
            let label =
                ValueLabel { name: format!("${:04}", id.index()), origin: Some(node.origin) };
            each_lane(writes(node)).map(move |lane| (lane, label.clone()))
        });
        let live = each_lane(before).map(|lane| (lane, ValueLabel::default()));
        let step =
            builder.trace_step(index.to_string(), live, written, |lane| after >> lane & 1 != 0);
        used = in_pipeline_order(word)
            .fold(used | before, |all, (_, id)| all | writes(&program.nodes[id]));
        for (unit, kind) in [(Unit::Load, TransferKind::Fill), (Unit::Store, TransferKind::Spill)] {
            if let Some(node) =
                program.node_in(word, unit).filter(|it| program.is_spill_or_fill(it))
            {
                builder.add_transfer(step, kind, Some(node.origin));
            }
        }
    }
    // Registers are shown whole, so that the gaps which lane allocation leaves can be seen.
    builder.show_lanes(0..(Lanes::BITS - used.leading_zeros()).next_multiple_of(4));
    builder.finish(|lane| format!("${}.{}", lane / 4, LANES[lane as usize % 4]))
}
