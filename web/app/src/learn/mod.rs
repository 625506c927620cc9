//! The Learn mode: how a schedule was made, and making one by hand.
//!
//! [`model`] keeps the worker's answers and [`action`] changes the state. [`study`] works out from
//! both what is on show, which [`figures`] draw and [`panes`] put into words.

mod action;
mod figures;
mod hand;
mod keys;
mod layout;
mod lessons;
mod model;
mod panes;
mod study;

pub use action::{Action, act};
pub use model::Model;
use protocol::message::{Answer, Question};
use yew::prelude::*;

use crate::components::Page;
use crate::layout::Node;
use crate::mode::Tool;
use crate::session::Session;

pub struct Learn;

impl Tool for Learn {
    fn workspace(&self, session: &Session) -> &'static Node {
        layout::workspace(session)
    }

    fn questions(&self, session: &Session) -> Vec<Question> {
        model::questions(session)
    }

    fn job(&self, session: &Session) -> Option<Question> {
        model::search(session)
    }

    fn hear(&self, session: &mut Session, question: Question, answer: Answer) {
        model::hear(session, question, answer);
    }

    fn surround(&self, page: &Page) -> Html {
        html! {
            <>
                {keys::keys(page)}
                <lessons::Loader act={actor(page)} is_wanted={page.session.learn.lesson_fault.is_none()} />
                <div class="presenting" hidden={!page.session.state.learn.is_presenting} />
            </>
        }
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        session.learn.search_steps = None;
        session.notify(format!("The search did not finish: {cause}."));
    }
}

fn actor(page: &Page) -> Callback<Action> {
    page.act.reform(crate::action::Action::Learn)
}

/// A handler for any event, that does `action`.
fn does<E: 'static>(page: &Page, action: Action) -> Callback<E> {
    page.does(crate::action::Action::Learn(action))
}
