//! Values that the user gives to uniforms and inputs, written `NAME=V,V...`.

use std::str::FromStr;

use super::{Inputs, to_bits};
use crate::exec::uniforms;
use crate::machine::{Environment, SystemValue, UniformTable};

const SYSTEM_VALUES: &[(&str, SystemValue)] = &[
    ("gl_FragCoord", SystemValue::FragCoord),
    ("gl_FrontFacing", SystemValue::FrontFacing),
    ("gl_PointCoord", SystemValue::PointCoord),
    ("gl_VertexID", SystemValue::VertexId),
    ("gl_InstanceID", SystemValue::InstanceId),
    ("gl_PrimitiveID", SystemValue::PrimitiveId),
    ("gl_PrimitiveIDIn", SystemValue::PrimitiveId),
    ("gl_TessCoord", SystemValue::TessCoord),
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

#[derive(Clone, Copy, Default)]
pub struct Assignments<'a>(pub &'a [Assignment]);

impl Assignments<'_> {
    /// Values go on from one element of an array to the next.
    pub fn set_uniforms(self, table: &UniformTable, environment: &mut Environment) {
        for Assignment { name, values } in self.0 {
            if let Some((uniform, element)) = uniforms::find(table, name) {
                let bits = values.iter().map(|&value| to_bits(value, uniform.scalar));
                uniforms::store(environment, uniform, element, bits);
            }
        }
    }

    /// Every thread and vertex gets the same value.
    pub fn set_inputs(self, inputs: &mut Inputs) {
        for Assignment { name, values } in self.0 {
            let scalars = inputs.values.iter_mut().flatten();
            for ((_, lane), scalar) in scalars.filter(|((vector, _), _)| **vector == **name) {
                *scalar = values.get(usize::from(*lane)).copied().or(*scalar);
            }
            let Some(&(_, system_value)) = SYSTEM_VALUES.iter().find(|(known, _)| known == name)
            else {
                continue;
            };
            for thread in &mut inputs.system_values {
                for (lane, &value) in thread[system_value as usize].iter_mut().zip(values) {
                    *lane = Some(to_bits(value, system_value.shape().0));
                }
            }
        }
    }

    /// Those that name nothing which a program with these uniforms and `inputs` reads.
    pub fn unused(self, table: &UniformTable, is_input: impl Fn(&str) -> bool) -> Vec<String> {
        let is_used = |name: &str| {
            uniforms::find(table, name).is_some()
                || is_input(name)
                || SYSTEM_VALUES.iter().any(|(known, _)| *known == name)
        };
        self.0
            .iter()
            .map(|assignment| assignment.name.clone())
            .filter(|name| !is_used(name))
            .collect()
    }
}
