//! Replaces the inputs of a fragment shader whose values are known from the stage before it.

use std::collections::BTreeMap;

use base::machine::{Direction, Port};
use base::trace::{Context, PassInfo, PassResult};
use smallvec::SmallVec;

use super::numbering::{Number, Numbering};
use super::unused::places_read;
use super::{Place, Source, is_fixed, reload};
use crate::{Op, Rewrite, Shader, mask_lanes, rewrite};

pub const FORWARD_VARYINGS: PassInfo = PassInfo::optional(
    "forward_varyings",
    "Replaces a varying that is constant, never written, or a copy of another.",
);

pub fn forward_varyings(
    fragment: &mut Shader,
    producer: &Shader,
    context: &mut Context,
) -> PassResult {
    let sources = sources(fragment, producer);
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

fn place(port: &Port) -> Place {
    (port.location, port.component)
}

fn sources(fragment: &Shader, producer: &Shader) -> BTreeMap<Place, Source> {
    let (written, read) = (written_values(producer), places_read(fragment, Direction::Input));
    let mut sources = BTreeMap::new();
    let mut varying = Vec::new();
    for port in fragment
        .interface
        .inputs
        .iter()
        .filter(|it| !is_fixed(it.location) && read.contains(&place(it)))
    {
        match written.get(&place(port)).copied().unwrap_or(Some(Number::Constant(0))) {
            Some(Number::Constant(bits)) => sources.extend([(place(port), Source::Constant(bits))]),
            Some(number) => varying.push((port, number)),
            None => {}
        }
    }
    // On a vector processor, only whole vectors are forwarded. Gathering one from the lanes of
    // several slots would cost instructions.
    let units =
        varying.chunk_by(|a, b| !fragment.options.scalar_fp32 && a.0.location == b.0.location);
    let mut first_with_value = BTreeMap::new();
    for unit in units {
        let key: Vec<_> =
            unit.iter().map(|(port, number)| (*number, port.interpolation, port.scalar)).collect();
        let first = *first_with_value.entry(key).or_insert(unit);
        sources.extend(
            unit.iter()
                .zip(first)
                .map(|(own, first)| (place(own.0), Source::Input(place(first.0)))),
        );
    }
    sources
}

/// The value number that each output scalar gets, or `None` if it is stored more than once.
fn written_values(producer: &Shader) -> BTreeMap<Place, Option<Number>> {
    let numbering = Numbering::new(producer);
    let mut written = BTreeMap::new();
    for (_, inst) in producer.iter() {
        let Op::StoreOutput { io, mask } = inst.op else { continue };
        for lane in mask_lanes(mask) {
            let entry = written.entry((io.location, io.component + lane));
            entry
                .and_modify(|number| *number = None)
                .or_insert(Some(numbering.of(inst.srcs[0], lane)));
        }
    }
    written
}
