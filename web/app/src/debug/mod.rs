//! The Debug mode: running a program, checking it, and shrinking a failure.

pub mod check;
pub mod debugger;
pub mod inputs;
pub mod reduce;

use protocol::debug::{
    self, Case, Finding, MachineStep, Miscompile, Run, RunValues, Setup, StageCheck,
};
use protocol::message::Pointer;
use protocol::{Pane, Program, Stage, request};

pub use self::check::{fault_banner, mismatch_problem};
use self::reduce::{Format, Reduction};
use crate::action::Action as PageAction;
use crate::layout::{Axis, Node};
use crate::mode::Tool;
use crate::query::Query;
use crate::results::Shared;
use crate::rows::{IntoRows, RowSource};
use crate::session::Session;

const fn column(name: &'static str, children: &'static [(Node, f32)]) -> Node {
    Node::Group { name, axis: Axis::Column, children }
}

const INPUT: Node = column(
    "input",
    &[
        (Node::Pane(Pane::Source), 60.0),
        (Node::Pane(Pane::Hex), 25.0),
        (Node::Pane(Pane::Problems), 15.0),
    ],
);

/// Links store its size under the name `hunt`.
const DIAGNOSIS: Node = column(
    "hunt",
    &[
        (Node::Pane(Pane::Check), 42.0),
        (Node::Pane(Pane::Inputs), 30.0),
        (Node::Pane(Pane::Reduce), 28.0),
    ],
);

const OUTPUT: Node = column(
    "output",
    &[
        (Node::Pane(Pane::Nir), 23.0),
        (Node::Pane(Pane::Lowered), 23.0),
        (Node::Pane(Pane::Schedule), 24.0),
        (Node::Pane(Pane::Debugger), 30.0),
    ],
);

/// The layout while the words of a link run in place of the compiler's.
const KEPT_OUTPUT: Node = column(
    "output",
    &[
        (Node::Pane(Pane::Nir), 30.0),
        (Node::Pane(Pane::Kept), 40.0),
        (Node::Pane(Pane::Debugger), 30.0),
    ],
);

const WORKSPACE: Node = Node::Group {
    name: "workspace",
    axis: Axis::Row,
    children: &[(INPUT, 30.0), (DIAGNOSIS, 25.0), (OUTPUT, 45.0)],
};

const KEPT_WORKSPACE: Node = Node::Group {
    name: "workspace",
    axis: Axis::Row,
    children: &[(INPUT, 30.0), (DIAGNOSIS, 25.0), (KEPT_OUTPUT, 45.0)],
};

/// The worker's responses, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {
    /// The last run. Its values and the link's words have been moved to the next two fields.
    run: Option<Result<Run, String>>,
    run_values: Option<Shared<RunValues>>,
    kept: Option<Shared<dyn RowSource>>,
    step: Option<MachineStep>,
    /// The user has stepped, so the next step that comes is selected.
    selects_step: bool,
    /// The last program that was checked, and how that went.
    checked: Option<(Program, Result<Vec<StageCheck>, String>)>,
    reduction: Option<Reduction>,
    exporting: Option<Format>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Goes to the mismatch in this stage.
    Show(Stage),
    OtherInputs,
    StepTo(u32),
    /// Forgets the words of a link.
    DropKept,
    Reduce,
    Stop,
    Export(Format),
}

pub fn act(session: &mut Session, action: Action) {
    let (state, model) = (&mut session.state.debug, &mut session.debug);
    match action {
        Action::Show(stage) => {
            let finding = findings(session).find(|it| it.miscompile.stage == Some(stage)).cloned();
            finding.into_iter().for_each(|finding| show(session, &finding));
        }
        Action::OtherInputs => {
            state.case = Case { seed: state.case.seed.wrapping_add(1), ..Case::default() };
        }
        Action::StepTo(step) => (state.step, model.selects_step) = (step, true),
        Action::DropKept => (state.miscompile, state.step, model.kept) = (None, 0, None),
        Action::Reduce => reduce::start(session),
        Action::Stop => model.reduction.iter_mut().for_each(Reduction::stop),
        Action::Export(format) => model.exporting = Some(format),
    }
}

/// The results of the check, once the program as it now stands has been checked.
fn checks(session: &Session) -> Option<&Result<Vec<StageCheck>, String>> {
    let (program, checks) = session.debug.checked.as_ref()?;
    (*program == session.state.program).then_some(checks)
}

fn findings(session: &Session) -> impl Iterator<Item = &Finding> {
    checks(session).into_iter().flatten().flatten().filter_map(|check| check.finding.as_ref())
}

/// The mismatch that the state holds, unless the program has changed since.
fn miscompile(session: &Session) -> Option<&Miscompile> {
    let held = session.state.debug.miscompile.as_ref()?;
    (held.program == debug::digest(&session.state.program)).then_some(held)
}

/// Goes to the failing inputs, the first wrong pass and the operation at fault.
fn show(session: &mut Session, finding: &Finding) {
    if let Some(stage) = finding.miscompile.stage {
        session.act(PageAction::SetStage(stage));
    }
    session.act(PageAction::ChoosePass(None));
    session.deselect();
    (session.state.debug, session.state.pass) = (finding.state(), finding.pass.clone());
    if let Some(origin) = finding.origin {
        session.act(PageAction::Select(Pointer::Origin(origin)));
    }
}

fn setup(session: &Session) -> Setup {
    let state = &session.state;
    Setup {
        stage: session.stage(),
        case: state.debug.case.clone(),
        fixed: state.program.options.inputs.clone(),
        kept: miscompile(session)
            .filter(|it| it.stage == state.stage)
            .and_then(|it| it.code.clone()),
    }
}

pub struct Debug;

impl Tool for Debug {
    fn workspace(&self, session: &Session) -> &'static Node {
        if session.debug.kept.is_some() { &KEPT_WORKSPACE } else { &WORKSPACE }
    }

    fn queries(&self, session: &Session) -> Vec<Query> {
        let (setup, state) = (setup(session), &session.state);
        let run = request::Run { setup: setup.clone(), pass: state.pass.clone() };
        vec![
            Query::new(run, |session, run| session.debug.keep_run(run)),
            Query::new(request::GetMachineStep { setup, index: state.debug.step }, keep_step),
        ]
    }

    fn job(&self, session: &Session) -> Option<Query> {
        let is_check_due = session.is_current() && checks(session).is_none();
        let check = || {
            let request = request::Check { program: session.state.program.clone() };
            Query::new(request, |session, report| match report.stages {
                Ok(checks) => keep_checks(session, checks),
                Err(cause) => Debug.job_failed(session, cause),
            })
        };
        reduce::job(session).or_else(|| is_check_due.then(check))
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        if session.debug.exporting.take().is_some() {
            session.notify(format!("Nothing was exported: {cause}."));
        } else if reduce::job(session).is_some() {
            reduce::receive(session, Err(cause));
        } else {
            session.debug.checked = Some((session.state.program.clone(), Err(cause)));
        }
    }

    fn run_values(&self, session: &Session) -> Option<Shared<RunValues>> {
        session.debug.run_values.clone()
    }
}

impl Model {
    fn keep_run(&mut self, mut run: Result<Run, String>) {
        let good = run.as_mut().ok();
        let (run_values, kept) =
            good.map(|it| (std::mem::take(&mut it.values), it.kept.take())).unzip();
        self.run_values = run_values.map(Shared::new);
        self.kept = kept.flatten().map(IntoRows::into_rows);
        self.run = Some(run);
    }
}

fn keep_step(session: &mut Session, step: Option<MachineStep>) {
    session.debug.step = step;
    let Some(step) = &session.debug.step else { return };
    let origin = step.operations.iter().rev().find_map(|operation| operation.origin);
    // The origins of a link's words mean nothing in the other panes.
    if std::mem::take(&mut session.debug.selects_step)
        && session.debug.kept.is_none()
        && let Some(origin) = origin
    {
        session.act(PageAction::Select(Pointer::Origin(origin)));
    }
}

/// A new mismatch is shown at once. One that a link came with is shown as its sender left it, and
/// one that stays while the user types must not move the editor.
fn keep_checks(session: &mut Session, checks: Vec<StageCheck>) {
    let program = session.state.program.clone();
    let was_typed = session.debug.checked.as_ref().is_some_and(|(earlier, checks)| {
        earlier.sources != program.sources && checks.iter().flatten().any(|it| it.finding.is_some())
    });
    session.debug.checked = Some((program, Ok(checks)));
    if miscompile(session).is_some() {
        return;
    }
    let is_on_show = |finding: &&Finding| finding.miscompile.stage == session.state.stage;
    let finding = findings(session).find(is_on_show).or(findings(session).next()).cloned();
    match finding {
        Some(finding) if was_typed => session.state.debug = finding.state(),
        Some(finding) => show(session, &finding),
        None => session.state.debug.miscompile = None,
    }
}
