//! Gives values to uniforms by name, and to OpenGL's built-in state.

use base::machine::{Environment, Scalar, TRUE, Uniform, UniformTable, WINDOW_TRANSFORM};

/// The uniform that `name` means, and the element that a final `[i]` picks.
pub fn find<'a>(table: &'a UniformTable, name: &str) -> Option<(&'a Uniform, u32)> {
    let named = |name| table.uniforms.iter().find(|uniform| uniform.name == name);
    named(name).map(|uniform| (uniform, 0)).or_else(|| {
        let (array, index) = name.strip_suffix(']')?.rsplit_once('[')?;
        let (uniform, element) = (named(array)?, index.parse().ok()?);
        (element < uniform.elements?).then_some((uniform, element))
    })
}

/// Stores `values`, column by column, from the start of `element` onwards.
pub fn store(
    environment: &mut Environment,
    uniform: &Uniform,
    element: u32,
    values: impl IntoIterator<Item = u32>,
) {
    let skipped = element as usize * usize::from(uniform.rows * uniform.columns);
    for (index, bits) in uniform.indices().skip(skipped).zip(values) {
        let bits = if uniform.scalar == Scalar::Bool && bits != 0 { TRUE } else { bits };
        environment.buffers[uniform.buffer as usize][index as usize] = bits;
    }
}

/// A projection that only scales and shifts each axis.
#[derive(Clone, Copy)]
pub struct Projection {
    scale: [f32; 3],
    shift: [f32; 3],
}

impl Projection {
    pub const IDENTITY: Self = Self { scale: [1.0; 3], shift: [0.0; 3] };

    pub fn ortho([left, right, bottom, top]: [f32; 4]) -> Self {
        let (width, height) = (right - left, top - bottom);
        let shift = [-(right + left) / width, -(top + bottom) / height, 0.0];
        Self { scale: [2.0 / width, 2.0 / height, -1.0], shift }
    }

    fn inverse(self) -> Self {
        let shift = std::array::from_fn(|axis| -self.shift[axis] / self.scale[axis]);
        Self { scale: self.scale.map(f32::recip), shift }
    }

    fn entry(self, column: usize, row: usize) -> f32 {
        match (column, row) {
            (3, 3) => 1.0,
            (3, _) => self.shift[row],
            _ if column == row => self.scale[row],
            _ => 0.0,
        }
    }
}

/// Sets the viewport and the `gl_` uniforms. Every matrix but the projection is the identity.
pub fn set_built_ins(
    environment: &mut Environment,
    table: &UniformTable,
    frame_size: [u32; 2],
    projection: Projection,
) {
    let [width, height] = frame_size.map(|pixels| pixels as f32);
    environment.viewport_scale = [width / 2.0, height / 2.0, 0.5];
    environment.viewport_offset = environment.viewport_scale;
    for uniform in table.uniforms.iter().filter(|uniform| uniform.name.starts_with("gl_")) {
        let values = match uniform.name.as_str() {
            WINDOW_TRANSFORM => vec![1.0, 0.0, -1.0, height],
            "gl_DepthRange.far" | "gl_DepthRange.diff" | "gl_NormalScale" => vec![1.0],
            _ if uniform.columns > 1 => built_in_matrix(uniform, projection),
            _ => continue,
        };
        store(environment, uniform, 0, values.iter().cycle().map(|value| value.to_bits()));
    }
}

fn built_in_matrix(uniform: &Uniform, projection: Projection) -> Vec<f32> {
    let is = |part| uniform.name.contains(part);
    let matrix = if is("Projection") { projection } else { Projection::IDENTITY };
    let matrix = if is("Inverse") { matrix.inverse() } else { matrix };
    let size = usize::from(uniform.rows);
    let entry = |index: usize| match (index / size, index % size) {
        (column, row) if is("Transpose") => matrix.entry(row, column),
        (column, row) => matrix.entry(column, row),
    };
    (0..size * size).map(entry).collect()
}
