//! Finds the mistakes in the values that a user has set, which running would pass over.

use base::machine::Scalar;

use super::{Assignment, Assignments, NamedExecutor, SYSTEM_VALUES, format_value};
use crate::Compilation;
use crate::exec::uniforms;

impl Assignments<'_> {
    /// Returns the names that are in the source, but that the code does not read. An error starts
    /// with the name that it is about.
    pub fn validate(self, compilation: &Compilation) -> Result<Vec<String>, String> {
        let stages = compilation.stages.iter();
        let sources: Vec<_> =
            stages.filter_map(|it| NamedExecutor::source(compilation, it.stage)).collect();
        let mut unused = Vec::new();
        for Assignment { name, values } in self.0 {
            let Some((scalar, room)) = sources.iter().find_map(|source| shape(source, name)) else {
                if !mentions(compilation, name) {
                    return Err(format!("{name}: the program has no such uniform or input"));
                }
                unused.push(name.clone());
                continue;
            };
            if values.len() > room {
                let (room, given) = (view::counted(room as u32, "value"), values.len());
                return Err(format!(
                    "{name}: it holds {room}, and {given} are given. A comma separates values, so \
                     write a fraction with a point"
                ));
            }
            let is_integer = matches!(scalar, Scalar::Int | Scalar::Uint);
            if let Some(&value) = values.iter().find(|it| is_integer && it.fract() != 0.0) {
                let value = format_value(Some(value));
                return Err(format!("{name}: it holds integers, and {value} is not one"));
            }
            let fits = |value: &f64| (f64::from(i32::MIN)..=f64::from(u32::MAX)).contains(value);
            if let Some(value) = values.iter().find(|it| is_integer && !fits(it)) {
                return Err(format!("{name}: {value} does not fit in 32 bits"));
            }
        }
        Ok(unused)
    }
}

/// The type of what `name` means, and the most values that it takes.
fn shape(source: &NamedExecutor, name: &str) -> Option<(Scalar, usize)> {
    let table = &source.interface().uniforms;
    let uniform = uniforms::find(table, name).map(|(uniform, element)| {
        let elements = uniform.elements.unwrap_or(1) - element;
        (uniform.scalar, elements as usize * usize::from(uniform.rows * uniform.columns))
    });
    let sampler = table.samplers.iter().find(|it| it.name == name).map(|it| (it.ty.scalar, 4));
    // Only the lanes that are read have ports, so the width of an input is not known.
    let input = source.inputs.iter().find(|port| *port.name == *name).map(|port| (port.scalar, 4));
    let system_value = SYSTEM_VALUES.iter().find(|it| it.0 == name).map(|it| it.1.shape());
    uniform.or(sampler).or(input).or(system_value.map(|(scalar, lanes)| (scalar, lanes.into())))
}

fn mentions(compilation: &Compilation, name: &str) -> bool {
    let is_separator = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    let mut words = compilation.sources.iter().flat_map(|(_, file)| file.text.split(is_separator));
    words.any(|word| Some(word) == name.split(is_separator).next())
}
