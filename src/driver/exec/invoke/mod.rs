//! Runs one stage by itself, with inputs and outputs by name. Names stay the same from the first
//! pass to the machine code, while locations and types do not.

mod assignments;
mod in_turn;
mod textures;
mod validate;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use assignments::{Assignment, Assignments, SYSTEM_VALUES};
use base::machine::{
    Environment, Executor, Fault, Group, Interface, NumberModel, Port, SamplerUniform, Scalar,
    Slots, State, SystemValue, TRUE, Thread, Trace, UniformTable, Vec4, float_lane, varying,
};
use base::source::Stage;
use base::trace::PassRecord;
pub use in_turn::{StageRun, run_in_turn};
use view::IntoTree;

use super::draw::undo_viewport;
pub use super::group::Resources;
use super::group::{QUAD, StageRunner};
use super::uniforms::{Projection, set_built_ins};
use crate::Compilation;

/// Identifies a scalar input or output by its vector's name and its lane.
pub type ScalarKey = (Arc<str>, u8);
/// Scalars as `f64`, whatever their type. `None` is poison.
pub type Values = BTreeMap<ScalarKey, Option<f64>>;

pub fn key(port: &Port) -> ScalarKey {
    (port.name.clone(), port.lane)
}

/// A patch has this many vertices if no control shader says otherwise.
const PATCH_VERTICES: usize = 4;

/// An executor whose inputs and outputs are addressed by name rather than by location.
pub struct NamedExecutor<'a> {
    executor: Box<dyn Executor + 'a>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// The inputs of one group of threads.
#[derive(Clone)]
pub struct Inputs {
    /// One set for each thread, or for each vertex in the stages that read a whole primitive.
    pub values: Vec<Values>,
    /// One set for each thread.
    pub system_values: Vec<[Vec4; SystemValue::COUNT]>,
}

impl Inputs {
    /// Adds the system values of a draw's first pixels, vertices or control points.
    pub fn new(stage: Stage, threads: usize, values: Vec<Values>) -> Self {
        let system_values =
            (0..threads).map(|thread| plain_system_values(thread, values.len(), stage));
        Self { system_values: system_values.collect(), values }
    }
}

/// The outputs of each thread, or of each emitted vertex. `None` is a discard, or the end of a strip.
pub type Outputs = Vec<Option<Values>>;

impl<'a> NamedExecutor<'a> {
    pub fn new(executor: Box<dyn Executor + 'a>) -> Self {
        let Interface { inputs, outputs, .. } = executor.interface().clone();
        Self { executor, inputs, outputs }
    }

    /// Runs the program as `records[index]` holds it. The records must be those of one stage.
    pub fn after_pass(records: &[&'a PassRecord], index: usize, model: NumberModel) -> Self {
        let mut named = Self::new(records[index].snapshot.executor(model));
        let is_named = |named: &Self| !named.inputs.is_empty() || !named.outputs.is_empty();
        // Ports get their names in I/O lowering, which leaves them at the variables' locations. So
        // a record from before that pass borrows the ports of the next record that has any.
        let mut later =
            records[index + 1..].iter().map(|it| Self::new(it.snapshot.executor(model)));
        if !is_named(&named)
            && let Some(lowered) = later.find(is_named)
        {
            named = Self { executor: named.executor, ..lowered };
        }
        named
    }

    /// Runs a stage as it was before any pass. The compilation must have kept its records.
    pub fn source(compilation: &'a Compilation, stage: Stage) -> Option<Self> {
        let records: Vec<_> = compilation.records_of(stage).collect();
        (!records.is_empty()).then(|| Self::after_pass(&records, 0, NumberModel::F32))
    }

    pub fn interface(&self) -> &Interface {
        self.executor.interface()
    }

    /// The number of threads that run together, and of sets of input values that they read.
    pub fn group_shape(&self) -> (usize, usize) {
        let interface = self.interface();
        match interface.stage {
            Stage::Vertex | Stage::Fragment => (QUAD, QUAD),
            Stage::TessControl => (interface.tessellation.vertices as usize, PATCH_VERTICES),
            Stage::TessEval => (QUAD, PATCH_VERTICES.max(interface.tessellation.vertices as usize)),
            Stage::Geometry => (1, interface.geometry.map_or(1, |it| it.input.vertices() as usize)),
        }
    }

    /// Makes inputs that are the same for all threads. An attribute or varying that `known` lacks
    /// is (0, 0, 0, 1).
    pub fn plain_inputs(&self, known: &Values) -> Inputs {
        let value = |port: &Port| {
            let given = known.get(&key(port)).copied().flatten();
            (key(port), given.or(Some(f64::from(port.lane == 3))))
        };
        let (threads, sets) = self.group_shape();
        let values = vec![self.inputs.iter().map(value).collect(); sets];
        Inputs::new(self.interface().stage, threads, values)
    }

    /// The `outputs` of `producer`, under the names by which this stage reads them.
    pub fn receive(&self, producer: &NamedExecutor, outputs: &Values) -> Values {
        let value = |port| Some((key(port), *outputs.get(&key(producer.output_feeding(port)?))?));
        self.inputs.iter().filter_map(value).into_map()
    }

    /// The output that the next stage's `input` reads.
    pub fn output_feeding(&self, input: &Port) -> Option<&Port> {
        let place = |port: &Port| (port.location, port.component);
        self.outputs.iter().find(|output| place(output) == place(input))
    }

    pub fn run(&self, inputs: &Inputs, resources: &Resources) -> Result<Outputs, Fault> {
        self.run_group(&mut self.group(inputs), resources)
    }

    /// Runs like [`Self::run`], and adds to `trace` what the run does, even if it ends in a fault.
    pub fn run_traced(
        &self,
        inputs: &Inputs,
        resources: &Resources,
        trace: &mut Trace,
    ) -> Result<Outputs, Fault> {
        let mut group =
            Group { trace: Some(Box::new(std::mem::take(trace))), ..self.group(inputs) };
        let outputs = self.run_group(&mut group, resources);
        *trace = *group.trace.expect("a run leaves the group its trace");
        outputs
    }

    fn group(&self, inputs: &Inputs) -> Group {
        let stage = self.interface().stage;
        let slots = inputs.values.iter().map(|values| self.place(values));
        let thread = |&system_values| Thread { system_values, ..Thread::default() };
        let threads = inputs.system_values.iter().map(thread).collect();
        let mut group = Group { threads, ..Group::default() };
        if matches!(stage, Stage::Vertex | Stage::Fragment) {
            group.threads.iter_mut().zip(slots).for_each(|(thread, slots)| thread.inputs = slots);
            group.threads.iter_mut().for_each(|thread| self.multiply_by_w(thread));
        } else {
            group.vertices = slots.collect();
        }
        if stage == Stage::TessEval {
            group.patch = group.vertices[0].clone();
        }
        group
    }

    fn run_group(&self, group: &mut Group, resources: &Resources) -> Result<Outputs, Fault> {
        let resources = &*resources.for_table(&self.interface().uniforms);
        let outcome = StageRunner::new(&*self.executor, resources).run(group)?;
        let read = |slots: &Slots| self.read(slots, &group.patch, &resources.environment);
        if self.interface().stage == Stage::Geometry {
            let strips = outcome.strips.iter().filter(|strip| !strip.is_empty());
            return Ok(strips
                .flat_map(|strip| strip.iter().map(read).map(Some).chain([None]))
                .collect());
        }
        let result =
            |thread: &Thread| (thread.state != State::Discarded).then(|| read(&thread.outputs));
        Ok(group.threads.iter().map(result).collect())
    }

    fn place(&self, values: &Values) -> Slots {
        let mut slots = Slots::default();
        for port in &self.inputs {
            let value = values.get(&key(port)).copied().flatten();
            slots[port.location][usize::from(port.component)] =
                value.map(|value| to_bits(value, port.scalar));
        }
        slots
    }

    /// Turns a pixel's `noperspective` inputs into what the rasteriser gives a shader that undoes
    /// the perspective itself.
    fn multiply_by_w(&self, thread: &mut Thread) {
        let interface = self.interface();
        if interface.stage != Stage::Fragment {
            return;
        }
        let inverse_w =
            thread.system_values[SystemValue::FragCoord as usize][3].map(f32::from_bits);
        for &location in &interface.times_w {
            thread.inputs[location] =
                thread.inputs[location].map(|lane| float_lane(f32::from_bits(lane?) / inverse_w?));
        }
    }

    fn read(&self, slots: &Slots, patch: &Slots, environment: &Environment) -> Values {
        let mut position = None;
        if self.interface().window_space_position
            && let [Some(x), Some(y), Some(z), Some(w)] = slots[varying::POSITION]
        {
            let window = [x, y, z, w].map(|bits| from_bits(bits, Scalar::Float));
            position = Some(undo_viewport(window, environment));
        }
        let is_fragment = self.interface().stage == Stage::Fragment;
        let stored_w = || slots[varying::POSITION][3].map(|bits| from_bits(bits, Scalar::Float));
        let clip_w = position.map(|position| position[3]).or_else(stored_w);
        let value = |port: &Port| {
            let component = usize::from(port.component);
            let is_control = self.interface().stage == Stage::TessControl;
            let slots = if is_control && is_per_patch(port) { patch } else { slots };
            match position {
                Some(position) if port.location == varying::POSITION => Some(position[component]),
                _ if self.interface().times_w.contains(&port.location) && !is_fragment => {
                    Some(from_bits(slots[port.location][component]?, port.scalar) / clip_w?)
                }
                _ => slots[port.location][component].map(|bits| from_bits(bits, port.scalar)),
            }
        };
        // OpenGL clamps vertex colours on their way to the rasteriser. They are clamped here too,
        // so that results agree before and after the pass that makes this explicit.
        let clamped = |port: &Port| {
            let is_colour = port.name.starts_with("gl_Front") || port.name.starts_with("gl_Back");
            value(port).map(|value| if is_colour { value.clamp(0.0, 1.0) } else { value })
        };
        self.outputs.iter().map(|port| (key(port), clamped(port))).into_map()
    }
}

fn is_per_patch(port: &Port) -> bool {
    port.location >= varying::PATCH
        || matches!(port.location, varying::TESS_LEVEL_OUTER | varying::TESS_LEVEL_INNER)
}

fn plain_system_values(thread: usize, vertices: usize, stage: Stage) -> [Vec4; SystemValue::COUNT] {
    let mut values = [[Some(0); 4]; SystemValue::COUNT];
    let (x, y) = ((thread % 2) as f32, (thread / 2) as f32);
    values[SystemValue::FragCoord as usize] = [x + 0.5, y + 0.5, 0.5, 1.0].map(float_lane);
    values[SystemValue::FrontFacing as usize][0] = Some(TRUE);
    values[SystemValue::PatchVerticesIn as usize][0] = Some(vertices as u32);
    if stage == Stage::TessControl {
        values[SystemValue::InvocationId as usize][0] = Some(thread as u32);
    }
    values
}

/// Makes default resources: uniforms at their initialisers, identity matrices, and a built-in
/// texture for every sampler.
pub fn plain_resources(table: &UniformTable) -> Resources {
    let mut environment = Environment::new(table);
    set_built_ins(&mut environment, table, [250; 2], Projection::IDENTITY);
    // A viewport that changes nothing loses no precision when it is undone.
    environment.viewport_scale = [1.0; 3];
    environment.viewport_offset = [0.0; 3];
    let texture = |(sampler, number): (&SamplerUniform, u32)| {
        Some(Arc::new(textures::built_in(sampler.ty, number)))
    };
    Resources { environment, textures: table.samplers.iter().zip(0..).map(texture).collect() }
}

pub fn to_bits(value: f64, scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Float => (value as f32).to_bits(),
        Scalar::Int | Scalar::Uint => value as i64 as u32,
        Scalar::Bool if value == 0.0 => 0,
        Scalar::Bool => TRUE,
    }
}

pub fn from_bits(bits: u32, scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Int => f64::from(bits as i32),
        Scalar::Uint => f64::from(bits),
        Scalar::Float | Scalar::Bool => scalar.to_float(bits).into(),
    }
}

/// Formats a number in the fewest digits that read back as the same `f32`.
pub fn format_value(value: Option<f64>) -> String {
    match value {
        None => "poison".to_owned(),
        Some(value) if value.fract() == 0.0 && value.abs() < 1e10 => format!("{value}"),
        Some(value) => format!("{:?}", value as f32),
    }
}

/// Formats each vector as a line such as `colour = 1 0 0 1`. A missing lane is `-`.
pub fn format_values(values: &Values) -> Vec<String> {
    let scalars: Vec<_> = values.iter().collect();
    let line = |vector: &[(&ScalarKey, _)]| {
        let ((name, last_lane), _) = vector[vector.len() - 1];
        let lane =
            |lane| values.get(&(name.clone(), lane)).map_or("-".to_owned(), |&it| format_value(it));
        format!("{name} = {}", (0..=*last_lane).map(lane).collect::<Vec<_>>().join(" "))
    };
    scalars.chunk_by(|a, b| a.0.0 == b.0.0).map(line).collect()
}
