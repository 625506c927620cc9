//! The panes of the Learn mode, but for the lessons.

mod board;
mod bound;
mod knobs;
mod side;
mod why;

use std::rc::Rc;

pub use board::board;
pub use bound::bound;
use protocol::learn::Subject;
use protocol::message::Pointer;
pub use side::graph;
pub use why::why;
use yew::prelude::*;

use super::board_view::BoardView;
use super::figures::ranges::Ranges;
use super::figures::viewer::FigureViewer;
use super::figures::{self, Figure};
use super::{Action, does};
use crate::action::Action as PageAction;
use crate::components::icons::Icon;
use crate::components::{Page, output, placeholder};
use crate::export;
use crate::results::Shared;

fn ranges(page: &Page, board_view: BoardView) -> (Html, Html) {
    match Ranges::new(board_view) {
        Some(ranges) => figure_with_button(page, "live-ranges", Rc::new(ranges)),
        None => (Html::default(), no_registers(board_view)),
    }
}

fn no_registers(board_view: BoardView) -> Html {
    let text = "No value of this shader needs a register. Try a longer one.";
    board_view.allocation().map(|_| placeholder(text)).unwrap_or_default()
}

/// The button that saves a figure, and the figure.
fn figure_with_button(page: &Page, name: &'static str, figure: Rc<dyn Figure>) -> (Html, Html) {
    let saved = figure.clone();
    (save_button(name, move || figures::file(&*saved)), viewer(page, name, figure))
}

fn viewer(page: &Page, name: &'static str, figure: Rc<dyn Figure>) -> Html {
    let (is_stale, is_presenting) =
        (page.session.learn.is_stale, page.session.state.learn.is_presenting);
    html! { <><FigureViewer key={name} class={name} figure={Shared(figure)} {is_stale} {is_presenting} act={&page.act} /></> }
}

fn save_button(name: &'static str, file: impl Fn() -> String + 'static) -> Html {
    let save = move |_| export::download(&format!("{name}.svg"), file().as_bytes());
    Icon::Download.button(&format!("Save the {} as SVG", name.replace('-', " ")), save.into())
}

fn button(page: &Page, label: &'static str, help: &'static str, action: Option<Action>) -> Html {
    let (disabled, onclick) = (action.is_none(), action.map(|action| does(page, action)));
    html! { <button class="control" data-help={help} {disabled} {onclick}>{label}</button> }
}

/// An operation's name, which selects it.
fn chip(page: &Page, board_view: BoardView, index: u32) -> Html {
    let Some(operation) = board_view.operation(index) else { return Html::default() };
    let select = Action::Select(Some(Subject::Operation(index)));
    html! {
        <button
            class={classes!("chip", board_view.session.results.marks().classes(Some(operation.origin)))}
            aria-pressed={(board_view.held() == Some(index)).to_string()}
            data-title={operation.detail.clone()}
            data-help=""
            onpointerdown={does(page, select.clone())}
            onclick={does(page, select)}
            onpointerenter={page.does(PageAction::Point(Some(Pointer::Origin(operation.origin))))}
            onpointerleave={page.does(PageAction::Point(None))}
        >{&operation.name}</button>
    }
}

fn why_empty(page: &Page) -> Html {
    let session = page.session;
    let error = session.results.errors().next();
    match (error, &session.learn.blocks) {
        _ if session.results.outcome.is_none() => output::why_empty(page),
        _ if session.imported().is_some() => placeholder(
            "This code was read from the text, so there is no scheduler to replay. For a log, \
             choose NIR under “Read as” to see how Slotscope schedules it.",
        ),
        (Some(_), _) => placeholder("The source does not compile. Mend it, or choose a lesson."),
        _ if !session.state.program.has_stage(session.stage()) => {
            placeholder("This stage has no source. Type some, or choose a lesson.")
        }
        (None, None) if !session.learn.is_stale => placeholder("Compiling…"),
        (None, Some(blocks)) if !blocks.is_empty() => Html::default(),
        _ => placeholder(
            "Nothing is scheduled here. Choose a target that has machine code, and a shader \
             that computes something.",
        ),
    }
}
