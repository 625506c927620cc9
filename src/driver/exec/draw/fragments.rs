//! Interpolates varyings and runs the fragment shader, once for each distinct set of inputs.

use base::machine::{
    Environment, Group, Interface, Interpolation, Lane, Port, Scalar, Slots, State, SystemValue,
    TRUE, Thread, WindowY, float_lane, fragment_result, varying,
};
use base::source::Stage;
use rustc_hash::FxHashMap;

use super::DrawError;
use super::frame::{Pixel, quantise};
use super::raster::{Sample, Shape};
use crate::exec::group::{QUAD, StageRunner};

/// What the fragment stage needs of one primitive.
pub struct Varyings {
    /// For each input port, its value at each vertex. Points and lines repeat their last.
    values: Vec<[Lane; 3]>,
    clip_w: [f64; 3],
}

impl Varyings {
    /// `vertices` holds the outputs and the clip w of each vertex; `fixed` overrides a port.
    pub fn new(
        ports: &[Port],
        vertices: [(&Slots, f64); 3],
        sends_clip_distances_twice: bool,
        fixed: impl Fn(&Port) -> Option<Lane>,
    ) -> Self {
        let values = ports.iter().map(|port| {
            let location = match varying::interpolated_copy(port.location) {
                Some(copy) if sends_clip_distances_twice => copy,
                _ => port.location,
            };
            let values = vertices.map(|(slots, _)| slots[location][usize::from(port.component)]);
            let is_flat = port.interpolation == Interpolation::Flat || port.scalar != Scalar::Float;
            fixed(port).or(is_flat.then_some(values[2])).map_or(values, |value| [value; 3])
        });
        Self { values: values.collect(), clip_w: vertices.map(|(_, w)| w) }
    }

    fn interpolate(&self, index: usize, port: &Port, sample: &Sample) -> Lane {
        let [a, b, c] = self.values[index];
        if a == b && b == c {
            return a;
        }
        let mut weights = sample.weights;
        if port.interpolation.at_centre() == Interpolation::NoPerspective {
            weights = [0, 1, 2].map(|i| weights[i] * self.clip_w[i] * sample.inverse_w);
        }
        let terms = [a?, b?, c?].into_iter().zip(weights);
        float_lane(
            terms.map(|(bits, weight)| f64::from(f32::from_bits(bits)) * weight).sum::<f64>()
                as f32,
        )
    }
}

/// A colour, or nothing for a discarded fragment.
pub type Fragment = Option<Pixel>;

/// The fragment stage of one draw.
pub struct Shader<'a> {
    runner: StageRunner<'a>,
    group: Group,
    reads_position: bool,
    /// Pixels are shaded singly until one needs a derivative, and in quads from then on.
    shades_quads: bool,
    /// The results so far, keyed by the inputs of all of the group's threads.
    cache: FxHashMap<Vec<Lane>, [Fragment; QUAD]>,
    inputs: Vec<Lane>,
    /// What the frame holds in the quad that is shaded next, for a shader that reads it.
    pub frame: Option<[Pixel; QUAD]>,
}

impl<'a> Shader<'a> {
    pub fn new(runner: StageRunner<'a>) -> Self {
        let is_position =
            |value: &_| matches!(value, SystemValue::FragCoord | SystemValue::PointCoord);
        Self {
            reads_position: runner.interface.system_values.iter().any(is_position),
            runner,
            group: Group { threads: vec![Thread::default()], ..Group::default() },
            shades_quads: false,
            cache: FxHashMap::default(),
            inputs: Vec::new(),
            frame: None,
        }
    }

    /// Whether all pixels of the primitive get the same result.
    pub fn is_uniform_over(&self, varyings: &Varyings) -> bool {
        !self.reads_position && varyings.values.iter().all(|[a, b, c]| a == b && b == c)
    }

    pub fn shade(
        &mut self,
        shape: &Shape,
        varyings: &Varyings,
        [column, row]: [u32; 2],
    ) -> Result<Fragment, DrawError> {
        let mask = u32::from(self.shades_quads);
        let wanted = (2 * (row & mask) + (column & mask)) as usize;
        self.inputs.clear();
        for (thread, index) in self.group.threads.iter_mut().zip(0..) {
            let pixel = [(column & !mask) + index % 2, (row & !mask) + index / 2];
            load(
                thread,
                self.runner.interface,
                self.runner.environment,
                shape,
                varyings,
                pixel,
                &mut self.inputs,
            );
            if let Some(frame) = self.frame {
                let colour = last_colour(frame[(2 * (pixel[1] % 2) + pixel[0] % 2) as usize]);
                thread.system_values[SystemValue::LastColor as usize] = colour;
                self.inputs.extend(colour);
            }
        }
        if let Some(fragments) = self.cache.get(&self.inputs) {
            return Ok(fragments[wanted]);
        }
        let outcome = self.runner.run(&mut self.group);
        if !self.shades_quads && outcome.as_ref().map_or(true, |outcome| outcome.needs_neighbours) {
            // A fault may come from the poison that stood in for a derivative.
            self.shades_quads = true;
            self.group.threads.resize(QUAD, Thread::default());
            return self.shade(shape, varyings, [column, row]);
        }
        outcome.map_err(|fault| DrawError::Fault(Stage::Fragment, fault))?;
        let result = |index| fragment(self.group.threads.get(index)?, self.runner.interface);
        let fragments = std::array::from_fn(result);
        if self.shades_quads || !self.reads_position {
            self.cache.insert(self.inputs.clone(), fragments);
        }
        Ok(fragments[wanted])
    }
}

pub fn last_colour(pixel: Pixel) -> [Lane; 4] {
    pixel.map(|channel| float_lane(f32::from(channel?) / 255.0))
}

/// Gives `thread` the inputs of one pixel, and appends them to `key`.
pub fn load(
    thread: &mut Thread,
    interface: &Interface,
    environment: &Environment,
    shape: &Shape,
    varyings: &Varyings,
    [column, row]: [u32; 2],
    key: &mut Vec<Lane>,
) {
    let sample = shape.sample(column, row);
    for (index, port) in interface.inputs.iter().enumerate() {
        let value = varyings.interpolate(index, port, &sample);
        thread.inputs[port.location][usize::from(port.component)] = value;
        key.push(value);
    }
    let mut y = f64::from(row) + 0.5;
    if interface.window_y == WindowY::ReversedAndTransformed {
        y = 2.0 * f64::from(environment.viewport_scale[1]) - y;
    }
    let floats = |values: [f64; 4]| values.map(|value| float_lane(value as f32));
    for &name in &interface.system_values {
        let value = match name {
            SystemValue::FragCoord => {
                floats([f64::from(column) + 0.5, y, sample.depth, sample.inverse_w])
            }
            SystemValue::PointCoord => {
                floats([sample.point_coord[0], sample.point_coord[1], 0.0, 1.0])
            }
            SystemValue::FrontFacing => [Some(if shape.is_front_facing() { TRUE } else { 0 }); 4],
            _ => continue,
        };
        thread.system_values[name as usize] = value;
        key.extend(value);
    }
}

fn fragment(thread: &Thread, interface: &Interface) -> Fragment {
    let writes_all = interface.outputs.iter().any(|port| port.location == fragment_result::COLOR);
    let location = if writes_all { fragment_result::COLOR } else { fragment_result::DATA };
    let colour =
        thread.outputs[location].map(|lane| lane.map(|bits| quantise(f32::from_bits(bits))));
    (thread.state != State::Discarded).then_some(colour)
}
