//! The Debug mode: running a program, checking it, and shrinking a failure.

mod check;
mod debugger;
mod inputs;
mod reduce;

use protocol::Program;
use protocol::debug::{self, Case, Finding, Miscompile, Readings, Run, Setup, StageCheck, Step};
use protocol::message::{Answer, Pointer, Question};

pub use self::check::{fault_banner, mismatch_problem};
use self::reduce::{Format, Reduction};
use crate::action::Action as PageAction;
use crate::layout::{Axis, Node, Pane};
use crate::mode::Tool;
use crate::results::Shared;
use crate::session::Session;
use crate::sheets::{self, Sheet};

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

const HUNT: Node = column(
    "hunt",
    &[
        (Node::Pane(Pane::Tool(&check::PANE)), 42.0),
        (Node::Pane(Pane::Tool(&inputs::PANE)), 30.0),
        (Node::Pane(Pane::Tool(&reduce::PANE)), 28.0),
    ],
);

const OUTPUT: Node = column(
    "output",
    &[
        (Node::Pane(Pane::Nir), 23.0),
        (Node::Pane(Pane::Lowered), 23.0),
        (Node::Pane(Pane::Schedule), 24.0),
        (Node::Pane(Pane::Tool(&debugger::PANE)), 30.0),
    ],
);

/// While the words of a link run in the place of the compiler's.
const KEPT_OUTPUT: Node = column(
    "output",
    &[
        (Node::Pane(Pane::Nir), 30.0),
        (Node::Pane(Pane::Tool(&debugger::KEPT_PANE)), 40.0),
        (Node::Pane(Pane::Tool(&debugger::PANE)), 30.0),
    ],
);

const WORKSPACE: Node = Node::Group {
    name: "workspace",
    axis: Axis::Row,
    children: &[(INPUT, 30.0), (HUNT, 25.0), (OUTPUT, 45.0)],
};

const KEPT_WORKSPACE: Node = Node::Group {
    name: "workspace",
    axis: Axis::Row,
    children: &[(INPUT, 30.0), (HUNT, 25.0), (KEPT_OUTPUT, 45.0)],
};

/// What the worker has said, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {
    /// Its readings and kept words are moved to the next two.
    run: Option<Result<Run, String>>,
    readings: Option<Shared<Readings>>,
    kept: Option<Shared<dyn Sheet>>,
    step: Option<Step>,
    /// The user has stepped, so the next step that comes is selected.
    follows_step: bool,
    /// The last program that was checked, and how that went.
    checked: Option<(Program, Result<Vec<StageCheck>, String>)>,
    reduction: Option<Reduction>,
    exporting: Option<Format>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Goes to the mismatch in this stage.
    Show(String),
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
            let finding = findings(session).find(|it| it.miscompile.stage == stage).cloned();
            finding.into_iter().for_each(|finding| show(session, &finding));
        }
        Action::OtherInputs => {
            state.case = Case { seed: state.case.seed.wrapping_add(1), ..Case::default() };
        }
        Action::StepTo(step) => (state.step, model.follows_step) = (step, true),
        Action::DropKept => (state.miscompile, state.step, model.kept) = (None, 0, None),
        Action::Reduce => reduce::start(session),
        Action::Stop => model.reduction.iter_mut().for_each(Reduction::stop),
        Action::Export(format) => model.exporting = Some(format),
    }
}

/// Nothing until the program as it stands has been checked.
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
    session.act(PageAction::SetStage(finding.miscompile.stage.clone()));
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
        target: state.program.target.clone(),
        stage: state.stage.clone(),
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

    fn questions(&self, session: &Session) -> Vec<Question> {
        let (setup, state) = (setup(session), &session.state);
        let run = debug::Question::Run(setup.clone(), state.pass.clone());
        [run, debug::Question::Step(setup, state.debug.step)].map(Question::Debug).into()
    }

    fn job(&self, session: &Session) -> Option<Question> {
        let is_due = session.is_current() && checks(session).is_none();
        let check = || is_due.then(|| debug::Question::Check(session.state.program.clone()));
        reduce::job(session).or_else(check).map(Question::Debug)
    }

    fn hear(&self, session: &mut Session, question: Question, answer: Answer) {
        use debug::{Answer as Said, Question as Asked};
        let Question::Debug(question) = question else { return };
        let answer = if let Answer::Debug(answer) = answer { Some(answer) } else { None };
        match (question, answer) {
            (_, Some(Said::Run(run))) => session.debug.keep_run(run.map(|run| *run)),
            (_, Some(Said::Step(step))) => keep_step(session, step),
            (Asked::Step(..), _) => session.debug.step = None,
            (_, Some(Said::Check(checks))) => keep_checks(session, checks),
            (_, Some(Said::Reduce(outcome))) => reduce::hear(session, *outcome),
            (_, Some(Said::Export(export))) => reduce::download(session, export),
            _ => self.job_failed(session, "the inputs or the target make no sense".into()),
        }
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        if session.debug.exporting.take().is_some() {
            session.notify(format!("Nothing was exported: {cause}."));
        } else if reduce::job(session).is_some() {
            reduce::hear(session, Err(cause));
        } else {
            session.debug.checked = Some((session.state.program.clone(), Err(cause)));
        }
    }

    fn readings(&self, session: &Session) -> Option<Shared<Readings>> {
        session.debug.readings.clone()
    }
}

impl Model {
    fn keep_run(&mut self, mut run: Result<Run, String>) {
        let good = run.as_mut().ok();
        let (readings, kept) =
            good.map(|it| (std::mem::take(&mut it.readings), it.kept.take())).unzip();
        self.readings = readings.map(Shared::new);
        self.kept = kept.flatten().map(Answer::Schedule).and_then(sheets::of);
        self.run = Some(run);
    }
}

fn keep_step(session: &mut Session, step: Step) {
    let origin = step.operations.iter().rev().find_map(|operation| operation.origin);
    let follows = std::mem::take(&mut session.debug.follows_step) && session.debug.kept.is_none();
    session.debug.step = Some(step);
    if let Some(origin) = origin.filter(|_| follows) {
        session.act(PageAction::Select(Pointer::Origin(origin)));
    }
}

/// A new mismatch is shown at once. One that a link came with is on show as its sender left it, and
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
