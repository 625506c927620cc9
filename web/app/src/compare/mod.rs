//! The Compare mode: two compilations side by side.

mod differences;
mod figures;
mod table;
mod targets;

use std::collections::BTreeMap;

use protocol::compare::{self, Comparison, Measure};
use protocol::message::{Answer, Question, View};
use protocol::{DiffStyle, Program};

use crate::layout::{Axis, Node, Pane};
use crate::mode::{Mode, Tool};
use crate::results::{DiffSheets, Kept};
use crate::session::Session;

/// What can be compared: its name in links, its title, and its view unless it is the source.
const SUBJECTS: [(&str, &str, Option<View>); 8] = [
    ("", "Assembly", Some(View::Assembly)),
    ("schedule", "Schedule", Some(View::Schedule)),
    ("regalloc", "Registers", Some(View::Registers)),
    ("hex", "Hex", Some(View::Encoding)),
    ("ir", "Lowered IR", Some(View::Lowered)),
    ("nir", "NIR", Some(View::Nir)),
    ("glsl-ir", "GLSL IR", Some(View::GlslIr)),
    ("source", "Source", None),
];

const WORKSPACE: Node =
    Node::Group { name: "workspace", axis: Axis::Row, children: &[(INPUT, 33.0), (OUTPUT, 67.0)] };

const INPUT: Node = Node::Group {
    name: "input",
    axis: Axis::Column,
    children: &[(Node::Pane(Pane::Source), 84.0), (Node::Pane(Pane::Problems), 16.0)],
};

const OUTPUT: Node = Node::Group {
    name: "output",
    axis: Axis::Column,
    children: &[(SUMMARY, 29.0), (Node::Pane(Pane::Tool(&differences::PANE)), 71.0)],
};

const SUMMARY: Node = Node::Group {
    name: "summary",
    axis: Axis::Row,
    children: &[
        (Node::Pane(Pane::Tool(&figures::PANE)), 56.0),
        (Node::Pane(Pane::Tool(&targets::PANE)), 44.0),
    ],
};

/// What the worker has said.
#[derive(Default)]
pub struct Model {
    measures: Option<[Measure; 2]>,
    /// The last diff, and the view that it is of.
    diff: Option<(Option<View>, Kept<DiffSheets>)>,
    /// By target. Those in `measured` are about its program and stage, and the rest are older.
    targets: BTreeMap<String, Measure>,
    measured: (Program, String, Vec<String>),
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
    /// Makes the baseline the editor's text for this target, with the present options.
    Target(String),
    Clear,
    Show(String),
    SetStyle(DiffStyle),
}

pub fn act(session: &mut Session, action: Action) {
    let state = &mut session.state;
    let (baseline, label) = match action {
        Action::Against { baseline, label } => (Some(baseline), label),
        Action::Pin => (Some(state.program.clone()), state.title.clone()),
        Action::Target(target) => {
            (Some(Program { target, sources: Vec::new(), ..state.program.clone() }), String::new())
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

/// One of [`SUBJECTS`].
fn subject(session: &Session) -> (&'static str, &'static str, Option<View>) {
    let chosen = SUBJECTS.into_iter().find(|subject| subject.0 == session.state.compare.view);
    chosen.unwrap_or(SUBJECTS[0])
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

    fn questions(&self, session: &Session) -> Vec<Question> {
        let (state, view) = (&session.state, subject(session).2);
        let against =
            |baseline| compare::Question::Against { baseline, stage: state.stage.clone(), view };
        Vec::from_iter(
            state.compare.baseline_for(&state.program).map(against).map(Question::Compare),
        )
    }

    fn job(&self, session: &Session) -> Option<Question> {
        let (state, (program, stage, done)) = (&session.state, &session.compare.measured);
        let is_wanted = session.is_current()
            && !targets::is_stale(session)
            && session.is_visible(Pane::Tool(&targets::PANE));
        let is_same = (program, stage) == (&state.program, &state.stage);
        let mut waiting = targets::of(session).filter(|it| !is_same || !done.contains(&it.name));
        let target = waiting.next().filter(|_| is_wanted)?.name.clone();
        let (program, stage) = (Program { target, ..state.program.clone() }, state.stage.clone());
        Some(Question::Compare(compare::Question::Measure { program, stage }))
    }

    fn hear(&self, session: &mut Session, question: Question, answer: Answer) {
        let Question::Compare(question) = question else { return };
        match (question, answer) {
            (
                compare::Question::Against { view, .. },
                Answer::Compare(compare::Answer::Against(it)),
            ) => {
                session.compare.keep(view, *it);
            }
            (
                compare::Question::Measure { program, .. },
                Answer::Compare(compare::Answer::Measure(it)),
            ) => {
                keep_measure(session, program.target, it);
            }
            (compare::Question::Measure { program, .. }, _) => {
                keep_measure(session, program.target, Measure::default());
            }
            (compare::Question::Against { .. }, _) => {}
        }
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        if let Some(Question::Compare(compare::Question::Measure { program, .. })) =
            self.job(session)
        {
            keep_measure(
                session,
                program.target,
                Measure { error: Some(cause), ..Measure::default() },
            );
        }
    }
}

fn keep_measure(
    Session { state, compare: model, .. }: &mut Session,
    target: String,
    measure: Measure,
) {
    if (&model.measured.0, &model.measured.1) != (&state.program, &state.stage) {
        model.measured = (state.program.clone(), state.stage.clone(), Vec::new());
    }
    model.measured.2.push(target.clone());
    model.targets.insert(target, measure);
}

impl Model {
    fn keep(&mut self, view: Option<View>, Comparison { before, after, diff }: Comparison) {
        // Only an error in the text being typed leaves the last diff standing.
        let is_typing = after.error.is_some() && before.error.is_none();
        let last = self.diff.take().filter(|last| is_typing && last.0 == view);
        self.diff = match diff {
            Some(diff) => Some((view, Kept { value: DiffSheets::new(diff), stale: false })),
            None => last.map(|(view, kept)| (view, Kept { stale: true, ..kept })),
        };
        self.measures = Some([before, after]);
    }
}
