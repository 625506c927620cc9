//! The pane beside the board: the dependences, the live ranges, the interference, a loop's overlap, or
//! the cycles.

use std::rc::Rc;

use protocol::learn::{Activity, Cycles};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{figure_with_button, no_registers, ranges, save_button, viewer, why_empty};
use crate::action::Action as PageAction;
use crate::components::options::{fixed_inputs, select};
use crate::components::{Contents, Page, placeholder};
use crate::learn::board_view::BoardView;
use crate::learn::figures::cycles::Chart;
use crate::learn::figures::graph::Graph;
use crate::learn::figures::interference::Interference;
use crate::learn::figures::overlap::Overlap;
use crate::learn::{Action, actor, cycles, figures};

pub fn graph(page: &Page) -> Contents {
    let (state, board_view) = (&page.session.state.learn, BoardView::of(page.session));
    let (table, shows_chart) =
        (board_view.and_then(BoardView::table), cycles::shows_chart(page.session));
    let second = match state.activity {
        Activity::Scheduler | Activity::ByHand if table.is_some() => Some("Overlap"),
        Activity::Scheduler => Some("Live ranges"),
        _ => None,
    };
    let shows_second = state.shows_ranges && second.is_some();
    let first = if state.activity == Activity::Allocator { "Interference" } else { "Dependences" };
    let mut choices = vec![(first, !shows_chart && !shows_second, Action::ShowRanges(false))];
    choices.extend(
        second.map(|label| (label, !shows_chart && shows_second, Action::ShowRanges(true))),
    );
    if cycles::axis(page.session).is_some() {
        choices.retain(|_| state.activity != Activity::Loops);
        choices.push(("Cycles", shows_chart, Action::ShowCycles));
    }
    let tab = |(label, is_shown, action): (&'static str, _, _)| {
        page.tab(label.into(), is_shown, PageAction::Learn(action))
    };
    let tabs = Some(match choices[..] {
        [(label, ..)] => html! { <h2>{label}</h2> },
        _ => choices.into_iter().map(tab).collect(),
    });
    let (caption, body) = match (board_view, table) {
        (None, _) => (Html::default(), why_empty(page)),
        _ if shows_chart => chart(page),
        (Some(board_view), _) if state.activity == Activity::Allocator => {
            interference(page, board_view)
        }
        (Some(board_view), Some(table)) if shows_second => match Overlap::new(board_view, &table) {
            Some(overlap) => figure_with_button(page, "overlap", Rc::new(overlap)),
            None => {
                (Html::default(), placeholder("The iterations appear here as the table is filled."))
            }
        },
        (Some(board_view), _) if shows_second => ranges(page, board_view),
        (Some(board_view), _) => dependences(page, board_view),
    };
    Contents { tabs, caption, body }
}

fn dependences(page: &Page, board_view: BoardView) -> (Html, Html) {
    let graph = Rc::new(Graph::new(board_view));
    let (shown, extent) = (graph.clone(), graph.extent());
    let save = save_button("dependences", move || figures::file(&shown.whole()));
    (html! { <>{save}<span>{extent}</span></> }, viewer(page, "dependences", graph))
}

fn interference(page: &Page, board_view: BoardView) -> (Html, Html) {
    let Some(ring) = Interference::new(board_view) else {
        return (Html::default(), no_registers(board_view));
    };
    let extent = ring.extent();
    let (save, viewer) = figure_with_button(page, "interference", Rc::new(ring));
    (html! { <>{save}<span>{extent}</span></> }, viewer)
}

fn chart(page: &Page) -> (Html, Html) {
    let (last, axes) = (cycles::last(page.session), page.session.target().map(|it| &it.axes));
    let (save, figure) = match last {
        Some((Ok(Cycles { count, chart: Some(chart) }), is_current)) => {
            let (save, figure) = figure_with_button(page, "cycles", Rc::new(Chart(chart.clone())));
            let text = format!("Your machine takes {count} cycles. {}", chart.help);
            (
                save,
                html! { <div class={classes!("chart", (!is_current).then_some("stale"))}>{figure}<p role="status">{text}</p></div> },
            )
        }
        Some((Err(why), true)) => {
            (Html::default(), placeholder(&format!("There is no count: {why}.")))
        }
        _ => (Html::default(), placeholder("Running the shader on each machine…")),
    };
    let onchange = actor(page).reform(|event: Event| {
        Action::SetCyclesAxis(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    let body = html! {
        <>
            <div class="knobs">
                {select("Vary", axes.into_iter().flatten(), cycles::axis(page.session).unwrap_or_default(), onchange)}
                <label class="inputs" data-help="Uniforms and inputs for the run. Others keep their initialisers, or are 0.">
                    {"Inputs"}{fixed_inputs(page, "n=64")}
                </label>
            </div>
            {figure}
        </>
    };
    (save, body)
}
