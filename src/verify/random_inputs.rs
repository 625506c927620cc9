//! Generates the uniforms and inputs of a test vector from a seed. Links hold seeds, so a seed must
//! keep giving the same values.

use std::sync::Arc;

use base::machine::sampler::{Image, Texture, Wrap};
use base::machine::{
    Interpolation, NumberModel, Port, Scalar, SystemValue, TRUE, UniformTable, WINDOW_TRANSFORM,
    float_lane,
};
use base::source::Stage;
use driver::exec::invoke::{Inputs, NamedExecutor, Outputs, Resources, Values, key, to_bits};
use view::IntoTree;

use super::hard_inputs::{Domain, HardInputs};
use super::random::Random;

/// Neighbouring pixels are this share of a triangle's edge apart.
const PIXEL_STEP: f64 = 0.25;

/// How the floats of one test vector are drawn. They are multiples of `step`, which keeps them
/// exact in fp16.
struct Distribution {
    steps: std::ops::Range<i32>,
    step: f64,
    /// One float in this many is a small whole number, as uniforms that hold options and counts
    /// are.
    whole_one_in: u32,
}

const DISTRIBUTIONS: [Distribution; 6] = [
    Distribution { steps: 64..1024, step: 1.0 / 1024.0, whole_one_in: u32::MAX },
    Distribution { steps: 256..1024, step: 1.0 / 512.0, whole_one_in: 8 },
    Distribution { steps: -1024..1024, step: 1.0 / 1024.0, whole_one_in: u32::MAX },
    Distribution { steps: 1..1024, step: 1.0 / 1024.0, whole_one_in: 3 },
    Distribution { steps: 32..1024, step: 1.0 / 256.0, whole_one_in: u32::MAX },
    Distribution { steps: -512..1024, step: 1.0 / 256.0, whole_one_in: 6 },
];

/// With no mipmaps, a sample is defined even where the pixels of a quad take different paths.
pub fn remove_mipmaps(resources: &mut Resources) {
    for texture in resources.textures.iter_mut().flatten() {
        Arc::make_mut(texture).mipmap = None;
    }
}

pub struct InputGenerator<'a> {
    hard: Option<HardInputs<'a>>,
    seed: usize,
    random: Random,
    distribution: &'static Distribution,
}

impl<'a> InputGenerator<'a> {
    pub fn new(seed: u32, domain: &'a Domain) -> Self {
        let hard = HardInputs::of_seed(seed, domain);
        let choice = if hard.is_some() { Random(seed.into()).below(u32::MAX) } else { seed };
        let distribution = &DISTRIBUTIONS[choice as usize % DISTRIBUTIONS.len()];
        Self { hard, seed: seed as usize, random: Random(seed.into()), distribution }
    }

    /// Fills the uniforms of `plain` with generated values.
    pub fn resources(&mut self, table: &UniformTable, mut plain: Resources) -> Resources {
        if self.seed % 5 >= 2 {
            remove_mipmaps(&mut plain);
        }
        // A texture that repeats would hide a coordinate that is off by a whole number.
        if self.hard.is_some() && self.random.below(3) == 0 {
            for texture in plain.textures.iter_mut().flatten() {
                Arc::make_mut(texture).wrap = [Wrap::ClampToEdge; 3];
            }
        }
        // The plain viewport changes nothing, and would hide a fault in the code that applies it.
        if self.hard.is_some() && self.seed % 5 < 2 {
            plain.environment.viewport_scale = [2.0, -4.0, 0.5];
            plain.environment.viewport_offset = [1.5, -1.0, 0.25];
        }
        // The first seeds keep the uniforms' initialisers, since the author chose those values.
        let keeps_initialisers = self.seed < DISTRIBUTIONS.len();
        for uniform in &table.uniforms {
            let scalars = &mut plain.environment.buffers[uniform.buffer as usize];
            if uniform.name == WINDOW_TRANSFORM {
                // A driver gives it only two values. A window's is that of a framebuffer object
                // with its halves swapped.
                scalars[uniform.offset as usize..][..uniform.rows.into()]
                    .rotate_left(self.seed % 2 * usize::from(uniform.rows / 2));
            } else if uniform.initial.is_empty() || !keeps_initialisers {
                for index in uniform.indices() {
                    scalars[index as usize] = to_bits(self.value(uniform.scalar), uniform.scalar);
                }
            }
        }
        plain
    }

    /// Replaces the smooth textures by noise, or by blocks of two colours as in pixel art. Only those
    /// have edges, and neighbours that are equal.
    pub fn roughen(&mut self, table: &UniformTable, resources: &mut Resources) {
        let (random, is_noise) = (&mut self.random, self.seed.is_multiple_of(3));
        for (sampler, texture) in table.samplers.iter().zip(&mut resources.textures) {
            let Some(texture) = texture.as_mut().filter(|_| sampler.ty.scalar == Scalar::Float)
            else {
                continue;
            };
            let colours: Vec<[u32; 4]> = (0..if is_noise { 64 } else { 2 })
                .map(|_| [0; 4].map(|_| (random.below(17) as f32 / 16.0).to_bits()))
                .collect();
            let (salt, shift) =
                (u64::from(random.below(u32::MAX)) << 32, random.below(2) * u32::from(!is_noise));
            let texel = |at: [u32; 3]| {
                let [x, y, z] = at.map(|it| u64::from(it >> shift));
                colours[Random(salt | z << 16 | y << 8 | x).below(colours.len() as u32) as usize]
            };
            let levels = vec![Image::from_bits(texture.levels[0].size, texel)];
            *texture = Arc::new(Texture { levels, mipmap: None, ..Texture::clone(texture) });
        }
    }

    fn value(&mut self, scalar: Scalar) -> f64 {
        let ordinary = self.ordinary_value(scalar);
        self.hard.map_or(ordinary, |hard| hard.value(&mut self.random, scalar, ordinary))
    }

    fn ordinary_value(&mut self, scalar: Scalar) -> f64 {
        let Distribution { steps, step, whole_one_in } = self.distribution;
        match scalar {
            Scalar::Bool => self.random.below(2).into(),
            Scalar::Int if steps.start < 0 => f64::from(self.random.below(12)) - 4.0,
            Scalar::Int | Scalar::Uint => self.random.below(4).into(),
            Scalar::Float if self.random.below(*whole_one_in) == 0 => self.random.below(3).into(),
            Scalar::Float => {
                f64::from(steps.start + self.random.below(steps.len() as u32) as i32) * step
            }
        }
    }

    /// `earlier` is the stage before `source`, with its outputs. Returns `None` if that stage
    /// emitted no vertex.
    pub fn inputs(
        &mut self,
        source: &NamedExecutor,
        earlier: Option<&(&NamedExecutor, Outputs)>,
        model: NumberModel,
    ) -> Option<Inputs> {
        let stage = source.interface().stage;
        let (threads, mut sets) = source.group_shape();
        let mut vertices: Vec<Values> = match earlier {
            Some((producer, outputs)) => {
                if producer.interface().stage == Stage::TessControl {
                    sets = outputs.len();
                }
                let vertices = outputs.iter().flatten().cycle().take(sets);
                vertices.map(|outputs| source.receive(producer, outputs)).collect()
            }
            None => vec![Values::new(); sets],
        };
        for port in source
            .inputs
            .iter()
            .filter(|port| earlier.is_none() || port.name.starts_with("gl_Prim"))
        {
            for vertex in &mut vertices {
                vertex.entry(key(port)).or_insert(Some(self.value(port.scalar)));
            }
        }
        if vertices.is_empty() {
            return None;
        }
        if stage == Stage::Fragment {
            vertices = (0..threads)
                .map(|pixel| interpolate(&source.inputs, &vertices, pixel, model))
                .collect();
        }
        let mut inputs = Inputs::new(stage, threads, vertices);
        self.vary_system_values(&mut inputs);
        Some(inputs)
    }

    fn vary_system_values(&mut self, inputs: &mut Inputs) {
        // Hard inputs lie anywhere in a frame of 4096 by 2048 pixels, and late in a draw.
        let is_hard = self.hard.is_some();
        let bounds = if is_hard { [2048, 1024, 2, 1024, 1024] } else { [16, 16, 2, 4, 4] };
        let [left, bottom, facing, instance, primitive] =
            bounds.map(|bound| self.random.below(bound));
        let (width, first_vertex) = if is_hard { (4096.0, left * bottom / 64) } else { (32.0, 0) };
        let inverse_w = if is_hard { 2.0 / (1 << (left % 8)) as f32 } else { 0.5 };
        for (thread, index) in inputs.system_values.iter_mut().zip(0..) {
            let (x, y) =
                ((2 * left + index % 2) as f32 + 0.5, (2 * bottom + index / 2) as f32 + 0.5);
            let [u, v] = [0; 2].map(|_| self.random.below(33) as f32 / 64.0);
            thread[SystemValue::FragCoord as usize] =
                [x, y, 0.25 + x / (2.0 * width), inverse_w].map(float_lane);
            thread[SystemValue::PointCoord as usize] =
                [x / width, y / width, 0.0, 1.0].map(float_lane);
            thread[SystemValue::TessCoord as usize] = [u, v, 1.0 - u - v, 0.0].map(float_lane);
            thread[SystemValue::LastColor as usize] = [v, 1.0 - u, u + v, 1.0 - v].map(float_lane);
            thread[SystemValue::FrontFacing as usize][0] = Some(TRUE * facing);
            thread[SystemValue::VertexId as usize][0] = Some(first_vertex + index);
            thread[SystemValue::InstanceId as usize][0] = Some(instance);
            thread[SystemValue::PrimitiveId as usize][0] = Some(primitive);
        }
    }
}

/// Interpolates the inputs of one pixel of a quad that lies at the first of the `vertices`.
pub fn interpolate(
    ports: &[Port],
    vertices: &[Values],
    pixel: usize,
    model: NumberModel,
) -> Values {
    let value = |port: &Port| {
        let name = key(port);
        let corners = [0, 1, 2].map(|vertex| *vertices.get(vertex)?.get(&name)?);
        let at = |vertex: usize| corners[vertex];
        if port.scalar != Scalar::Float {
            return at(0);
        }
        let mut value = at(0)?;
        if port.interpolation != Interpolation::Flat {
            let (right, up) = ((pixel % 2) as f64, (pixel / 2) as f64);
            value += PIXEL_STEP * (right * (at(1)? - value) + up * (at(2)? - value));
        }
        // Linking may have put a constant varying into the shader, where it is not rounded first.
        let is_constant = at(0) == at(1) && at(0) == at(2);
        let rounded = f64::from(model.round(value as f32));
        rounded.is_finite().then_some(if is_constant { value } else { rounded })
    };
    ports.iter().map(|port| (key(port), value(port))).into_map()
}
