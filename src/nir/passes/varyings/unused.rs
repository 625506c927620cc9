//! Drops the outputs that nothing reads, and the ports that nothing touches.

use std::collections::BTreeSet;

use base::machine::{Direction, Port};
use base::trace::{Context, Pass, PassInfo, PassResult};
use cranelift_entity::EntityRef;

use super::{Place, is_fixed};
use crate::liveness::{live_lanes, needed_source_lanes};
use crate::{Io, Op, Rewrite, Shader, mask_lanes, rewrite};

pub const REMOVE_UNUSED_OUTPUTS: PassInfo = PassInfo::optional(
    "remove_unused_outputs",
    "Drops the lanes of outputs that the next stage never reads.",
);

pub const PRUNE_INTERFACE: Pass<Shader> = Pass::required(
    "prune_interface",
    "Keeps in the stage's interface only the scalars that it still loads or stores.",
    |shader, _| Ok(!shader.needs_local_memory() && prune(shader)),
);

fn places(io: Io, lanes: u8) -> impl Iterator<Item = Place> {
    (0..io.slots).flat_map(move |slot| {
        mask_lanes(lanes).map(move |lane| (io.location.plus(slot.into()), io.component + lane))
    })
}

/// The scalars of the inputs, or of the outputs, whose loaded values are live.
pub(super) fn places_read(shader: &Shader, direction: Direction) -> BTreeSet<Place> {
    let live = live_lanes(shader, needed_source_lanes);
    let accesses =
        shader.iter().filter_map(|(value, inst)| Some((inst.op.io()?, live[value.index()])));
    let mut read = BTreeSet::new();
    for ((io, _), lanes) in accesses.filter(|((_, of), _)| *of == direction) {
        read.extend(places(io, lanes));
    }
    read
}

pub fn remove_unused_outputs(
    producer: &mut Shader,
    consumer: &Shader,
    context: &mut Context,
) -> PassResult {
    let mut read = places_read(consumer, Direction::Input);
    if producer.stage() == base::source::Stage::TessControl {
        read.extend(places_read(producer, Direction::Output));
    }
    rewrite(producer, context, |builder, value| {
        let inst = &builder.shader[value];
        let (Op::StoreOutput { io, mask } | Op::StorePerVertexOutput { io, mask }) = inst.op else {
            return Rewrite::Keep;
        };
        let is_read = |&lane: &u8| {
            is_fixed(io.location) || places(io, 1 << lane).any(|it| read.contains(&it))
        };
        let kept = mask_lanes(mask).filter(is_read).fold(0, |kept, lane| kept | 1 << lane);
        let (Some(first), Some(last)) = (mask_lanes(kept).next(), mask_lanes(kept).last()) else {
            return Rewrite::Remove;
        };
        if kept == mask {
            return Rewrite::Keep;
        }
        // An unread lane between two kept ones repeats the first, so that the code that computed it
        // becomes dead.
        let lanes = (first..=last).map(|lane| if kept >> lane & 1 != 0 { lane } else { first });
        let narrowed = builder.materialize(inst.srcs[0].pick(lanes));
        let inst = &mut builder.shader[value];
        inst.srcs[0] = narrowed;
        if let Op::StoreOutput { io, mask } | Op::StorePerVertexOutput { io, mask } = &mut inst.op {
            (io.component, *mask) = (io.component + first, kept >> first);
        }
        Rewrite::Changed
    })
}

fn prune(shader: &mut Shader) -> bool {
    let mut touched = [BTreeSet::new(), BTreeSet::new()];
    for (_, inst) in shader.iter() {
        let Some((io, direction)) = inst.op.io() else { continue };
        let lanes = match inst.op {
            Op::StoreOutput { mask, .. } | Op::StorePerVertexOutput { mask, .. } => mask,
            _ => (1 << inst.width) - 1,
        };
        touched[direction as usize].extend(places(io, lanes));
    }
    let mut changed = false;
    for (ports, touched) in
        [&mut shader.interface.inputs, &mut shader.interface.outputs].into_iter().zip(touched)
    {
        let before = ports.len();
        ports.retain(|port: &Port| touched.contains(&(port.location, port.component)));
        changed |= ports.len() < before;
    }
    changed
}
