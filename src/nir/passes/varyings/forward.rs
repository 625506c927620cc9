//! Replaces the inputs of a fragment shader whose values are known from the stage before it.

use std::collections::BTreeMap;

use base::machine::{Direction, Interpolation, Port, Scalar};
use base::trace::{Context, PassInfo, PassResult};
use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::numbering::{Number, Numbering};
use super::unused::places_read;
use super::{Place, Source, is_fixed, reload};
use crate::{Op, Rewrite, Shader, mask_lanes, rewrite};

pub const FORWARD_VARYINGS: PassInfo = PassInfo::optional(
    "forward_varyings",
    "Replaces a varying that is constant, never written, or a copy of a value that the fragment stage has.",
);

pub fn forward_varyings(
    fragment: &mut Shader,
    producer: &Shader,
    context: &mut Context,
) -> PassResult {
    let written = written_values(producer);
    let is_costly = fragment.options.interpolates_in_code;
    // In Mesa's layout, a stage has only the uniforms that it declares.
    let takes_uniforms = is_costly && !context.settings.like_mesa;
    let sources = sources(fragment, takes_uniforms.then_some(producer), &written);
    let is_flattened = is_costly && flatten(fragment, producer, &written);
    let is_rewritten = rewrite(fragment, context, |builder, value| {
        let Op::LoadInput(io) = builder.shader[value].op else { return Rewrite::Keep };
        let places =
            (0..builder.shader[value].width).map(|lane| (io.location, io.component + lane));
        let source_of = |place| sources.get(&place).copied().unwrap_or(Source::Input(place));
        let lanes: SmallVec<[Source; 4]> = places.clone().map(source_of).collect();
        if lanes.iter().copied().eq(places.map(Source::Input)) {
            return Rewrite::Keep;
        }
        Rewrite::Replace(reload(builder, value, &lanes))
    })?;
    Ok(is_flattened || is_rewritten)
}

/// Makes flat each vector that has the same value at all vertices, as that is cheaper to read.
fn flatten(fragment: &mut Shader, producer: &Shader, written: &Written) -> bool {
    let mut is_uniform = EntitySet::with_capacity(producer.insts.len());
    for (value, inst) in producer.iter() {
        let passes_on = matches!(
            inst.op,
            Op::Alu(_) | Op::Const(_) | Op::LoadUniform { .. } | Op::LoadUbo { .. }
        );
        if passes_on && inst.srcs.iter().all(|src| is_uniform.contains(src.value)) {
            is_uniform.insert(value);
        }
    }
    let is_same_everywhere = |port: &Port| match written.get(&place(port)) {
        Some(Some(Number::Lane(src))) => is_uniform.contains(src.value),
        Some(None) => false,
        None | Some(Some(Number::Constant(_))) => true,
    };
    let mut changed = false;
    for ports in fragment.interface.inputs.chunk_by_mut(|a, b| a.location == b.location) {
        if !is_fixed(ports[0].location)
            && ports[0].interpolation != Interpolation::Flat
            && ports.iter().all(is_same_everywhere)
        {
            ports.iter_mut().for_each(|port| port.interpolation = Interpolation::Flat);
            changed = true;
        }
    }
    changed
}

/// The uniform that a lane is a plain copy of.
fn copied_uniform(producer: &Shader, number: Number, scalar: Scalar) -> Option<Source> {
    let Number::Lane(src) = number else { return None };
    let inst = &producer[src.value];
    let Op::LoadUniform { base, range: 1, component, stored } = inst.op else { return None };
    (stored == scalar && producer.constant(inst.srcs[0]) == Some(0))
        .then(|| Source::Uniform(base, component + src.swizzle.lane(0)))
}

fn place(port: &Port) -> Place {
    (port.location, port.component)
}

/// With a `producer`, copies of its uniforms are replaced too.
fn sources(
    fragment: &Shader,
    producer: Option<&Shader>,
    written: &Written,
) -> BTreeMap<Place, Source> {
    let read = places_read(fragment, Direction::Input);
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
            Some(number) => match producer.and_then(|it| copied_uniform(it, number, port.scalar)) {
                Some(source) => sources.extend([(place(port), source)]),
                None => varying.push((port, number)),
            },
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
type Written = BTreeMap<Place, Option<Number>>;

fn written_values(producer: &Shader) -> Written {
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
