//! Values that the user gives to uniforms and inputs, written `NAME=V,V...`.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use base::machine::sampler::Texture;
use base::machine::{Environment, SystemValue, UniformTable, Vec4};

use super::{Inputs, Values, format_value, textures, to_bits};
use crate::exec::uniforms;

pub const SYSTEM_VALUES: &[(&str, SystemValue)] = &[
    ("gl_FragCoord", SystemValue::FragCoord),
    ("gl_FrontFacing", SystemValue::FrontFacing),
    ("gl_PointCoord", SystemValue::PointCoord),
    ("gl_VertexID", SystemValue::VertexId),
    ("gl_InstanceID", SystemValue::InstanceId),
    ("gl_VertexIndex", SystemValue::VertexId),
    ("gl_InstanceIndex", SystemValue::InstanceId),
    ("gl_PrimitiveID", SystemValue::PrimitiveId),
    ("gl_PrimitiveIDIn", SystemValue::PrimitiveId),
    ("gl_TessCoord", SystemValue::TessCoord),
    ("gl_LastFragColorARM", SystemValue::LastColor),
    ("gl_LastFragData", SystemValue::LastColor),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub name: String,
    pub values: Vec<f64>,
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.split_once('=').ok_or("write it as NAME=V,V...")?;
        let value = |word: &str| match word.trim() {
            "true" => Ok(1.0),
            "false" => Ok(0.0),
            word => word.parse().map_err(|_| format!("`{word}` is not a number")),
        };
        let values = values.split(',').map(value).collect::<Result<_, _>>()?;
        Ok(Self { name: name.trim().to_owned(), values })
    }
}

impl fmt::Display for Assignment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<_> = self.values.iter().map(|&value| format_value(Some(value))).collect();
        write!(formatter, "{}={}", self.name, values.join(","))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Assignments<'a>(pub &'a [Assignment]);

impl Assignments<'_> {
    /// Values beyond the first element of an array fill the elements that follow.
    pub fn set_uniforms(self, table: &UniformTable, environment: &mut Environment) {
        for Assignment { name, values } in self.0 {
            if let Some((uniform, element)) = uniforms::find(table, name) {
                let bits = values.iter().map(|&value| to_bits(value, uniform.scalar));
                uniforms::store(environment, uniform, element, bits);
            }
        }
    }

    /// A sampler that is given a value gets a texture of that one colour.
    pub fn set_textures(self, table: &UniformTable, textures: &mut [Option<Arc<Texture>>]) {
        for Assignment { name, values } in self.0 {
            let samplers = table.samplers.iter().zip(&mut *textures);
            for (sampler, texture) in samplers.filter(|(sampler, _)| sampler.name == *name) {
                let channel =
                    |lane: usize| values.get(lane).copied().unwrap_or(f64::from(lane == 3));
                let texel = std::array::from_fn(|lane| to_bits(channel(lane), sampler.ty.scalar));
                *texture = Some(Arc::new(textures::plain(sampler.ty, texel)));
            }
        }
    }

    /// Every thread and vertex gets the same value.
    pub fn set_inputs(self, inputs: &mut Inputs) {
        inputs.values.iter_mut().for_each(|values| self.set_values(values));
        inputs.system_values.iter_mut().for_each(|thread| self.set_system_values(thread));
    }

    /// Sets the attributes or varyings of one thread or vertex.
    pub fn set_values(self, scalars: &mut Values) {
        for Assignment { name, values } in self.0 {
            for ((_, lane), scalar) in scalars.iter_mut().filter(|(key, _)| *key.0 == **name) {
                *scalar = values.get(usize::from(*lane)).copied().or(*scalar);
            }
        }
    }

    pub fn set_system_values(self, thread: &mut [Vec4; SystemValue::COUNT]) {
        for Assignment { name, values } in self.0 {
            let Some(&(_, system_value)) = SYSTEM_VALUES.iter().find(|(known, _)| known == name)
            else {
                continue;
            };
            for (lane, &value) in thread[system_value as usize].iter_mut().zip(values) {
                *lane = Some(to_bits(value, system_value.shape().0));
            }
        }
    }
}
