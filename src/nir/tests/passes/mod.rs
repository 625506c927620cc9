//! Tests of one pass at a time. Each takes a tiny shader to just before its pass, and runs that pass
//! alone. The snapshot shows the NIR before and after, and both forms are executed.

mod cleanup;
mod control_flow;
mod imported;
mod lowering;
mod varyings;

use base::machine::NumberModel;
use base::source::{Sources, Stage};
use base::trace::{Context, Pass, PassInfo, PassResult, Runner, Settings, Snapshot};
use driver::exec::invoke::{Assignment, Assignments, NamedExecutor, plain_resources};
use nir::Shader;
use nir::passes::{
    COPY_PROP, DEAD_CODE, INLINE, LOWER_IO, LOWER_RETURNS, OUTPUTS_TO_TEMPORARIES, VARS_TO_SSA,
};

use super::DECLARATIONS;

const READ_INPUT: PassInfo = PassInfo::required("read_input", "Makes the test's NIR.");

/// A shader on its way to the pass under test.
struct Before {
    shader: Shader,
    runner: Runner,
}

impl Before {
    /// The NIR of a fragment shader as the front end emits it. `code` can use the uniforms `u` and
    /// `n`, and writes `result`.
    fn from_glsl(code: &str) -> Self {
        let [fragment] = Self::linked([(Stage::Fragment, &format!("{DECLARATIONS}{code}"))]);
        fragment
    }

    /// The same in SSA form with lowered I/O, which is what most passes expect.
    fn in_ssa(code: &str) -> Self {
        Self::from_glsl(code).into_ssa()
    }

    fn linked<const STAGES: usize>(stages: [(Stage, &str); STAGES]) -> [Self; STAGES] {
        let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
        let modules = stages.iter().filter_map(|&(stage, text)| {
            let file = sources.add(stage.name(), text);
            glsl::compile(&glsl::Unit::new(stage, sources.whole(file)), &sources, &mut diagnostics)
        });
        let program = glsl::link(modules.collect(), Default::default(), &mut diagnostics);
        assert_eq!(diagnostics, []);
        let program = program.unwrap();
        stages.map(|(stage, _)| {
            Self::new(stage, |context| program.to_nir(stage, &mut context.origins).unwrap())
        })
    }

    fn from_text(text: &str) -> Self {
        let mut sources = Sources::default();
        let file = sources.add("test.nir", text);
        Self::new(nir::read::dumps(text)[0].stage, |context| {
            nir::read::read(text, sources.whole(file), &mut context.origins).unwrap()
        })
    }

    fn new(stage: Stage, make: impl FnOnce(&mut Context) -> Shader) -> Self {
        let settings = Settings { record: true, validate: true, ..Settings::default() };
        let mut runner = Runner::new(settings, stage);
        let shader = runner.translate(READ_INPUT, |context| Ok(make(context))).unwrap();
        Self { shader, runner }
    }

    fn into_ssa(self) -> Self {
        self.after(&[OUTPUTS_TO_TEMPORARIES, LOWER_IO, VARS_TO_SSA, COPY_PROP, DEAD_CODE])
    }

    /// Runs passes that only prepare the input.
    fn after(mut self, passes: &[Pass<Shader>]) -> Self {
        for pass in passes {
            self.runner.run(&mut self.shader, pass).unwrap();
        }
        self
    }

    #[track_caller]
    fn run(self, pass: Pass<Shader>) -> After {
        self.run_with(pass.info, pass.run)
    }

    /// Runs the pass under test, which must change the shader.
    #[track_caller]
    fn run_with(
        mut self,
        info: PassInfo,
        pass: impl FnOnce(&mut Shader, &mut Context) -> PassResult,
    ) -> After {
        let (before, record) = (self.shader.clone(), self.runner.records.len());
        assert!(self.runner.run_with(&mut self.shader, info, pass).unwrap(), "nothing changed");
        let after = self.shader.clone();
        if after.interface.outputs.is_empty() {
            // Only I/O lowering names the outputs, and running any earlier form needs those names.
            self = self.after(&[LOWER_RETURNS, INLINE, LOWER_IO]);
        }
        After { name: info.name, before, after, runner: self.runner, record }
    }
}

/// A shader on both sides of the pass under test.
struct After {
    name: &'static str,
    before: Shader,
    after: Shader,
    runner: Runner,
    /// The index of the pass's record in `runner`.
    record: usize,
}

impl After {
    /// Compares the text of both forms with the snapshot that is named after the pass.
    fn shows(&self) -> &Self {
        let text = format!("BEFORE\n{}\nAFTER\n{}", text_of(&self.before), text_of(&self.after));
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(self.name, text);
        });
        self
    }

    /// The lanes that the shader writes before the pass and after it, in order of their names.
    fn results(&self, assignments: &str) -> [Vec<f64>; 2] {
        let assignments: Vec<Assignment> =
            assignments.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let records: Vec<_> = self.runner.records.iter().collect();
        [self.record - 1, self.record].map(|index| {
            let executor = NamedExecutor::after_pass(&records, index, NumberModel::F32);
            let uniforms = &executor.interface().uniforms;
            let mut resources = plain_resources(uniforms);
            Assignments(&assignments).set_uniforms(uniforms, &mut resources.environment);
            let mut inputs = executor.plain_inputs(&Default::default());
            Assignments(&assignments).set_inputs(&mut inputs);
            let outputs = executor.run(&inputs, &resources).unwrap();
            outputs[0].iter().flat_map(|it| it.values().copied().flatten()).collect()
        })
    }

    /// Asserts that both forms write these lanes. No lanes at all mean a discard.
    #[track_caller]
    fn gives(&self, assignments: &str, expected: &[f64]) -> &Self {
        assert_eq!(self.results(assignments), [expected; 2]);
        self
    }

    /// Asserts that both forms write the same four lanes, where those depend on a texture.
    #[track_caller]
    fn keeps_result(&self, assignments: &str) -> &Self {
        let [before, after] = self.results(assignments);
        assert_eq!((after.len(), &after), (4, &before));
        self
    }
}

/// The listing without the lines that no pass test needs: the header's keys and the successors.
fn text_of(shader: &Shader) -> String {
    let listing = shader.listing();
    let noise = ["shader:", "name:", "typed_values:", "decl_function", "// succs:"];
    let is_shown = |line: &&str| !noise.iter().any(|start| line.trim_start().starts_with(start));
    let lines = listing.lines.iter().map(|line| line.text.trim_end());
    lines.filter(|line| !line.is_empty()).filter(is_shown).flat_map(|line| [line, "\n"]).collect()
}
