//! The Compare mode: two compilations side by side.

use slotscope_view::Program;
use slotscope_view::message::{Answer, Question};

use crate::layout::{Node, WORKSPACE};
use crate::mode::{Mode, Tool};
use crate::session::Session;

/// What the worker has said, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Opens the mode, with the open program against this one.
    Against { baseline: Program, label: String },
}

pub fn act(session: &mut Session, action: Action) {
    match action {
        Action::Against { baseline, label } => {
            (session.state.compare.baseline, session.state.compare.label) = (Some(baseline), label);
            session.act(crate::action::Action::SetMode(Mode::Compare));
        }
    }
}

pub struct Compare;

impl Tool for Compare {
    fn workspace(&self, _session: &Session) -> &'static Node {
        &WORKSPACE
    }

    fn hear(&self, _session: &mut Session, _question: Question, _answer: Answer) {}
}
