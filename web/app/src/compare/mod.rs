//! The Compare mode: two compilations side by side.

use slotscope_view::message::{Answer, Question};

use crate::layout::{Node, WORKSPACE};
use crate::mode::Tool;
use crate::session::Session;

/// What the worker has said, and whatever else a link does not keep.
#[derive(Default)]
pub struct Model {}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {}

pub fn act(_session: &mut Session, action: Action) {
    match action {}
}

pub struct Compare;

impl Tool for Compare {
    fn workspace(&self, _session: &Session) -> &'static Node {
        &WORKSPACE
    }

    fn hear(&self, _session: &mut Session, _question: Question, _answer: Answer) {}
}
