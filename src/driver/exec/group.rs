//! Runs a group of threads to its end, answering samples, derivatives, barriers and emitted vertices.

use std::borrow::Cow;
use std::sync::Arc;

use base::machine::sampler::{self, Gradients, NO_GRADIENTS, SamplerState, Texture};
use base::machine::{
    Axis, Dimension, Environment, Executor, Fault, Group, Interface, Invocation, Lane, NumberModel,
    POISON, SampleKind, SampleRequest, Slots, State, UniformTable, Vec4, float_lane,
};
use base::source::Stage;
use base::source::limits::EXECUTION_STEPS;

/// The threads of a quad: bottom left, bottom right, top left, top right.
pub const QUAD: usize = 4;

/// Everything outside the shaders that stays the same during a draw.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub environment: Environment,
    /// The textures, indexed by sampler number.
    pub textures: Vec<Option<Arc<Texture>>>,
}

impl Resources {
    /// Does a driver's work for a stage whose `table` has hidden uniforms: fills them from the
    /// textures, and binds raw depths where the shader makes its own comparison.
    pub fn for_table(&self, table: &UniformTable) -> Cow<'_, Resources> {
        let mut resources = Cow::Borrowed(self);
        for uniform in &table.uniforms {
            let Some((state, number)) = SamplerState::of(uniform) else { continue };
            let Some(sampler) = table.samplers.get(number as usize) else { continue };
            let texture = self.textures.get(number as usize).and_then(Option::as_deref);
            let Resources { environment, textures } = resources.to_mut();
            for (index, bits) in uniform.indices().zip(state.value(texture, sampler.ty)) {
                environment.set_scalar(uniform.buffer, index, bits);
            }
            if state == SamplerState::IfLess
                && let Some(texture) = texture
            {
                textures[number as usize] = Some(Arc::new(texture.raw_depth()));
            }
        }
        resources
    }
}

/// What a run made besides the outputs that it leaves in the group.
#[derive(Debug, Default)]
pub struct Outcome {
    /// A geometry shader's strips.
    pub strips: Vec<Vec<Slots>>,
    /// Whether a pixel needed a derivative. Unless the group was a quad, it was given poison.
    pub needs_neighbours: bool,
}

/// One stage, ready to run the groups of one draw.
pub struct StageRunner<'a> {
    pub interface: &'a Interface,
    pub environment: &'a Environment,
    invocation: Box<dyn Invocation + 'a>,
    textures: &'a [Option<Arc<Texture>>],
}

impl<'a> StageRunner<'a> {
    pub fn new(executor: &'a dyn Executor, resources: &'a Resources) -> Self {
        let invocation = executor.start(&resources.environment);
        Self {
            interface: executor.interface(),
            environment: &resources.environment,
            invocation,
            textures: &resources.textures,
        }
    }

    /// Runs the group to its end. A geometry shader's group must be one thread.
    pub fn run(&mut self, group: &mut Group) -> Result<Outcome, Fault> {
        for thread in &mut group.threads {
            thread.state = State::Ready;
            thread.outputs.clear();
        }
        self.invocation.restart(group.threads.len());
        let mut outcome = Outcome::default();
        for _ in 0..EXECUTION_STEPS {
            self.invocation.resume(group)?;
            if !self.answer(group, &mut outcome) {
                return Ok(outcome);
            }
        }
        Err(Fault::Endless)
    }

    /// Answers the requests of some waiting threads. Returns false if no thread waits.
    fn answer(&self, group: &mut Group, outcome: &mut Outcome) -> bool {
        // The earliest request in the program goes first, so that threads that diverged at a branch
        // reconverge.
        if let Some(earliest) = group.threads.iter().filter_map(|thread| site(&thread.state)).min()
        {
            self.answer_site(group, earliest, outcome);
            return true;
        }
        let mut any_waited = false;
        for thread in &mut group.threads {
            match thread.state {
                State::Barrier => {}
                State::EmitVertex => self.emit(&thread.outputs, &mut outcome.strips),
                State::EndPrimitive => {
                    if outcome.strips.last().is_some_and(|strip| !strip.is_empty()) {
                        outcome.strips.push(Vec::new());
                    }
                }
                _ => continue,
            }
            thread.state = State::Ready;
            any_waited = true;
        }
        any_waited
    }

    /// Vertices beyond the declared number are dropped.
    fn emit(&self, vertex: &Slots, strips: &mut Vec<Vec<Slots>>) {
        let limit = self.interface.geometry.map_or(0, |geometry| geometry.max_vertices);
        if strips.iter().map(Vec::len).sum::<usize>() < limit as usize {
            match strips.last_mut() {
                Some(strip) => strip.push(vertex.clone()),
                None => strips.push(vec![vertex.clone()]),
            }
        }
    }

    fn answer_site(&self, group: &mut Group, at: u32, outcome: &mut Outcome) {
        let is_here = |state: &State| site(state) == Some(at);
        for thread in group.threads.iter_mut().filter(|thread| is_here(&thread.state)) {
            if let State::Sample { request, .. } = &mut thread.state
                && let Some(sampler) =
                    self.interface.uniforms.samplers.get(request.sampler as usize)
                && sampler.ty.dimension == Dimension::Cube
                && request.kind.is_implicit()
            {
                request.coordinate = sampler::onto_cube(request.coordinate);
            }
        }
        let mut quad = Quad([(State::Finished, 0); QUAD]);
        if group.threads.len() == QUAD {
            for (state, thread) in quad.0.iter_mut().zip(&group.threads) {
                if is_here(&thread.state) {
                    *state = (thread.state, thread.iteration);
                }
            }
        }
        for (index, thread) in group.threads.iter_mut().enumerate() {
            let answer = match thread.state {
                state if !is_here(&state) => continue,
                State::Sample { request, .. } => self.sample(&request, || {
                    outcome.needs_neighbours = true;
                    if let Some(trace) = &mut group.trace {
                        trace.has_divergent_sample |= quad
                            .0
                            .iter()
                            .any(|it| site(&it.0).is_none() || it.1 != thread.iteration);
                    }
                    [Axis::X, Axis::Y].map(|axis| quad.difference(index, axis))
                }),
                State::Derivative { axis, .. } => {
                    outcome.needs_neighbours = true;
                    quad.difference(index, axis)
                }
                _ => continue,
            };
            thread.state = State::Answered(answer);
        }
    }

    fn sample(&self, request: &SampleRequest, across_quad: impl FnOnce() -> Gradients) -> Vec4 {
        let number = request.sampler as usize;
        let Some(sampler) = self.interface.uniforms.samplers.get(number) else { return POISON };
        let texture = self.textures.get(number).and_then(Option::as_deref);
        let level_matters = matches!(request.kind, SampleKind::LevelOfDetail { .. })
            || texture.is_some_and(Texture::level_matters);
        let has_quad = self.interface.stage == Stage::Fragment;
        let needs_quad = request.kind.is_implicit() && has_quad && level_matters;
        let gradients = if needs_quad { across_quad() } else { NO_GRADIENTS };
        sampler::sample(texture, sampler.ty, request, gradients)
    }
}

fn site(state: &State) -> Option<u32> {
    match *state {
        State::Sample { site, .. } | State::Derivative { site, .. } => Some(site),
        _ => None,
    }
}

/// The request and the iteration of each pixel that waits at one site. The others are `Finished`.
struct Quad([(State, u32); QUAD]);

impl Quad {
    /// The derivative at pixel `index`. It is poison if the neighbouring pixel took another path.
    fn difference(&self, index: usize, axis: Axis) -> Vec4 {
        let bit = if axis == Axis::X { 1 } else { 2 };
        let pixel = index % QUAD;
        let (near, far) = (self.0[pixel & !bit], self.0[pixel | bit]);
        let (high, low, sign) = match (far.0, near.0) {
            _ if far.1 != near.1 => return POISON,
            (State::Derivative { high, .. }, State::Derivative { low, .. }) => (high, low, 1.0),
            (State::Sample { request: far, .. }, State::Sample { request: near, .. }) => {
                (far.coordinate, near.coordinate, -1.0)
            }
            _ => return POISON,
        };
        let sum = |high: Lane, low: Lane| {
            float_lane(NumberModel::F32.round(f32::from_bits(high?) + sign * f32::from_bits(low?)))
        };
        std::array::from_fn(|lane| sum(high[lane], low[lane]))
    }
}
