//! One run of one stage, on one set of inputs.

use backend::{Code, ImportedWords};
use base::machine::{Scalar, Trace};
use base::source::Stage;
use base::trace::Origins;
use driver::Target;
use driver::exec::invoke::{Assignments, NamedExecutor, format_value};
use protocol::PassChoice;
use protocol::debug::{Input, Run, Setup};
use protocol::learn::KeptCode;
use verify::{Effort, Harness, InputRole, NamedInput, TestCase, TestVector, output_lines};
use view::Grid;

use super::run_values;
use crate::explore::Analysis;
use crate::program::assignments;

/// What the machine words did for one thread.
pub struct Recording {
    pub trace: Trace,
    pub grid: Grid,
}

/// A [`Setup`] with its inputs parsed and generated, ready to run.
struct Session<'a> {
    analysis: &'a Analysis,
    harness: Harness<'a>,
    case: TestCase,
    vector: TestVector,
    kept: Option<Box<dyn Code>>,
}

impl Session<'_> {
    /// Runs one form of the stage, and returns its trace and its outputs as lines.
    fn trace(&self, executor: &NamedExecutor) -> (Trace, Vec<String>) {
        let mut trace = Trace::of_thread(self.case.thread % self.vector.inputs.system_values.len());
        let lines =
            match executor.run_traced(&self.vector.inputs, &self.vector.resources, &mut trace) {
                Ok(outputs) => {
                    output_lines(self.harness.compiled.stage, &outputs, self.case.thread)
                }
                Err(fault) => vec![fault.to_string()],
            };
        (trace, lines)
    }

    fn final_code(&self) -> Option<NamedExecutor<'_>> {
        self.kept
            .as_ref()
            .map(|code| NamedExecutor::new(code.executor()))
            .or_else(|| self.harness.final_code())
    }
}

fn with_session<T>(
    analysis: Option<&Analysis>,
    setup: &Setup,
    work: impl FnOnce(&Session) -> T,
) -> Result<T, String> {
    const NOTHING: &str = "this stage has nothing that can run";
    let (fixed, values) = (assignments(&setup.fixed)?, assignments(&setup.case.values)?);
    let analysis = analysis.ok_or(NOTHING)?;
    let (target, compiled) = (analysis.target, analysis.compilation.stage(setup.stage));
    if let Some(reason) = compiled.and_then(|it| it.imported.as_ref()?.why_unrunnable) {
        return Err(reason.to_owned());
    }
    let harness = Harness::new(&analysis.compilation, target, setup.stage, Assignments(&fixed));
    let case = TestCase { seed: setup.case.seed, thread: setup.case.thread as usize, values };
    let mut harness = harness.ok_or(NOTHING)?.for_case(&case);
    harness.limit_steps(Effort::FULL.step_limit);
    let vector =
        harness.test_vector(&case).ok_or("on these inputs an earlier stage makes no vertex")?;
    let kept = setup.kept.as_ref().map(|kept| load(&harness, target, kept)).transpose()?.flatten();
    Ok(work(&Session { analysis, harness, case, vector, kept }))
}

/// Loads a link's words. It gives `None` if the compiler still emits exactly those.
fn load(
    harness: &Harness,
    target: Target,
    kept: &KeptCode,
) -> Result<Option<Box<dyn Code>>, String> {
    let (Some(code), Some(backend)) =
        (harness.compiled.code(), target.backend(harness.compiled.stage))
    else {
        return Ok(None);
    };
    let layout = kept.layout().ok_or("the link's data layout cannot be read")?;
    if code.dwords() == kept.dwords && *code.layout() == layout {
        return Ok(None);
    }
    let interface = code.executor().interface().clone();
    let (words, mut origins) =
        (ImportedWords { dwords: kept.dwords.clone(), layout, interface }, Origins::default());
    let code = backend.load(words, &mut |_, _| origins.synthetic());
    code.map(Some).map_err(|why| format!("the link's words are no program: {why}"))
}

pub fn run(
    analysis: Option<&Analysis>,
    setup: &Setup,
    pass: Option<&PassChoice>,
) -> Result<Run, String> {
    with_session(analysis, setup, |session| {
        let Session { analysis, harness, case, vector, kept } = session;
        let found = session.final_code().map(|code| session.trace(&code).1);
        let trace = |executor: &NamedExecutor| session.trace(executor).0;
        Run {
            inputs: harness.named_inputs(case, vector).into_iter().map(input).collect(),
            expected: session.trace(&harness.source).1,
            found: found.unwrap_or_default(),
            values: run_values(analysis, harness.compiled.stage, pass, trace)
                .expect("a stage that has a harness was compiled"),
            kept: kept.as_ref().map(|code| code.schedule()),
        }
    })
}

/// There is no recording if the stage has no machine words, or if [`run`] gives an error.
pub fn record(analysis: Option<&Analysis>, setup: &Setup) -> Option<Recording> {
    let recording = with_session(analysis, setup, |session| {
        let code = session.kept.as_deref().or(session.harness.compiled.code())?;
        Some(Recording { trace: session.trace(&session.final_code()?).0, grid: code.schedule() })
    });
    recording.ok()?
}

fn input(NamedInput { name, role, scalar, values }: NamedInput) -> Input {
    let group = match role {
        InputRole::Input { stage: Stage::Vertex, .. } => "Attributes",
        InputRole::Input { .. } => "Varyings",
        InputRole::SystemValue => "Built-ins",
        InputRole::Uniform => "Uniforms",
        InputRole::Texture => "Textures",
    };
    let values: Vec<_> = values.iter().map(|value| format_value(value.or(Some(0.0)))).collect();
    let count = if role == InputRole::Texture { 4 } else { values.len() as u32 };
    Input {
        name,
        group: group.into(),
        value: values.join(", "),
        count,
        holds_integers: scalar != Scalar::Float,
    }
}
