//! One run of the stage on show, on one case of inputs.

use backend::{Code, ImportedWords};
use base::machine::Trace;
use base::source::Stage;
use base::trace::Origins;
use driver::Target;
use driver::exec::invoke::{Assignments, NamedExecutor, format_value};
use protocol::PassChoice;
use protocol::debug::{Input, Run, Setup};
use protocol::learn::KeptCode;
use verify::{Effort, Harness, InputRole, NamedInput, TestCase, TestVector, output_lines};
use view::Grid;

use super::{assignments, readings};
use crate::explorer::Explorer;

/// What the machine words did for one thread.
pub struct Recording {
    pub trace: Trace,
    pub grid: Grid,
}

/// A setup that has been understood.
struct Session<'a> {
    harness: Harness<'a>,
    case: TestCase,
    trial: TestVector,
    kept: Option<Box<dyn Code>>,
}

impl Session<'_> {
    /// What it did, and its outputs as lines.
    fn follow(&self, subject: &NamedExecutor) -> (Trace, Vec<String>) {
        let mut trace = Trace::of_thread(self.case.thread % self.trial.inputs.system_values.len());
        let lines = match subject.run_traced(&self.trial.inputs, &self.trial.resources, &mut trace)
        {
            Ok(outputs) => output_lines(self.harness.compiled.stage, &outputs, self.case.thread),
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
    explorer: &Explorer,
    setup: &Setup,
    work: impl FnOnce(&Session) -> T,
) -> Result<T, String> {
    let (fixed, values) = (assignments(&setup.fixed)?, assignments(&setup.case.values)?);
    let chosen = explorer.targets.find(&setup.target).zip(Stage::from_short_name(&setup.stage));
    let harness = chosen.zip(explorer.compilation()).and_then(|((target, stage), compilation)| {
        Some((target, Harness::new(compilation, target, stage, Assignments(&fixed))?))
    });
    let (target, mut harness) = harness.ok_or("this stage has nothing that can run")?;
    harness.limit_steps(Effort::FULL.step_limit);
    let case = TestCase { seed: setup.case.seed, thread: setup.case.thread as usize, values };
    let trial =
        harness.test_vector(&case).ok_or("on these inputs an earlier stage makes no vertex")?;
    let kept = setup.kept.as_ref().map(|kept| load(&harness, target, kept)).transpose()?.flatten();
    Ok(work(&Session { harness, case, trial, kept }))
}

/// Nothing if the compiler still makes these very words.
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

pub fn run(explorer: &Explorer, setup: &Setup, pass: Option<PassChoice>) -> Result<Run, String> {
    with_session(explorer, setup, |session| {
        let Session { harness, case, trial, kept } = session;
        let found = session.final_code().map(|product| session.follow(&product).1);
        let follow = |subject: &NamedExecutor| session.follow(subject).0;
        Run {
            inputs: harness.named_inputs(case, trial).into_iter().map(input).collect(),
            expected: session.follow(&harness.source).1,
            found: found.unwrap_or_default(),
            readings: readings(explorer, harness.compiled.stage, pass, follow).unwrap_or_default(),
            kept: kept.as_ref().map(|code| code.schedule()),
        }
    })
}

pub fn record(explorer: &Explorer, setup: &Setup) -> Result<Recording, String> {
    let recording = with_session(explorer, setup, |session| {
        let code = session.kept.as_deref().or(session.harness.compiled.code())?;
        Some(Recording { trace: session.follow(&session.final_code()?).0, grid: code.schedule() })
    });
    recording?.ok_or_else(|| "this stage has no machine words".into())
}

fn input(NamedInput { name, role, values, .. }: NamedInput) -> Input {
    let group = match role {
        InputRole::Input { stage: Stage::Vertex, .. } => "Attributes",
        InputRole::Input { .. } => "Varyings",
        InputRole::SystemValue => "Built-ins",
        InputRole::Uniform => "Uniforms",
        InputRole::Texture => "Textures",
    };
    let values: Vec<_> = values.iter().map(|value| format_value(value.or(Some(0.0)))).collect();
    Input { name, group: group.into(), value: values.join(", ") }
}
