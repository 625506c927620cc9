//! Gives another compiler's program the inputs of our own reading of its GLSL.
//!
//! Uniforms and samplers are paired by name. The linker chooses where attributes and varyings lie,
//! and a log need not name them, so each side's vertex shader feeds its own fragment shader.

use base::machine::{
    Direction, Fault, Interpolation, Location, NumberModel, Port, Scalar, Uniform, UniformTable,
    WINDOW_TRANSFORM, WindowY, attribute, varying,
};
use base::source::Stage;
use driver::exec::invoke::{
    Inputs, NamedExecutor, Outputs, Resources, Values, from_bits, key, plain_resources, to_bits,
};
use view::IntoTree;

use crate::random_inputs::interpolate;

/// Mesa's names for OpenGL's state, with the uniforms that fill their lanes in turn.
const STATE: [(&str, &[&str]); 3] = [
    ("state.fog.color", &["gl_Fog.color"]),
    ("state.fog.params", &["gl_Fog.density", "gl_Fog.start", "gl_Fog.end", "gl_Fog.scale"]),
    ("state.depth.range", &["gl_DepthRange.near", "gl_DepthRange.far", "gl_DepthRange.diff"]),
];
/// Mesa prints the floats of a constant array with six decimals.
const PRINTED_ERROR: f32 = 6e-7;

/// Fills the uniforms and textures of `theirs` from ours. `constants` are those of the source. The
/// error names a uniform that has no counterpart. `window_y` is their driver's.
pub fn resources(
    theirs: &UniformTable,
    (ours, given): (&UniformTable, &Resources),
    constants: &[f64],
    window_y: WindowY,
) -> Result<Resources, String> {
    let mut resources = plain_resources(theirs);
    let values = |it: &Uniform| {
        Vec::from_iter(
            it.indices().map(|index| given.environment.scalar(it.buffer, index).unwrap_or(0)),
        )
    };
    let named = |name: &str| ours.uniforms.iter().find(|it| it.name == name);
    for uniform in &theirs.uniforms {
        let is_part = |it: &&Uniform| {
            it.buffer == 0
                && it
                    .name
                    .strip_prefix(&uniform.name)
                    .is_some_and(|rest| rest.starts_with(['.', '[']))
        };
        let scalars: Vec<(u32, u32)> = if uniform.name == WINDOW_TRANSFORM {
            let plain = |it| resources.environment.scalar(uniform.buffer, it).unwrap_or(0);
            let mut bits = named(WINDOW_TRANSFORM)
                .map_or_else(|| uniform.indices().map(plain).collect(), values);
            // Both sides get GL's y, so a shader that would reverse it gets the halves swapped.
            if window_y == WindowY::ReversedAndTransformed {
                bits.rotate_left(2);
            }
            uniform.indices().zip(bits).collect()
        } else if let Some(own) = named(&uniform.name) {
            uniform.indices().zip(values(own)).collect()
        } else if let Some(start) = ours.uniforms.iter().filter(is_part).map(|it| it.offset).min() {
            // A struct, whose members lie as ours do.
            let parts = ours.uniforms.iter().filter(is_part);
            parts
                .flat_map(|it| {
                    it.indices().map(|index| uniform.offset + index - start).zip(values(it))
                })
                .collect()
        } else if let Some((_, names)) = STATE.iter().find(|it| it.0 == uniform.name) {
            uniform
                .indices()
                .zip(names.iter().flat_map(|name| named(name).map_or(vec![0], values)))
                .collect()
        } else if uniform.buffer > 0 && ours.buffer_slots.len() == 2 {
            uniform
                .indices()
                .filter_map(|index| Some((index, given.environment.scalar(1, index)?)))
                .collect()
        } else if !uniform.initial.is_empty() {
            let exact = |&bits: &u32| {
                let near = constants
                    .iter()
                    .map(|&it| it as f32)
                    .find(|it| (it - f32::from_bits(bits)).abs() <= PRINTED_ERROR);
                near.filter(|_| uniform.scalar == Scalar::Float).map_or(bits, f32::to_bits)
            };
            uniform.indices().zip(uniform.initial.iter().map(exact)).collect()
        } else if uniform.name.starts_with("buffer0_") {
            // The slots of a uniform that the stage does not read.
            Vec::new()
        } else {
            return Err(uniform.name.clone());
        };
        scalars.into_iter().for_each(|(index, bits)| {
            resources.environment.set_scalar(uniform.buffer, index, bits)
        });
    }
    for (sampler, texture) in theirs.samplers.iter().zip(&mut resources.textures) {
        let name = sampler.name.trim_start_matches("lower@");
        match ours.samplers.iter().position(|it| it.name == name) {
            Some(own) => texture.clone_from(&given.textures[own]),
            None if name.strip_prefix("sampler").is_some_and(|it| it.parse::<u32>().is_ok()) => {}
            None => return Err(name.to_owned()),
        }
    }
    resources.environment.step_limit = given.environment.step_limit;
    Ok(resources)
}

/// How the first stage's generic inputs are paired.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// In the order of their locations.
    Same,
    Reversed,
    /// All have the same value, so that their order does not matter.
    Any,
}

fn is_generic(stage: Stage, location: Location) -> bool {
    location >= if stage == Stage::Vertex { attribute::GENERIC } else { varying::GENERIC }
}

/// Translates the `inputs` of our first stage, of which only the locations in `used` count. Under
/// [`Order::Any`] it changes ours too.
pub fn first_inputs(
    order: Order,
    (ours, used): (&NamedExecutor, &[Location]),
    theirs: &NamedExecutor,
    inputs: &mut Inputs,
) -> Option<Inputs> {
    let stage = ours.interface().stage;
    let generic = |locations: &[Location]| {
        Vec::from_iter(locations.iter().copied().filter(|&it| is_generic(stage, it)))
    };
    let (mut own, others) =
        (generic(used), generic(&theirs.interface().locations(Direction::Input)));
    if order == Order::Reversed {
        own.reverse();
    }
    let places = others.iter().zip(&own).into_map();
    let has_integers = ours.inputs.iter().any(|port| port.scalar != Scalar::Float);
    let translate = |values: &mut Values| {
        // A fragment shader's inputs may be packed, so their lanes are alike too.
        let lane_of = |port: &Port| if stage == Stage::Vertex { port.component } else { 0 };
        let mut shared = [Some(1.0); 4];
        for port in ours.inputs.iter().filter(|it| is_generic(stage, it.location)) {
            shared[usize::from(lane_of(port))] =
                values[&key(port)].map(|it| if has_integers { it.abs().floor() } else { it });
        }
        let is_shared = |port: &Port| order == Order::Any && is_generic(stage, port.location);
        values.extend(
            ours.inputs
                .iter()
                .filter(|it| is_shared(it))
                .map(|port| (key(port), shared[usize::from(lane_of(port))])),
        );
        let value = |port: &Port| {
            let location = places.get(&port.location).map_or(port.location, |it| **it);
            let mut at_location = ours.inputs.iter().filter(|it| it.location == location);
            match at_location.clone().find(|it| it.component == port.component) {
                _ if is_shared(port) => shared[usize::from(lane_of(port))],
                Some(own) => values[&key(own)],
                None => at_location.next().map(|_| f64::from(port.component == 3)),
            }
        };
        theirs.inputs.iter().map(|port| (key(port), value(port))).into_map()
    };
    (order == Order::Any || own.len() == others.len()).then(|| Inputs {
        values: inputs.values.iter_mut().map(translate).collect(),
        system_values: inputs.system_values.clone(),
    })
}

/// Runs one stage, or a vertex shader and then a fragment shader on the quad of `pixels`.
pub fn run(
    stages: &[(&NamedExecutor, &Resources)],
    first: &Inputs,
    pixels: &Inputs,
) -> Result<Outputs, Fault> {
    let ((producer, resources), rest) = stages.split_first().expect("a program has a stage");
    let outputs = producer.run(first, resources)?;
    let Some((consumer, resources)) = rest.first() else { return Ok(outputs) };
    let receive = |vertex: &Values| {
        // The two stages need not agree on the type of the bits.
        let value = |port: &Port| {
            let output = producer.output_feeding(port)?;
            let value = from_bits(to_bits(vertex[&key(output)]?, output.scalar), port.scalar);
            let is_colour = matches!(port.location, varying::COLOR | varying::SECONDARY_COLOR);
            Some(if is_colour { value.clamp(0.0, 1.0) } else { value })
        };
        consumer.inputs.iter().map(|port| (key(port), value(port))).into_map()
    };
    let vertices: Vec<Values> = outputs.iter().flatten().map(receive).collect();
    let pixel = |index| {
        let mut values = interpolate(&consumer.inputs, &vertices, index, NumberModel::F32);
        let flat = consumer.inputs.iter().filter(|port| port.interpolation == Interpolation::Flat);
        values.extend(flat.map(|port| (key(port), vertices[0][&key(port)])));
        values
    };
    consumer.run(
        &Inputs { values: (0..pixels.values.len()).map(pixel).collect(), ..pixels.clone() },
        resources,
    )
}

/// Gives their outputs the names of ours at the same places.
pub fn renamed(outputs: Outputs, theirs: &NamedExecutor, ours: &NamedExecutor) -> Outputs {
    let rename = |values: Values| {
        let value = |port: &Port| {
            let other = theirs.output_feeding(port)?;
            Some(from_bits(to_bits(values[&key(other)]?, other.scalar), port.scalar))
        };
        ours.outputs.iter().map(|port| (key(port), value(port))).into_map()
    };
    outputs.into_iter().map(|values| values.map(rename)).collect()
}
