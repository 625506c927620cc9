//! The Debug mode: running a program, checking it, and shrinking a failure.

pub mod check;
pub mod debugger;
mod faults;
pub mod inputs;
pub mod patch;
pub mod reduce;
mod results;

use protocol::debug::{self, Case, Finding, MachineStep, Miscompile, Run, RunValues, Setup};
use protocol::message::Pointer;
use protocol::{Mode, Pane, Patch, Program, Stage, request};

pub use self::check::mismatch_problem;
pub use self::faults::fault_banner;
use self::reduce::{Format, Reduction};
use crate::action::Action as PageAction;
use crate::layout::{Axis, Node, column, row};
use crate::mode::Tool;
use crate::query::Query;
use crate::results::Shared;
use crate::rows::{IntoRows, RowSource};
use crate::session::Session;

const INPUT: Node =
    column("input", &[(Node::Pane(Pane::Source), 80.0), (Node::Pane(Pane::Problems), 20.0)]);

/// Links store its size under the name `hunt`.
const DIAGNOSIS: Node =
    column("hunt", &[(Node::Pane(Pane::Check), 58.0), (Node::Pane(Pane::Inputs), 42.0)]);

const fn stack(panes: &'static [(Node, f32)]) -> Node {
    Node::Group { name: "code", axis: Axis::Stack, children: panes }
}

const CODE: Node = stack(&[
    (Node::Pane(Pane::Schedule), 100.0),
    (Node::Pane(Pane::Lowered), 100.0),
    (Node::Pane(Pane::Nir), 100.0),
    (Node::Pane(Pane::Hex), 100.0),
    (Node::Pane(Pane::Patch), 100.0),
]);
/// What is shown while the words of a link run in place of the compiler's.
const KEPT_CODE: Node = stack(&[(Node::Pane(Pane::Kept), 100.0), (Node::Pane(Pane::Nir), 100.0)]);

const DEBUGGER: (Node, f32) = (Node::Pane(Pane::Debugger), 42.0);
const NEXT_STEP: (Node, f32) = (Node::Pane(Pane::Reduce), 36.0);
const OUTPUT: Node = column("output", &[DEBUGGER, (CODE, 58.0), NEXT_STEP]);
const KEPT_OUTPUT: Node = column("output", &[DEBUGGER, (KEPT_CODE, 58.0), NEXT_STEP]);

const WORKSPACE: Node = row("workspace", &[(INPUT, 28.0), (DIAGNOSIS, 28.0), (OUTPUT, 44.0)]);

const KEPT_WORKSPACE: Node =
    row("workspace", &[(INPUT, 28.0), (DIAGNOSIS, 28.0), (KEPT_OUTPUT, 44.0)]);

/// The worker's responses, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {
    /// The last run. Its values and the link's words have been moved to the next two fields.
    run: Option<Result<Run, String>>,
    run_values: Option<Shared<RunValues>>,
    kept: Option<Shared<dyn RowSource>>,
    step: Option<MachineStep>,
    unpatched: Option<Patch>,
    /// The user has stepped, so the next step that comes is selected.
    selects_step: bool,
    /// The last program whose check this mode has reacted to, and whether it had a mismatch.
    followed: Option<(Program, bool)>,
    reduction: Option<Reduction>,
    exporting: Option<Format>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Goes to the mismatch in this stage.
    Show(Stage),
    /// Opens the mode on the first mismatch, whichever shader of a log has it.
    FindFailure,
    /// Does that for one shader of a log.
    FindFailureIn(u32),
    OtherInputs,
    StepTo(u32),
    StepBy(i32),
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
            let finding = session.findings().find(|it| it.miscompile.stage == Some(stage)).cloned();
            finding.into_iter().for_each(|finding| show(session, &finding));
        }
        Action::FindFailure => {
            session.checks.seeks_failure = true;
            session.act(PageAction::SetMode(Mode::Debug));
        }
        Action::FindFailureIn(number) => {
            session.act(PageAction::PickShader(Some(number)));
            session.checks.seeks_failure = true;
        }
        Action::StepBy(steps) => {
            // The step on show may be several presses behind the one that was asked for.
            let last = model.step.as_ref().map_or(0, |step| step.count - 1);
            (state.step, model.selects_step) =
                (state.step.min(last).saturating_add_signed(steps).min(last), true);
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
        let mut queries = vec![
            Query::new(run, |session, run| session.debug.keep_run(run)),
            Query::new(request::GetMachineStep { setup, index: state.debug.step }, keep_step),
        ];
        let unpatched =
            Query::new(request::GetUnpatched { stage: session.stage() }, |session, it| {
                session.debug.unpatched = it
            });
        queries.extend(session.is_visible(Pane::Patch).then_some(unpatched));
        queries
    }

    fn job(&self, session: &Session) -> Option<Query> {
        reduce::job(session)
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        if session.debug.exporting.take().is_some() {
            session.notify(format!("Nothing was exported: {cause}."));
        } else {
            reduce::receive(session, Err(cause));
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

/// The mismatch of the stage on show, or else of the first stage that has one.
fn first_finding(session: &Session) -> Option<Finding> {
    let is_on_show = |finding: &&Finding| finding.miscompile.stage == session.state.stage;
    session.findings().find(is_on_show).or(session.findings().next()).cloned()
}

pub fn show_first_finding(session: &mut Session) {
    first_finding(session).into_iter().for_each(|finding| show(session, &finding));
    session.debug.followed = Some((session.state.program.clone(), true));
}

/// A new mismatch is shown at once. One that a link came with is shown as its sender left it, and
/// one that stays while the user types must not move the editor.
pub fn follow_report(session: &mut Session) {
    let (program, finding) = (session.state.program.clone(), first_finding(session));
    let earlier = session.debug.followed.replace((program.clone(), finding.is_some()));
    if earlier.as_ref().is_some_and(|it| it.0 == program) || miscompile(session).is_some() {
        return;
    }
    let was_typed = earlier.is_some_and(|(earlier, was_wrong)| {
        was_wrong && !earlier.has_texts_of(&program)
            || earlier.options.patches != program.options.patches
    });
    match finding {
        Some(finding) if was_typed => session.state.debug = finding.state(),
        Some(finding) => show(session, &finding),
        None => session.state.debug.miscompile = None,
    }
}
