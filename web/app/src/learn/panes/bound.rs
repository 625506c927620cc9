//! How good a block's schedule is: its length against each lower bound, and the exact search.

use protocol::learn::{BoundKind, Judgement, Proof, Search, Subject};
use yew::prelude::*;

use super::button;
use crate::components::{Contents, Page};
use crate::learn::board_view::BoardView;
use crate::learn::{Action, does};

/// Only this many bounds are listed, because the lowest say little.
const MAX_BOUNDS: usize = 4;
/// Each further search is this many times longer, up to the limit.
const SEARCH_GROWTH: u32 = 4;
const MAX_SEARCH_STEPS: u32 = 16 * Search::DEFAULT_STEPS;

pub fn bound(page: &Page) -> Contents {
    let Some(board_view) = BoardView::of(page.session) else { return Contents::default() };
    let block = board_view.block;
    let mut lengths =
        Vec::from_iter(block.pipeline.as_ref().map(|it| ("No overlap", it.plain_words)));
    lengths.push(("Compiler", block.summary.words));
    if let Some(Judgement::Scored(score)) =
        if board_view.is_own_hand() { board_view.judgement() } else { None }
    {
        lengths.push(("By hand", score.length));
    }
    lengths.extend(board_view.model.search.as_ref().map(|search| {
        (if search.proof.is_optimal() { "Optimal" } else { "Best found" }, search.words)
    }));
    let longest = lengths.iter().map(|length| length.1).max().unwrap_or(0).max(1);
    let gauge = |name: &str, words: u32| {
        let share = format!("--share:{:.3}", f64::from(words) / f64::from(longest));
        html! { <><span>{name.to_owned()}</span><i ~style={share} /><b>{words}</b></> }
    };
    let limit = |(index, bound): (u32, &protocol::learn::Bound)| {
        let subject = Some(Subject::Bound(index));
        let is_chosen = board_view.state.subject == subject;
        html! {
            <button
                class={classes!("yardstick", (bound.words == block.summary.bound).then_some("binding"))}
                data-help={bound.text.replace('`', "")}
                aria-pressed={is_chosen.to_string()}
                onclick={does(page, Action::Select(subject.filter(|_| !is_chosen)))}
            >{gauge(&bound.name, bound.words)}</button>
        }
    };
    let mut bounds = Vec::from_iter((0..).zip(&block.bounds));
    // The combined bound is the highest, but comes last so that links can keep their indices.
    if bounds.last().is_some_and(|it| it.1.kind == BoundKind::Combined) {
        bounds.rotate_right(1);
    }
    let body = html! {
        <div class={classes!("yardsticks", board_view.model.is_stale.then_some("stale"))} tabindex="0">
            for (name, words) in lengths {
                <div class="yardstick length">{gauge(name, words)}</div>
            }
            <h3>{if block.pipeline.is_some() { "No shorter interval than" } else { "No fewer words than" }}</h3>
            {for bounds.into_iter().take(MAX_BOUNDS).map(limit)}
            if let Some(pipeline) = &block.pipeline {
                <div class="search">{for pipeline.attempts.iter().map(|text| html! { <p>{text}</p> })}</div>
            } else {
                <div class="search" aria-live="polite">{search(page, board_view)}</div>
            }
        </div>
    };
    Contents { body, ..Contents::default() }
}

fn search(page: &Page, board_view: BoardView) -> Html {
    let start = |label, steps| {
        let help = "Tries every schedule of this block, up to a limit of steps.";
        button(page, label, help, Some(Action::Search(Some(steps))))
    };
    match (board_view.model.search_steps, &board_view.model.search) {
        (Some(_), _) => html! {
            <>{button(page, "Stop", "Stops the search.", Some(Action::Search(None)))}<p>{"Searching…"}</p></>
        },
        (None, None) => start("Search for the best", Search::DEFAULT_STEPS),
        (None, Some(search)) => html! {
            <>
                <p>{&search.text}</p>
                if search.words < search.compiler_words {
                    {button(page, "Show it", "Puts that schedule on the board.", Some(Action::SetHand(Some(search.best.clone()))))}
                }
                if search.proof == Proof::OutOfSteps && search.steps < MAX_SEARCH_STEPS {
                    {start("Search longer", search.steps.max(Search::DEFAULT_STEPS) * SEARCH_GROWTH)}
                }
            </>
        },
    }
}
