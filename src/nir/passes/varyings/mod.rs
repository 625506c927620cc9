//! The passes that need two stages at once. They work scalar by scalar.

mod forward;
mod noperspective;
mod numbering;
mod pack;
mod unused;

use base::machine::{Location, varying};
pub use forward::{FORWARD_VARYINGS, forward_varyings};
pub use noperspective::{LOWER_NOPERSPECTIVE, MATCH_INTERPOLATION, match_interpolation};
pub use pack::{PACK_VARYINGS, Packing};
use smallvec::SmallVec;
pub use unused::{PRUNE_INTERFACE, REMOVE_UNUSED_OUTPUTS, remove_unused_outputs};

use crate::{Builder, Io, Op, Src, Value};

/// One scalar of a stage's inputs or outputs.
type Place = (Location, u8);

/// Whether something other than the next shader reads or supplies the slot, so that it must not be
/// moved or removed.
fn is_fixed(location: Location) -> bool {
    use varying::*;
    let clip_distances = [CLIP_DISTANCE, CLIP_DISTANCE.plus(1)];
    let others = [
        POSITION,
        POINT_SIZE,
        CLIP_VERTEX,
        PRIMITIVE_ID,
        LAYER,
        TESS_LEVEL_OUTER,
        TESS_LEVEL_INNER,
    ];
    clip_distances.contains(&location) || others.contains(&location)
}

/// Where a lane of an input now comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Input(Place),
    Constant(u32),
    /// A slot of the uniforms, and a lane of it.
    Uniform(u32, u8),
}

/// Emits the replacement of the direct input load `load`, with one load for each slot that its
/// lanes now come from.
fn reload(builder: &mut Builder, load: Value, lanes: &[Source]) -> Src {
    let (scalar, offset) = (builder.shader[load].scalar, builder.shader[load].srcs[0]);
    let mut loads = SmallVec::<[(Io, Src); 4]>::new();
    let mut lane_from = |source: &Source| {
        let (location, component) = match *source {
            Source::Constant(bits) => return builder.constant(scalar, &[bits]),
            Source::Uniform(base, component) => {
                let load = Op::LoadUniform { base, range: 1, component, stored: scalar };
                return builder.emit(load, &[offset], scalar, 1);
            }
            Source::Input(place) => place,
        };
        let known = loads.iter().copied().find(|(io, _)| io.location == location);
        let (io, loaded) = known.unwrap_or_else(|| {
            let components = lanes.iter().filter_map(|lane| match lane {
                Source::Input(place) if place.0 == location => Some(place.1),
                _ => None,
            });
            let (first, last) =
                components.fold((3, 0), |(first, last), it| (it.min(first), it.max(last)));
            let io = Io { location, component: first, slots: 1 };
            loads.push((io, builder.emit(Op::LoadInput(io), &[offset], scalar, last - first + 1)));
            loads[loads.len() - 1]
        });
        loaded.lane(component - io.component)
    };
    let scalars: SmallVec<[Src; 4]> = lanes.iter().map(&mut lane_from).collect();
    builder.vector(&scalars)
}
