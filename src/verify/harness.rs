//! Sets up one stage of a compiled program so that it can run on any inputs.
//!
//! The inputs of a later stage are made by running the stages before it. If they are chosen freely,
//! the source is the NIR in which linking has folded the constant and duplicate varyings.

use base::machine::{Fault, NumberModel, UniformTable};
use base::source::Stage;
use base::trace::PassRecord;
use driver::exec::invoke::{
    Assignment, Assignments, Inputs, NamedExecutor, Outputs, Resources, Values, plain_resources,
};
use driver::{Compilation, CompiledStage, Target};
use nir::passes::varyings::FORWARD_VARYINGS;
use view::Sort;

use super::hard_inputs::{Domain, FIRST_HARD_SEED, HardInputs};
use super::random::Random;
use super::random_inputs::{InputGenerator, remove_mipmaps};

/// With this bit in its seed, a case generates a fragment shader's varyings instead of taking them
/// from the earlier stages, which may hardly reach some values.
pub(crate) const FREE_VARYINGS: u32 = 1 << 29;
/// With this bit in its seed, a case's textures are not smooth.
pub(crate) const ROUGH_TEXTURES: u32 = 1 << 28;
/// With this bit in its seed, a case's textures have no mipmaps. It changes no other input.
pub(crate) const NO_MIPMAPS: u32 = 1 << 27;
/// A run stops after this many steps, unless its caller says otherwise.
const DEFAULT_STEP_LIMIT: u64 = 1 << 20;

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
#[derive(Clone)]
pub struct TestVector {
    pub resources: Resources,
    pub inputs: Inputs,
    /// If earlier stages feed this one, these are the inputs of the first stage's first vertex.
    pub(crate) first_vertex: Option<Values>,
    /// How many steps the source takes on these inputs, once that is known.
    pub(crate) source_steps: u64,
}

impl TestVector {
    pub(crate) fn run(&self, program: &NamedExecutor) -> Result<Outputs, Fault> {
        program.run(&self.inputs, &self.resources)
    }
}

pub struct Harness<'a> {
    pub(crate) compilation: &'a Compilation,
    pub(crate) target: Target,
    pub compiled: &'a CompiledStage,
    pub(crate) records: Vec<&'a PassRecord>,
    /// The index of the record that all later ones are compared with.
    pub(crate) reference: usize,
    /// The program of the reference record, in single precision.
    pub source: NamedExecutor<'a>,
    /// The arithmetic in which the target runs this stage, and the source's constants.
    pub(crate) domain: Domain,
    /// The size of the largest form of the program, with room to spare.
    pub(crate) largest_form: u64,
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
        let sets_varying =
            fixed.0.iter().any(|it| source.inputs.iter().any(|port| *port.name == it.name));
        let mut constants = records[0].snapshot.constants();
        constants.order_by(f64::total_cmp);
        constants.dedup();
        let exact_integers = target.backend(stage).and_then(|backend| backend.exact_integers());
        let mut resources = plain_resources(&source.interface().uniforms);
        resources.environment.exact_integers = exact_integers;
        resources.environment.step_limit = Some(DEFAULT_STEP_LIMIT);
        let sizes = records.iter().map(|record| record.snapshot.size());
        let largest_form =
            sizes.chain(compiled.code().map(|code| code.dwords().len())).max().unwrap_or(0);
        let harness = Self {
            compilation,
            target,
            compiled,
            reference: 0,
            resources,
            source,
            records,
            domain: Domain { constants, model: target.number_model(stage), exact_integers },
            largest_form: 64 + 2 * largest_form as u64,
            fixed,
            earlier,
        };
        Some(if sets_varying { harness.after_forwarding() } else { harness })
    }

    /// Linking may have replaced a varying by the value that the earlier stage gives it. For any other
    /// value, the NIR from before that change is no valid reference.
    fn after_forwarding(self) -> Self {
        let forwarded =
            self.records.iter().position(|it| it.info == FORWARD_VARYINGS && it.changed);
        match forwarded {
            Some(at) => {
                Self { reference: at, source: self.after_pass(at, NumberModel::F32), ..self }
            }
            None => self,
        }
    }

    /// Takes the reference that is valid for `case`.
    pub fn for_case(self, case: &TestCase) -> Self {
        if case.seed & FREE_VARYINGS == 0 { self } else { self.after_forwarding() }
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

    /// A harness for cases with [`FREE_VARYINGS`], if this is a fragment shader that a stage feeds.
    pub(crate) fn with_free_varyings(&self) -> Option<Self> {
        let stage = self.compiled.stage;
        let is_fed = !self.earlier.is_empty() && !self.source.inputs.is_empty();
        (stage == Stage::Fragment && is_fed).then_some(())?;
        Self::new(self.compilation, self.target, stage, self.fixed).map(Self::after_forwarding)
    }

    /// The case with this number among those of hard inputs.
    pub(crate) fn hard_case(&self, number: u32) -> TestCase {
        let (seed, mut random) = (FIRST_HARD_SEED + number, Random(number.into()));
        let hard = HardInputs::of_seed(seed, &self.domain);
        let colour = |name: &String| {
            Some(Assignment { name: name.clone(), values: hard?.texel(&mut random)? })
        };
        let values =
            self.uniforms().samplers.iter().map(|it| &it.name).filter_map(colour).collect();
        TestCase { seed, thread: 0, values }
    }

    /// Returns `None` if an earlier stage fails on these inputs or emits no vertex.
    pub fn test_vector(&self, case: &TestCase) -> Option<TestVector> {
        let (values, table) = (Assignments(&case.values), self.uniforms());
        let mut generator = InputGenerator::new(case.seed & !NO_MIPMAPS, &self.domain);
        let mut resources = generator.resources(table, self.resources.clone());
        if case.seed & ROUGH_TEXTURES != 0 {
            generator.roughen(table, &mut resources);
        }
        if case.seed & NO_MIPMAPS != 0 {
            remove_mipmaps(&mut resources);
        }
        for assignments in [values, self.fixed] {
            assignments.set_uniforms(table, &mut resources.environment);
            assignments.set_textures(table, &mut resources.textures);
        }
        let (mut earlier, mut first_vertex) = (None, None);
        let feeding = if case.seed & FREE_VARYINGS == 0 { &self.earlier[..] } else { &[] };
        for (position, source) in feeding.iter().chain([&self.source]).enumerate() {
            let is_last = position == feeding.len();
            let model = if is_last { self.domain.model } else { NumberModel::F32 };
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
                return Some(TestVector { resources, inputs, first_vertex, source_steps: 0 });
            }
            first_vertex.get_or_insert_with(|| inputs.values[0].clone());
            earlier = Some((source, source.run(&inputs, &resources).ok()?));
        }
        None
    }
}
