//! Tells a fragment shader what the stage before it is known to write.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Place, Source, is_fixed, reload};
use crate::nir::{Op, Rewrite, Shader, Src, mask_lanes, rewrite};
use crate::trace::{Context, PassInfo, PassResult};

pub const FORWARD_VARYINGS: PassInfo = PassInfo {
    name: "forward_varyings",
    description: "Replaces a varying that is constant, never written, or a copy of another.",
    optional: true,
};

pub fn forward_varyings(
    fragment: &mut Shader,
    producer: &Shader,
    context: &mut Context,
) -> PassResult {
    let written = written_values(producer);
    let mut first_with_value = BTreeMap::new();
    let mut sources = BTreeMap::new();
    for port in fragment.interface.inputs.iter().filter(|port| !is_fixed(port.location)) {
        let place = (port.location, port.component);
        let source = match written.get(&place) {
            None => Source::Constant(0),
            Some(None) => continue,
            Some(&Some(scalar)) => {
                producer.constant(scalar).map(Source::Constant).unwrap_or_else(|| {
                    Source::Input(
                        *first_with_value
                            .entry((scalar, port.interpolation, port.scalar))
                            .or_insert(place),
                    )
                })
            }
        };
        sources.insert(place, source);
    }
    rewrite(fragment, context, |builder, value| {
        let Op::LoadInput(io) = builder.shader[value].op else { return Rewrite::Keep };
        let places =
            (0..builder.shader[value].width).map(|lane| (io.location, io.component + lane));
        let source_of = |place| sources.get(&place).copied().unwrap_or(Source::Input(place));
        let lanes: SmallVec<[Source; 4]> = places.clone().map(source_of).collect();
        if lanes.iter().copied().eq(places.map(Source::Input)) {
            return Rewrite::Keep;
        }
        Rewrite::Replace(reload(builder, value, &lanes))
    })
}

/// The scalar that each output gets, or `None` if it is stored more than once.
fn written_values(producer: &Shader) -> BTreeMap<Place, Option<Src>> {
    let mut written = BTreeMap::new();
    for (_, inst) in producer.iter() {
        let Op::StoreOutput { io, mask } = inst.op else { continue };
        for lane in mask_lanes(mask) {
            let entry = written.entry((io.location, io.component + lane));
            entry
                .and_modify(|scalar| *scalar = None)
                .or_insert(Some(producer.chase(inst.srcs[0], lane)));
        }
    }
    written
}
