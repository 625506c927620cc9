//! One stage, set up to run on any case of inputs.
//!
//! A stage reads what the stage before it wrote, since linking folds constant and duplicate varyings.

use base::machine::{NumberModel, UniformTable};
use base::source::Stage;
use base::trace::PassRecord;
use driver::exec::invoke::{
    Assignment, Assignments, Inputs, NamedExecutor, Resources, Values, plain_resources,
};
use driver::{Compilation, CompiledStage, Target};
use nir::passes::varyings::FORWARD_VARYINGS;

use super::random_inputs::Generator;

/// One set of inputs, as a recipe.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestCase {
    /// Makes whatever the values leave open.
    pub seed: u32,
    /// The thread, or the emitted vertex, that is of interest.
    pub thread: usize,
    /// For uniforms, textures, system values and the first stage's inputs.
    pub values: Vec<Assignment>,
}

/// What a case comes to.
pub struct TestVector {
    pub resources: Resources,
    pub inputs: Inputs,
    /// If earlier stages feed this one, the inputs of the first that the case's values can set.
    pub first_vertex: Option<Values>,
}

pub struct Harness<'a> {
    pub compilation: &'a Compilation,
    pub compiled: &'a CompiledStage,
    pub records: Vec<&'a PassRecord>,
    /// The record that counts as right.
    pub reference: usize,
    pub source: NamedExecutor<'a>,
    /// How the target computes this stage.
    pub model: NumberModel,
    /// The user's values, which overrule those of any case.
    pub fixed: Assignments<'a>,
    /// The sources of the stages that feed it.
    earlier: Vec<NamedExecutor<'a>>,
    resources: Resources,
}

/// Whether the one stage was compiled to feed the other.
pub fn are_linked(earlier: &NamedExecutor, later: &NamedExecutor) -> bool {
    earlier.interface().uniforms == later.interface().uniforms
}

impl<'a> Harness<'a> {
    /// The compilation must have kept its records.
    pub fn new(
        compilation: &'a Compilation,
        target: Target,
        stage: Stage,
        fixed: Assignments<'a>,
    ) -> Option<Self> {
        let (compiled, source) =
            (compilation.stage(stage)?, NamedExecutor::source(compilation, stage)?);
        let records: Vec<_> = compilation.records_of(stage).collect();
        let before = compilation.stages.iter().filter(|it| it.stage < stage);
        // A log does not say that its stages were linked, so each stands alone.
        let before = before.filter(|_| compiled.imported.is_none());
        let earlier = before.filter_map(|it| NamedExecutor::source(compilation, it.stage));
        let earlier = earlier.filter(|it| are_linked(it, &source)).collect();
        // A varying that the user sets need not be what linking has proved it to be.
        let is_input = |it: &Assignment| source.inputs.iter().any(|port| *port.name == it.name);
        let forwards = |it: &&PassRecord| it.info == FORWARD_VARYINGS && it.changed;
        let linked = records.iter().position(forwards).filter(|_| fixed.0.iter().any(is_input));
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

    /// With other values of the user's.
    pub fn with_fixed<'b>(self, fixed: Assignments<'b>) -> Harness<'b>
    where
        'a: 'b,
    {
        Harness { fixed, ..self }
    }

    pub fn limit_steps(&mut self, steps: u64) {
        self.resources.environment.step_limit = Some(steps);
    }

    pub fn uniforms(&self) -> &UniformTable {
        &self.source.interface().uniforms
    }

    /// The stage whose inputs are generated.
    pub fn first(&self) -> &NamedExecutor<'a> {
        self.earlier.first().unwrap_or(&self.source)
    }

    pub fn after_pass(&self, record: usize, model: NumberModel) -> NamedExecutor<'a> {
        NamedExecutor::after_pass(&self.records, record, model)
    }

    /// The machine code, or the last NIR. Nothing after an error.
    pub fn final_code(&self) -> Option<NamedExecutor<'a>> {
        self.compiled.executor().filter(|_| self.compiled.succeeded).map(NamedExecutor::new)
    }

    /// Nothing if an earlier stage fails, or makes no vertex.
    pub fn test_vector(&self, case: &TestCase) -> Option<TestVector> {
        let (values, table) = (Assignments(&case.values), self.uniforms());
        let mut generator = Generator::new(case.seed);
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
            if let Some(system_values) = inputs.system_values.get_mut(thread).filter(|_| is_last) {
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
