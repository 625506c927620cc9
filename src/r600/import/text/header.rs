//! Reads the lines before `SHADER`, and infers the buffers and textures that they leave out.

use std::collections::BTreeMap;

use base::machine::{
    Dimension, Interpolation, Location, SamplerType, SamplerUniform, Scalar, Uniform, UniformTable,
    UniformWord, varying,
};
use base::source::Stage;

use super::{Parsed, Reader, expected, number, option};
use crate::ir::{Component, Fetch, Vector, properties};
use crate::isa::{BUFFER_CONSTANTS, Chip, FIRST_TEXTURE, FetchOp, Format};
use crate::sim::world::LAYOUT_CONSTANTS;

/// Mesa's text does not say how far a fetch can reach into a buffer.
const ASSUMED_REACH: u32 = 64;

/// What a texture's type is known from. Each says more than those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    SizeQuery,
    Coordinates,
    Lookup,
    Declaration,
}

#[derive(Default)]
pub struct Header {
    /// Each slot's location and interpolation.
    pub inputs: Vec<(u32, Location, Interpolation)>,
    /// Each slot's location and mask.
    pub outputs: Vec<(u32, Location, u8)>,
    /// Each attribute, with the registers of its components.
    pub attributes: Vec<(Location, Vector)>,
    pub properties: BTreeMap<String, u32>,
    samplers: BTreeMap<u32, (Evidence, SamplerType)>,
    pub buffer_slots: Vec<u32>,
    /// Whether a `BUFFERS` line gave the sizes of the buffers.
    is_sized: bool,
    pub scratch: u32,
}

impl Header {
    pub fn reach(&mut self, buffer: u32, slots: u32) {
        let buffer = buffer as usize;
        if !self.is_sized && buffer < LAYOUT_CONSTANTS.0.into() {
            self.buffer_slots.resize(self.buffer_slots.len().max(buffer + 1), 0);
            self.buffer_slots[buffer] = slots.clamp(self.buffer_slots[buffer], BUFFER_CONSTANTS);
        }
    }

    /// Infers what a fetch needs. A texture without a `SAMPLER` line gets the type that its most
    /// telling fetch suggests.
    pub fn note_fetch(&mut self, fetch: &Fetch) {
        match fetch.resource.checked_sub(FIRST_TEXTURE) {
            _ if fetch.op == FetchOp::ReadScratch => {
                self.scratch = self.scratch.max(fetch.base + 1)
            }
            _ if matches!(fetch.op, FetchOp::GradientsH | FetchOp::GradientsV) => {}
            None => self.reach(fetch.resource, fetch.base + ASSUMED_REACH),
            Some(sampler) => {
                let shadow = fetch.op.compares();
                let has_z = fetch.sources[0].0[2] != Component::Masked && !shadow;
                let dimension = match fetch.normalized {
                    _ if fetch.op.format() != Format::Texture => Dimension::Buffer,
                    [false, ..] => Dimension::Rect,
                    [_, _, true, _] if has_z => Dimension::D3,
                    _ => Dimension::D2,
                };
                let ty = SamplerType {
                    dimension,
                    array: !fetch.normalized[2],
                    shadow,
                    scalar: Scalar::Float,
                };
                let evidence = match fetch.op {
                    FetchOp::Size | FetchOp::SampleCount => Evidence::SizeQuery,
                    op if op.is_lookup() => Evidence::Lookup,
                    _ => Evidence::Coordinates,
                };
                if self.samplers.get(&sampler).is_none_or(|&(known, _)| known < evidence) {
                    self.samplers.insert(sampler, (evidence, ty));
                }
            }
        }
    }

    pub fn uniforms(&self) -> UniformTable {
        let buffers = (0..).zip(&self.buffer_slots).filter(|&(_, &slots)| slots > 0);
        let sampler = |number| SamplerUniform {
            name: format!("sampler{number}"),
            ty: self.samplers.get(&number).map_or(SamplerType::PLAIN, |&(_, ty)| ty),
            unit: 0,
        };
        UniformTable {
            uniforms: buffers
                .map(|(buffer, &slots)| Uniform::vectors(&format!("KC{buffer}"), buffer, 0, slots))
                .collect(),
            buffer_slots: self.buffer_slots.clone(),
            declarations: Default::default(),
            samplers: (0..self.samplers.keys().last().map_or(0, |last| last + 1))
                .map(sampler)
                .collect(),
        }
    }
}

impl Reader {
    pub(super) fn header_line(&mut self, words: &[&str]) -> Parsed<()> {
        let place = |key| Ok::<_, String>(option(words, key, 1023)?.map(|it| Location(it as u16)));
        let slot = || option(words, "LOC", 255)?.ok_or_else(|| "expected `LOC:n`".to_owned());
        match *words {
            ["CHIPCLASS", name] => {
                let chip =
                    [Chip::EVERGREEN, Chip::CAYMAN].into_iter().find(|chip| chip.name == name);
                self.program.chip = chip.ok_or_else(|| expected("EVERGREEN or CAYMAN", name))?;
            }
            ["PROP", property] => {
                let (key, value) =
                    property.split_once(':').ok_or_else(|| expected("`NAME:n`", property))?;
                let key = key.to_ascii_lowercase();
                let value = number(value, properties::limit(&key))?;
                self.header.properties.insert(key, value);
            }
            ["INPUT", .., last] if self.program.interface.stage == Stage::Vertex => {
                let registers = if last.contains('.') {
                    last.to_owned()
                } else {
                    format!("R{}.xyzw", slot()? + 1)
                };
                let attribute = (
                    place("ATTRIB")?.unwrap_or(Location(slot()? as u16)),
                    self.vector(&registers)?,
                );
                self.header.attributes.push(attribute);
            }
            ["INPUT", ..] => {
                let modes = [
                    Interpolation::Flat,
                    Interpolation::NoPerspective,
                    Interpolation::Smooth,
                    Interpolation::Smooth,
                ];
                let mode = modes[option(words, "INTERP", 3)?.unwrap_or(0) as usize];
                let mode = mode.with_centroid(option(words, "ILOC", 2)? == Some(1));
                self.header.inputs.push((
                    slot()?,
                    place("VARYING_SLOT")?.unwrap_or(varying::POSITION),
                    mode,
                ));
            }
            ["OUTPUT", ..] => {
                let location =
                    place("VARYING_SLOT")?.or(place("FRAG_RESULT")?).unwrap_or(varying::POSITION);
                self.header.outputs.push((
                    slot()?,
                    location,
                    option(words, "MASK", 15)?.unwrap_or(15) as u8,
                ));
            }
            ["ARRAYS", ref arrays @ ..] => {
                arrays.iter().try_for_each(|it| self.declare_array(it))?
            }
            ["SAMPLER", sampler, name] => {
                let ty =
                    SamplerType::from_name(name).ok_or_else(|| expected("a sampler type", name))?;
                self.header.samplers.insert(number(sampler, 1023)?, (Evidence::Declaration, ty));
            }
            ["BUFFERS", ref sizes @ ..] => {
                if sizes.len() > 32 {
                    return Err("there are at most 32 buffers".into());
                }
                self.header.buffer_slots =
                    sizes.iter().map(|it| number(it, 1 << 16)).collect::<Parsed<_>>()?;
                self.header.is_sized = true;
            }
            ["UNIFORMS", ref scalars @ ..] => {
                let word = |&text: &&str| match text {
                    "_" => Ok(UniformWord::Unused),
                    _ if text.starts_with("0x") => {
                        number(text, u32::MAX).map(UniformWord::Constant)
                    }
                    _ => number(text, 1 << 18).map(|index| UniformWord::Copy { buffer: 0, index }),
                };
                self.program.bindings.uniforms = scalars.iter().map(word).collect::<Parsed<_>>()?;
            }
            ["SYSVALUES" | "REGISTERS", ..] => {}
            _ => return Err(expected("a line of the header, or `SHADER`", &words.join(" "))),
        }
        Ok(())
    }
}
