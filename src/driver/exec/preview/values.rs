//! Likely values for uniforms, going by their names and by the habits of Shadertoy and libretro.

use base::machine::{Environment, Scalar, Uniform, UniformTable};
use view::Sort;
use view::preview::Control;

use super::Preview;
use crate::exec::invoke::{Assignment, Assignments, from_bits, to_bits};
use crate::exec::uniforms::{Projection, set_built_ins, store};

/// Uniforms beyond this count get values but no controls, and so do those with more scalars than
/// the next limit.
const MAX_CONTROLS: usize = 96;
const MAX_CONTROL_SCALARS: usize = 16;

const SECONDS: f64 = 2.0;
const COLOURS: [[f64; 4]; 3] = [[0.95, 0.6, 0.3, 1.0], [0.25, 0.5, 0.9, 1.0], [0.4, 0.8, 0.5, 1.0]];
/// A light's direction: a unit vector towards the upper left and the viewer.
const LIGHT: [f64; 4] = [-0.48, 0.6, 0.64, 0.0];

impl Preview<'_> {
    pub(super) fn table(&self) -> &UniformTable {
        &self.fragment.interface().uniforms
    }

    pub(super) fn environment(&self) -> Environment {
        let table = self.table();
        let mut environment = Environment::new(table);
        for (number, uniform) in table.uniforms.iter().enumerate() {
            let values = self.default_values(uniform, number).into_iter();
            store(&mut environment, uniform, 0, values.map(|it| to_bits(it, uniform.scalar)));
        }
        set_built_ins(&mut environment, table, self.size(), Projection::IDENTITY);
        let assign = |(name, values): (&String, &Vec<f64>)| Assignment {
            name: name.clone(),
            values: values.clone(),
        };
        let assignments: Vec<_> = self.setup.values.iter().map(assign).collect();
        Assignments(&assignments).set_uniforms(table, &mut environment);
        environment
    }

    /// Uniforms with initialisers, such as libretro's parameters, come first. Within each group,
    /// scalars come before vectors.
    pub(super) fn controls(&self) -> Vec<Control> {
        let is_offered = |(_, uniform): &(usize, &Uniform)| {
            !uniform.name.starts_with("gl_") && uniform.indices().nth(MAX_CONTROL_SCALARS).is_none()
        };
        let mut offered: Vec<_> =
            self.table().uniforms.iter().enumerate().filter(is_offered).collect();
        offered.order_by_key(|(_, it)| (it.initial.is_empty(), it.indices().count().min(5) / 2));
        offered
            .into_iter()
            .take(MAX_CONTROLS)
            .map(|(number, it)| self.control(it, number))
            .collect()
    }

    fn control(&self, uniform: &Uniform, number: usize) -> Control {
        let (name, values) = (uniform.name.clone(), self.default_values(uniform, number));
        let holds_integers = uniform.scalar != Scalar::Float;
        if let Some(parameter) =
            self.compilation.parameters.iter().find(|it| it.name == member_name(uniform))
        {
            let step = parameter.step.unwrap_or((parameter.most - parameter.least) / 100.0);
            let range = [parameter.least, parameter.most, step].map(shortest);
            return Control { name, label: parameter.label.clone(), values, range, holds_integers };
        }
        let size = values.iter().fold(0.0, |size, value| value.abs().max(size));
        let range = match uniform.scalar {
            Scalar::Bool => [0.0, 1.0, 1.0],
            Scalar::Int | Scalar::Uint => [0.0, (4.0 * size).max(8.0), 1.0],
            Scalar::Float if name.to_ascii_lowercase().contains("time") => [0.0, 60.0, 0.05],
            Scalar::Float => [0.0, libm::ceil(2.0 * size).max(1.0), 0.01],
        };
        Control { name, label: type_name(uniform), values, range, holds_integers }
    }

    /// `number` tells apart uniforms that would otherwise be given the same colour.
    fn default_values(&self, uniform: &Uniform, number: usize) -> Vec<f64> {
        if !uniform.initial.is_empty() {
            let value = |&bits| match uniform.scalar {
                Scalar::Float => shortest(f32::from_bits(bits)),
                scalar => from_bits(bits, scalar),
            };
            return uniform.initial.iter().map(value).collect();
        }
        let column = |element: usize, column: u8| match uniform.columns {
            1 => self.guess(uniform, number + element, element),
            _ => [0, 1, 2, 3].map(|row| f64::from(row == column)),
        };
        let elements = 0..uniform.elements.unwrap_or(1) as usize;
        let columns = elements.flat_map(|at| (0..uniform.columns).map(move |it| column(at, it)));
        columns.flat_map(|lanes| lanes.into_iter().take(uniform.rows.into())).collect()
    }

    fn guess(&self, uniform: &Uniform, number: usize, element: usize) -> [f64; 4] {
        let name = member_name(uniform).to_ascii_lowercase();
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let sized = |size: [u32; 2]| {
            let [width, height] = size.map(f64::from);
            let third = if uniform.rows == 4 { 1.0 / width } else { 1.0 };
            [width, height, third, 1.0 / height]
        };
        match (uniform.scalar, uniform.rows) {
            (Scalar::Bool, _) => [0.0; 4],
            _ if name == "framedirection" => [1.0; 4],
            _ if name == "idate" => [2000.0, 0.0, 1.0, SECONDS],
            _ if name == "iframerate" => [60.0; 4],
            _ if name == "itimedelta" => [1.0 / 60.0; 4],
            _ if name == "isamplerate" => [44100.0; 4],
            (_, 1) if has(&["frame"]) => [60.0 * SECONDS; 4],
            _ if has(&["time"]) => [SECONDS; 4],
            _ if has(&["mouse"]) => [0.0; 4],
            _ if name == "ichannelresolution" => {
                sized(self.texture_size(&format!("iChannel{element}")))
            }
            _ if has(&["texturesize", "inputsize", "sourcesize", "originalsize", "texsize"]) => {
                sized(self.texture_size(""))
            }
            (_, 2..) if has(&["resolution", "outputsize", "screensize", "viewport"]) => {
                sized(self.size())
            }
            (Scalar::Float, 2) if has(&["texel", "pixel", "stride", "step", "offset"]) => {
                sized(self.texture_size("")).map(f64::recip)
            }
            (Scalar::Float, 1) if has(&["shin", "exponent", "power"]) => [16.0; 4],
            (Scalar::Float, 1) if has(&["scale", "exposure", "gain", "alpha", "opacity"]) => {
                [1.0; 4]
            }
            (Scalar::Float, 1 | 2) => [0.5; 4],
            (Scalar::Float, _) if has(&["ambient"]) => [0.15, 0.15, 0.2, 1.0],
            (Scalar::Float, _) if has(&["col", "diffuse", "specular"]) => COLOURS[number % 3],
            (Scalar::Float, _) if has(&["light", "dir", "axis"]) => LIGHT,
            (Scalar::Float, _) if has(&["pos", "eye", "camera"]) => [-1.0, 1.5, 3.0, 1.0],
            (Scalar::Float, _) => COLOURS[number % 3],
            _ if has(&["limit", "iter", "steps"]) => [32.0; 4],
            _ => [1.0; 4],
        }
    }
}

/// The number that a float was written as: 0.1, and not 0.10000000149.
fn shortest(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// The name without that of any block or struct.
fn member_name(uniform: &Uniform) -> &str {
    uniform.name.rsplit('.').next().unwrap_or_default()
}

fn type_name(uniform: &Uniform) -> String {
    let element = match (uniform.columns, uniform.rows) {
        (1, rows) => uniform.scalar.type_name(rows.into()),
        (columns, rows) if columns == rows => format!("mat{rows}"),
        (columns, rows) => format!("mat{columns}x{rows}"),
    };
    uniform.elements.map_or(element.clone(), |length| format!("{element}[{length}]"))
}
