//! Sets up one stage of a compiled program so that it can run on any inputs.
//!
//! The inputs of a later stage are made by running the stages before it. They cannot be chosen
//! freely, because linking folds constant and duplicate varyings.

use base::machine::{NumberModel, UniformTable};
use base::source::Stage;
use base::trace::PassRecord;
use driver::exec::invoke::{
    Assignment, Assignments, Inputs, NamedExecutor, Resources, Values, plain_resources,
};
use driver::{Compilation, CompiledStage, Target};
use nir::passes::varyings::FORWARD_VARYINGS;

use super::random_inputs::InputGenerator;

/// A short description of one set of inputs, from which [`Harness::test_vector`] builds them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestCase {
    /// The seed generates every input that `values` does not set.
    pub seed: u32,
    /// The thread, or the emitted vertex, that `values` apply to and that is reported.
    pub thread: usize,
    /// Values for uniforms, textures, system values and the first stage's inputs.
    pub values: Vec<Assignment>,
}

/// All the inputs of one run of a stage.
pub struct TestVector {
    pub resources: Resources,
    pub inputs: Inputs,
    /// If earlier stages feed this one, these are the inputs of the first stage's first vertex.
    pub(crate) first_vertex: Option<Values>,
}

pub struct Harness<'a> {
    pub(crate) compilation: &'a Compilation,
    pub compiled: &'a CompiledStage,
    pub(crate) records: Vec<&'a PassRecord>,
    /// The index of the record that all later ones are compared with.
    pub(crate) reference: usize,
    /// The program of the reference record, in single precision.
    pub source: NamedExecutor<'a>,
    /// The arithmetic in which the target runs this stage.
    pub(crate) model: NumberModel,
    /// The values that the user has set, which override those of any case.
    pub(crate) fixed: Assignments<'a>,
    /// The first NIR of each stage that feeds this one, in pipeline order.
    earlier: Vec<NamedExecutor<'a>>,
    resources: Resources,
}

/// Whether two stages were compiled as one program, in which case they share a uniform table.
pub fn are_linked(earlier: &NamedExecutor, later: &NamedExecutor) -> bool {
    earlier.interface().uniforms == later.interface().uniforms
}

impl<'a> Harness<'a> {
    /// Returns `None` if the stage has no records. The compilation must have kept them.
    pub fn new(
        compilation: &'a Compilation,
        target: Target,
        stage: Stage,
        fixed: Assignments<'a>,
    ) -> Option<Self> {
        let (compiled, source) =
            (compilation.stage(stage)?, NamedExecutor::source(compilation, stage)?);
        let records: Vec<_> = compilation.records_of(stage).collect();
        let mut earlier = Vec::new();
        // A log does not say that its stages were linked, so each is checked alone.
        if compiled.imported.is_none() {
            let before = compilation.stages.iter().filter(|it| it.stage < stage);
            let sources = before.filter_map(|it| NamedExecutor::source(compilation, it.stage));
            earlier.extend(sources.filter(|it| are_linked(it, &source)));
        }
        // Linking may have replaced a varying by the value that the earlier stage gives it. If the
        // user sets a varying, the NIR from before that change is no valid reference.
        let is_input = |it: &Assignment| source.inputs.iter().any(|port| *port.name == it.name);
        let linked = if fixed.0.iter().any(is_input) {
            records.iter().position(|it| it.info == FORWARD_VARYINGS && it.changed)
        } else {
            None
        };
        Some(Self {
            compilation,
            compiled,
            reference: linked.unwrap_or(0),
            resources: plain_resources(&source.interface().uniforms),
            source: linked
                .map_or(source, |at| NamedExecutor::after_pass(&records, at, NumberModel::F32)),
            records,
            model: target.number_model(stage),
            fixed,
            earlier,
        })
    }

    /// Replaces the values that the user has set.
    pub(crate) fn with_fixed<'b>(self, fixed: Assignments<'b>) -> Harness<'b>
    where
        'a: 'b,
    {
        Harness { fixed, ..self }
    }

    pub fn limit_steps(&mut self, steps: u64) {
        self.resources.environment.step_limit = Some(steps);
    }

    pub(crate) fn uniforms(&self) -> &UniformTable {
        &self.source.interface().uniforms
    }

    /// The first stage of the program, whose inputs are generated.
    pub(crate) fn first_stage(&self) -> &NamedExecutor<'a> {
        self.earlier.first().unwrap_or(&self.source)
    }

    pub(crate) fn after_pass(&self, record: usize, model: NumberModel) -> NamedExecutor<'a> {
        NamedExecutor::after_pass(&self.records, record, model)
    }

    /// The indices of the records after the reference whose pass changed the program, and whose IR
    /// can be run.
    pub(crate) fn later_records(&self) -> impl DoubleEndedIterator<Item = usize> {
        let is_new = |&it: &usize| self.records[it].changed && self.records[it].snapshot.runs();
        (self.reference + 1..self.records.len()).filter(is_new)
    }

    /// The machine code, or the last NIR if the target has no back end. It is `None` after an
    /// error.
    pub fn final_code(&self) -> Option<NamedExecutor<'a>> {
        self.compiled.executor().filter(|_| self.compiled.succeeded).map(NamedExecutor::new)
    }

    /// Returns `None` if an earlier stage fails on these inputs or emits no vertex.
    pub fn test_vector(&self, case: &TestCase) -> Option<TestVector> {
        let (values, table) = (Assignments(&case.values), self.uniforms());
        let mut generator = InputGenerator::new(case.seed);
        let mut resources = generator.resources(table, self.resources.clone());
        for assignments in [values, self.fixed] {
            assignments.set_uniforms(table, &mut resources.environment);
            assignments.set_textures(table, &mut resources.textures);
        }
        let (mut earlier, mut first_vertex) = (None, None);
        for (position, source) in self.earlier.iter().chain([&self.source]).enumerate() {
            let is_last = position == self.earlier.len();
            let model = if is_last { self.model } else { NumberModel::F32 };
            let mut inputs = generator.inputs(source, earlier.as_ref(), model)?;
            let thread = if is_last { case.thread } else { 0 };
            let set = thread % inputs.values.len();
            if position == 0 {
                values.set_values(&mut inputs.values[set]);
            }
            if is_last && let Some(system_values) = inputs.system_values.get_mut(thread) {
                values.set_system_values(system_values);
            }
            self.fixed.set_inputs(&mut inputs);
            if is_last {
                return Some(TestVector { resources, inputs, first_vertex });
            }
            first_vertex.get_or_insert_with(|| inputs.values[0].clone());
            earlier = Some((source, source.run(&inputs, &resources).ok()?));
        }
        None
    }
}
