//! The Learn mode: how a schedule was made, and making one by hand.
//!
//! [`model`] keeps the worker's responses and [`action`] changes the state. [`board_view`] works out from
//! both what is shown, which [`figures`] draw and [`panes`] put into words.

mod action;
mod board_view;
pub mod cycles;
mod figures;
mod hand;
mod keys;
mod layout;
pub mod lessons;
mod model;
pub mod panes;
mod table;

pub use action::{Action, act};
pub use hand::{forget_document, set_aside as set_hand_aside};
pub use model::Model;
use yew::prelude::*;

use crate::components::Page;
use crate::layout::Node;
use crate::mode::Tool;
use crate::query::Query;
use crate::session::Session;

pub struct Learn;

impl Tool for Learn {
    fn workspace(&self, session: &Session) -> &'static Node {
        layout::workspace(session)
    }

    fn queries(&self, session: &Session) -> Vec<Query> {
        model::queries(session)
    }

    fn job(&self, session: &Session) -> Option<Query> {
        model::search(session).or_else(|| cycles::job(session))
    }

    fn overlays(&self, page: &Page) -> Html {
        html! {
            <>
                {keys::keys(page)}
                <lessons::Loader act={actor(page)} is_wanted={page.session.learn.lesson_fault.is_none()} />
                <div class="presenting" hidden={!page.session.state.learn.is_presenting} />
            </>
        }
    }

    fn job_failed(&self, session: &mut Session, cause: String) {
        match session.learn.search_steps.take() {
            Some(_) => session.notify(format!("The search did not finish: {cause}.")),
            None => cycles::fail(session, cause),
        }
    }
}

fn actor(page: &Page) -> Callback<Action> {
    page.act.reform(crate::action::Action::Learn)
}

/// A handler for any event, that does `action`.
fn does<E: 'static>(page: &Page, action: Action) -> Callback<E> {
    page.does(crate::action::Action::Learn(action))
}
