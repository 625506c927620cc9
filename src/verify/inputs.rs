//! A test vector's inputs by name, which reports show and steering changes.

use base::machine::{Port, Scalar};
use base::source::Stage;
use driver::exec::invoke::{
    Assignment, NamedExecutor, SYSTEM_VALUES, Values, format_value, from_bits, key,
};

use super::harness::{Harness, TestCase, TestVector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputRole {
    /// An attribute or a varying of `stage`. It is generated for the program's first stage, and
    /// computed by the earlier stages for any other.
    Input {
        is_generated: bool,
        stage: Stage,
    },
    SystemValue,
    Uniform,
    /// A texture has values only if it has been set to a single colour.
    Texture,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedInput {
    pub name: String,
    pub role: InputRole,
    pub scalar: Scalar,
    /// A lane is `None` if it is poison or the shader does not read it.
    pub values: Vec<Option<f64>>,
}

impl NamedInput {
    /// Whether a [`TestCase`] can set this input.
    pub(crate) fn is_free(&self) -> bool {
        !matches!(self.role, InputRole::Input { is_generated: false, .. })
    }

    pub(crate) fn assignment(&self) -> Assignment {
        let values = self.values.iter().map(|value| value.unwrap_or(0.0)).collect();
        Assignment { name: self.name.clone(), values }
    }

    /// Gives a line such as `colour = 1 0 0 1`.
    pub(crate) fn line(&self) -> String {
        let value = |value: &Option<f64>| value.map_or("-".into(), |_| format_value(*value));
        format!("{} = {}", self.name, self.values.iter().map(value).collect::<Vec<_>>().join(" "))
    }
}

impl TestCase {
    /// Changes one lane of an input.
    pub(crate) fn set(&mut self, input: &NamedInput, lane: usize, value: f64) {
        let position = self.values.iter().position(|it| it.name == input.name);
        let mut assignment =
            position.map_or_else(|| input.assignment(), |it| self.values.remove(it));
        assignment.values[lane] = value;
        self.values.push(assignment);
    }
}

fn vectors(subject: &NamedExecutor, values: &Values, is_generated: bool) -> Vec<NamedInput> {
    let role = InputRole::Input { is_generated, stage: subject.interface().stage };
    let mut vectors: Vec<NamedInput> = Vec::new();
    for port @ Port { name, scalar, lane, .. } in &subject.inputs {
        let index = vectors.iter().rposition(|it| it.name == **name).unwrap_or_else(|| {
            let name = name.to_string();
            vectors.push(NamedInput { name, role, scalar: *scalar, values: Vec::new() });
            vectors.len() - 1
        });
        let (lanes, lane) = (&mut vectors[index].values, usize::from(*lane));
        lanes.resize(lanes.len().max(lane + 1), None);
        lanes[lane] = values.get(&key(port)).copied().flatten();
    }
    vectors
}

impl Harness<'_> {
    /// Lists every input of the case's thread.
    pub fn named_inputs(&self, case: &TestCase, vector: &TestVector) -> Vec<NamedInput> {
        let first = vector.first_vertex.iter();
        let mut all: Vec<_> =
            first.flat_map(|values| vectors(self.first_stage(), values, true)).collect();
        let received = &vector.inputs.values[case.thread % vector.inputs.values.len()];
        all.extend(vectors(&self.source, received, vector.first_vertex.is_none()));
        let thread = vector.inputs.system_values.get(case.thread);
        for &wanted in &self.source.interface().system_values {
            let name = SYSTEM_VALUES.iter().find(|(_, it)| *it == wanted).map(|it| it.0.to_owned());
            let (Some(name), Some(thread)) = (name, thread) else { continue };
            let (scalar, lanes) = wanted.shape();
            let lanes = thread[wanted as usize][..lanes.into()].iter();
            let values = lanes.map(|lane| lane.map(|bits| from_bits(bits, scalar))).collect();
            all.push(NamedInput { name, role: InputRole::SystemValue, scalar, values });
        }
        for uniform in &self.uniforms().uniforms {
            let (name, scalar) = (uniform.name.clone(), uniform.scalar);
            let bits = |index| vector.resources.environment.scalar(uniform.buffer, index);
            let values = uniform.indices().map(|it| Some(from_bits(bits(it)?, scalar))).collect();
            all.push(NamedInput { name, role: InputRole::Uniform, scalar, values });
        }
        for sampler in &self.uniforms().samplers {
            let colour = case.values.iter().chain(self.fixed.0).rfind(|it| it.name == sampler.name);
            let values = colour.iter().flat_map(|it| &it.values).copied().map(Some).collect();
            let (name, scalar) = (sampler.name.clone(), sampler.ty.scalar);
            all.push(NamedInput { name, role: InputRole::Texture, scalar, values });
        }
        all
    }

    /// Makes a case for one thread of `vector` with every value written out. A link that holds it
    /// then shows the same failure even if the generator changes.
    pub(crate) fn explicit_case(
        &self,
        case: &TestCase,
        vector: &TestVector,
        thread: usize,
    ) -> TestCase {
        let case = TestCase { thread, ..case.clone() };
        let inputs = self.named_inputs(&case, vector);
        let free = inputs.iter().filter(|it| it.is_free() && !it.values.is_empty());
        TestCase { values: free.map(NamedInput::assignment).collect(), ..case }
    }
}
