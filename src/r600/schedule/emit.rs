//! Turns the winning schedule of a block into groups and clauses.

use backend::schedule::OpId;
use base::trace::Context;
use nir::mask_lanes;
use view::{Decision, Sort};

use super::fill::address_load;
use super::graph::Graph;
use super::group::{Position, Shape};
use super::list::{Issue, Schedule};
use crate::ir::{Alu, Inst, Source};
use crate::isa::{Opcode, TRANS};

pub fn emit(graph: &Graph, schedule: &Schedule, context: &mut Context, out: &mut Vec<Inst>) {
    let (mut group, mut word) = (Vec::with_capacity(5), 0);
    for &issue in &schedule.issues {
        match issue {
            Issue::Clause => out.push(Inst::Clause),
            Issue::Other(node) => out.push(graph.inst(node).clone()),
            Issue::Alu { node, loads_address: true, position, .. } => {
                let load = address_load(&graph.alus(node)[0]);
                let origin = context.origins.made_from(load.origin);
                group.push(Alu { origin, bank_swizzle: position.swizzles[0], ..load });
            }
            Issue::Alu { node, shape, position, .. } => {
                emit_item(graph, node, (shape, position), context, &mut group)
            }
            Issue::EndGroup => {
                if group.is_empty() {
                    group.push(Alu::new(Opcode::Nop, None, &[], context.origins.synthetic()));
                }
                finish_group(&mut group, out.last().map_or(&[], Inst::alus));
                for alu in &group {
                    let (node, slot) = (alu.origin.id(), alu.slot.into());
                    context.observer.report(|| Decision::Placed { node, word, slot });
                }
                out.push(Inst::Group(std::mem::replace(&mut group, Vec::with_capacity(5))));
                word += 1;
            }
        }
    }
}

fn emit_item(
    graph: &Graph,
    node: OpId,
    (shape, position): (Shape, Position),
    context: &mut Context,
    group: &mut Vec<Alu>,
) {
    let first = Alu { bank_swizzle: position.swizzles[0], index: None, ..graph.alus(node)[0] };
    let mut copy = |alu: Alu, slot| Alu {
        dest: None,
        dest_indexed: false,
        slot,
        origin: context.origins.made_from(alu.origin),
        ..alu
    };
    match shape {
        Shape::Single { vector, .. } => {
            let slot = position.slots.trailing_zeros() as u8;
            group.push(Alu { slot, ..first });
            if slot == TRANS && vector {
                // The hardware sends it to slot t only if its channel's slot is taken, so a NOP
                // takes that. `finish_group` drops the NOP if another operation is there.
                let channel = if first.dest.is_some() { position.channel } else { 0 };
                group.push(copy(Alu::new(Opcode::Nop, None, &[], first.origin), channel));
            }
        }
        Shape::Fixed(_) => {
            let alus = graph.alus(node).iter().zip(position.swizzles);
            group.extend(alus.map(|(&alu, bank_swizzle)| Alu { bank_swizzle, index: None, ..alu }));
        }
        Shape::Replicated(_) => group.extend(mask_lanes(position.slots).map(|slot| {
            if slot == position.channel { Alu { slot, ..first } } else { copy(first, slot) }
        })),
        Shape::Dot { terms, exact } => {
            let links = graph.chain(node).take(terms.into()).map(|link| graph.product(link));
            let links: smallvec::SmallVec<[Alu; 4]> = links.collect();
            let last = links[links.len() - 1];
            let lowest = position.slots.trailing_zeros() as u8;
            let is_dot4 = position.slots == 0b1111 && !exact;
            for (term, slot) in
                (0..position.slots.count_ones() as u8).rev().map(|it| lowest + it).enumerate()
            {
                let mut alu = match links.get(term) {
                    Some(&link) => Alu { slot, bank_swizzle: position.swizzles[term], ..link },
                    None => {
                        let zero =
                            Alu::new(Opcode::Dot4Ieee, None, &[Source::ZERO; 2], last.origin);
                        copy(Alu { is_padding: true, ..zero }, slot)
                    }
                };
                alu.op = match term {
                    _ if is_dot4 => Opcode::Dot4Ieee,
                    0 => Opcode::MulIeee,
                    _ => Opcode::DotIeee,
                };
                group.push(Alu {
                    dest: if slot == position.channel { last.dest } else { None },
                    clamp: last.clamp,
                    ..alu
                });
            }
        }
    }
}

/// Puts the group in slot order, and marks the operands that the previous group forwards.
fn finish_group(group: &mut Vec<Alu>, previous: &[Alu]) {
    group.order_by_key(|alu| (alu.slot, alu.op == Opcode::Nop));
    group.dedup_by_key(|alu| alu.slot);
    for source in group.iter_mut().flat_map(Alu::sources_mut) {
        let Some(value) = source.value() else { continue };
        let maker = previous.iter().find(|alu| alu.dest == Some(value) && !alu.dest_indexed);
        source.forwarded = maker.map(|alu| if alu.op.is_reduction() { 0 } else { alu.slot });
    }
}
