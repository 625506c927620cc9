//! Packs the varyings that reach a fragment shader into slots, as tightly as its chip prefers.

use std::collections::BTreeMap;

use base::machine::{Direction, Interpolation, Port, varying};
use base::trace::{Context, PassInfo, PassResult};
use smallvec::SmallVec;
use view::Sort;

use super::unused::places_read;
use super::{Place, Source, is_fixed, reload};
use crate::{Io, Op, Rewrite, Shader, Src, VaryingPacking, mask_lanes, rewrite};

pub const PACK_VARYINGS: PassInfo = PassInfo::required(
    "pack_varyings",
    "Packs the varyings that are read into numbered four-lane slots.",
);

/// The new place of each scalar that the fragment shader reads.
pub struct Packing(BTreeMap<Place, Place>);

/// Scalars that should stay in one slot.
struct Vector {
    places: SmallVec<[Place; 4]>,
    interpolation: Interpolation,
}

/// The ways of filling slots, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq)]
enum Fill {
    Separate,
    Shared,
    Split,
}

impl Packing {
    pub fn of(fragment: &Shader) -> Self {
        let read = places_read(fragment, Direction::Input);
        let ports: Vec<&Port> = (fragment.interface.inputs.iter())
            .filter(|port| {
                !is_fixed(port.location) && read.contains(&(port.location, port.component))
            })
            .collect();
        let vector = |ports: &[&Port]| Vector {
            places: ports.iter().map(|port| (port.location, port.component)).collect(),
            interpolation: ports[0].interpolation,
        };
        let mut vectors: Vec<_> =
            ports.chunk_by(|a, b| a.location == b.location).map(vector).collect();
        vectors.order_by_key(|vector| std::cmp::Reverse(vector.places.len()));
        let (fills, limit): (&[Fill], _) = match fragment.options.varying_packing {
            VaryingPacking::Separate { slots } => (&[Fill::Separate, Fill::Shared], slots),
            VaryingPacking::Dense { slots } => (&[Fill::Shared], slots),
        };
        let fits = |packing: &Packing| {
            packing.0.values().all(|place| place.0 < varying::GENERIC.plus(limit))
        };
        let mut attempts = fills.iter().map(|&fill| Self::fill(&vectors, fill));
        attempts.find(fits).unwrap_or_else(|| Self::fill(&vectors, Fill::Split))
    }

    fn fill(vectors: &[Vector], fill: Fill) -> Self {
        // The interpolation and the occupied lanes of each slot.
        let mut slots: Vec<(Interpolation, u8)> = Vec::new();
        let mut moves = BTreeMap::new();
        for vector in vectors {
            for piece in vector.places.chunks(if fill == Fill::Split { 1 } else { 4 }) {
                // Three lanes keep their components, so that a projective lookup can read x, y and
                // w in place.
                let shapes: &[u8] = match piece {
                    [_] => &[0b0001, 0b0010, 0b0100, 0b1000],
                    [_, _] => &[0b0011, 0b1100],
                    _ => &[piece.iter().fold(0, |lanes, place| lanes | 1 << place.1)],
                };
                let shareable = if fill == Fill::Separate { &[] } else { &slots[..] };
                let gap = shareable
                    .iter()
                    .enumerate()
                    .filter(|(_, slot)| slot.0 == vector.interpolation)
                    .find_map(|(index, slot)| {
                        Some((index, *shapes.iter().find(|&&shape| shape & slot.1 == 0)?))
                    });
                let (index, shape) = gap.unwrap_or_else(|| {
                    slots.push((vector.interpolation, 0));
                    (slots.len() - 1, shapes[0])
                });
                slots[index].1 |= shape;
                let location = varying::GENERIC.plus(index as u32);
                moves.extend(
                    piece.iter().copied().zip(mask_lanes(shape).map(|lane| (location, lane))),
                );
            }
        }
        Self(moves)
    }

    fn move_ports(&self, ports: &mut Vec<Port>) {
        ports.retain_mut(|port| {
            let moved = self.0.get(&(port.location, port.component));
            (port.location, port.component) =
                moved.copied().unwrap_or((port.location, port.component));
            moved.is_some() || is_fixed(port.location)
        });
        ports.order_by_key(|port| (port.location, port.component));
    }

    pub fn move_inputs(&self, fragment: &mut Shader, context: &mut Context) -> PassResult {
        let before = fragment.interface.inputs.clone();
        self.move_ports(&mut fragment.interface.inputs);
        let rewritten = rewrite(fragment, context, |builder, value| {
            let Op::LoadInput(io) = builder.shader[value].op else { return Rewrite::Keep };
            let places =
                (0..builder.shader[value].width).map(|lane| (io.location, io.component + lane));
            if is_fixed(io.location)
                || places.clone().all(|place| self.0.get(&place) == Some(&place))
            {
                return Rewrite::Keep;
            }
            // A lane that nothing reads repeats one that is read, so that it needs no load of its
            // own.
            let moved = places.map(|place| self.0.get(&place).copied().map(Source::Input));
            let spare = moved.clone().flatten().next().unwrap_or(Source::Constant(0));
            let lanes: SmallVec<[Source; 4]> = moved.map(|lane| lane.unwrap_or(spare)).collect();
            Rewrite::Replace(reload(builder, value, &lanes))
        })?;
        Ok(rewritten || before != fragment.interface.inputs)
    }

    pub fn move_outputs(&self, producer: &mut Shader, context: &mut Context) -> PassResult {
        self.move_ports(&mut producer.interface.outputs);
        rewrite(producer, context, |builder, value| {
            let inst = &builder.shader[value];
            let Op::StoreOutput { io, mask } = inst.op else { return Rewrite::Keep };
            let (stored, offset) = (inst.srcs[0], inst.srcs[1]);
            let place_of = |lane| (io.location, io.component + lane);
            let target = |lane| Some((*self.0.get(&place_of(lane))?, lane));
            if is_fixed(io.location)
                || mask_lanes(mask).all(|it| target(it) == Some((place_of(it), it)))
            {
                return Rewrite::Keep;
            }
            let targets: SmallVec<[(Place, u8); 4]> = mask_lanes(mask).filter_map(target).collect();
            for run in targets.chunk_by(|(a, _), (b, _)| a.0 == b.0 && a.1 < b.1) {
                let (value, io, mask) = store_of(stored, run);
                builder.effect(Op::StoreOutput { io, mask }, &[value, offset]);
            }
            Rewrite::Remove
        })
    }
}

/// The operands of one store that puts lanes of `stored` at rising components of one slot.
fn store_of(stored: Src, run: &[(Place, u8)]) -> (Src, Io, u8) {
    let ((location, first), spare_lane) = run[0];
    let last = run[run.len() - 1].0.1;
    let lane_at =
        |component| run.iter().find(|it| it.0.1 == component).map_or(spare_lane, |it| it.1);
    let mask = run.iter().fold(0, |mask, ((_, component), _)| mask | 1 << (component - first));
    (stored.pick((first..=last).map(lane_at)), Io { location, component: first, slots: 1 }, mask)
}
