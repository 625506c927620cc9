//! The Compare mode: two compilations side by side.

pub mod differences;
pub mod figures;
mod table;
pub mod targets;

use std::collections::BTreeMap;

use protocol::compare::{Comparison, Measure, Subject};
use protocol::message::View;
use protocol::{DiffStyle, Mode, Pane, Program, Stage, request};

use crate::layout::{Node, column, row};
use crate::mode::Tool;
use crate::query::Query;
use crate::results::{DiffStyles, LastGood};
use crate::session::Session;

const WORKSPACE: Node = row("workspace", &[(INPUT, 33.0), (OUTPUT, 67.0)]);

const INPUT: Node =
    column("input", &[(Node::Pane(Pane::Source), 84.0), (Node::Pane(Pane::Problems), 16.0)]);

const OUTPUT: Node = column("output", &[(SUMMARY, 29.0), (Node::Pane(Pane::Differences), 71.0)]);

const SUMMARY: Node =
    row("summary", &[(Node::Pane(Pane::Changes), 56.0), (Node::Pane(Pane::Targets), 44.0)]);

/// The worker's responses.
#[derive(Default)]
pub struct Model {
    measures: Option<[Measure; 2]>,
    /// The last diff, and the view that it is of.
    diff: Option<(Option<View>, LastGood<DiffStyles>)>,
    differs_elsewhere: bool,
    /// The baseline, and the open side's target and stage, that the fields above are about.
    sides: Option<(Option<Program>, String, Stage)>,
    /// The figures by target. Those that `measured` does not list are of an earlier program.
    targets: BTreeMap<String, Measure>,
    measured: Option<Measured>,
}

/// The targets that have been measured for one program and stage.
struct Measured {
    program: Program,
    stage: Stage,
    targets: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Opens the mode, with the open program against this one.
    Against {
        baseline: Program,
        label: String,
    },
    /// Makes the open program the baseline, with its present text.
    Pin,
    /// Makes the baseline the editor's text for this target, with the present options. If a text is
    /// pinned, it stays, and both sides move to the target.
    Target(String),
    Clear,
    Show(Subject),
    SetStyle(DiffStyle),
}

fn has_pinned_text(session: &Session) -> bool {
    session.state.compare.baseline.as_ref().is_some_and(|baseline| !baseline.sources.is_empty())
}

pub fn act(session: &mut Session, action: Action) {
    if let Action::Target(target) = &action
        && has_pinned_text(session)
    {
        session.state.compare.baseline.iter_mut().for_each(|it| it.target.clone_from(target));
        session.act(crate::action::Action::SetTarget(target.clone()));
        return;
    }
    let state = &mut session.state;
    let (baseline, label) = match action {
        Action::Against { baseline, label } => (Some(baseline), label),
        Action::Pin => (Some(state.program.clone()), state.title.clone()),
        Action::Target(target) => {
            (Some(Program { target, sources: Vec::new(), ..state.program.as_own() }), String::new())
        }
        Action::Clear => (None, String::new()),
        Action::Show(view) => return state.compare.view = view,
        Action::SetStyle(style) => return state.compare.style = Some(style),
    };
    if baseline.is_none() {
        (session.compare.measures, session.compare.diff) = (None, None);
    }
    (state.compare.baseline, state.compare.label) = (baseline, label);
    if session.mode() != Mode::Compare {
        session.act(crate::action::Action::SetMode(Mode::Compare));
    }
}

fn target_label(session: &Session, name: &str) -> String {
    let mut targets = session.catalog.iter().flat_map(|catalog| &catalog.targets);
    targets.find(|it| it.choice.name == name).map_or(name, |it| &it.choice.label).to_owned()
}

pub struct Compare;

impl Tool for Compare {
    fn workspace(&self, _session: &Session) -> &'static Node {
        &WORKSPACE
    }

    fn queries(&self, session: &Session) -> Vec<Query> {
        let (state, view) = (&session.state, session.state.compare.view.view());
        let query = |baseline| {
            let request = request::Compare { baseline, stage: session.stage(), view };
            Query::new(request, move |session, comparison| {
                keep_comparison(session, view, comparison)
            })
        };
        Vec::from_iter(state.compare.baseline_for(&state.program).map(query))
    }

    fn job(&self, session: &Session) -> Option<Query> {
        let target = next_target(session)?;
        let program = Program { target: target.clone(), ..session.state.program.as_own() };
        let request = request::Measure { program, stage: session.stage() };
        Some(Query::new(request, |session, measure| keep_measure(session, target, measure)))
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        if let Some(target) = next_target(session) {
            keep_measure(session, target, Measure { error: Some(cause), ..Measure::default() });
        }
    }
}

/// The targets that have been measured for the program and stage as they now stand.
fn measured_targets(session: &Session) -> &[String] {
    match &session.compare.measured {
        Some(it) if it.program == session.state.program && it.stage == session.stage() => {
            &it.targets
        }
        _ => &[],
    }
}

fn next_target(session: &Session) -> Option<String> {
    if !session.is_current() || targets::is_stale(session) || !session.is_visible(Pane::Targets) {
        return None;
    }
    let done = measured_targets(session);
    targets::of(session).map(|target| &target.name).find(|name| !done.contains(name)).cloned()
}

fn keep_measure(session: &mut Session, target: String, measure: Measure) {
    let mut targets = measured_targets(session).to_vec();
    targets.push(target.clone());
    let (program, stage) = (session.state.program.clone(), session.stage());
    session.compare.measured = Some(Measured { program, stage, targets });
    session.compare.targets.insert(target, measure);
}

fn keep_comparison(session: &mut Session, view: Option<View>, comparison: Comparison) {
    let Comparison { before, after, diff, differs_elsewhere } = comparison;
    let state = &session.state;
    let sides =
        Some((state.compare.baseline.clone(), state.program.target.clone(), session.stage()));
    let model = &mut session.compare;
    // Only an error in the text being typed leaves the last comparison standing.
    let is_typing = after.error.is_some() && after.stats.is_none() && model.sides == sides;
    let last = model.diff.take().filter(|last| is_typing && last.0 == view);
    model.diff = match diff {
        Some(diff) => Some((view, LastGood { value: DiffStyles::new(diff), stale: false })),
        None => last.map(|(view, kept)| (view, LastGood { stale: true, ..kept })),
    };
    if !is_stale(model) {
        (model.measures, model.differs_elsewhere, model.sides) =
            (Some([before, after]), differs_elsewhere, sides);
    }
}

fn is_stale(model: &Model) -> bool {
    model.diff.as_ref().is_some_and(|(_, kept)| kept.stale)
}
