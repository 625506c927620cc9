//! The two panes of prose: the problems, and the reasons for the selection's place in the schedule.

use protocol::Pane;
use protocol::message::{
    Operation, Placement, Pointer, Problem, Reason, ReasonKind, Severity, Verdict,
};
use view::counted;
use yew::prelude::*;

use super::icons::Icon;
use super::workspace::Contents;
use super::{Page, placeholder};
use crate::action::Action;

/// Later ones mostly follow from the first.
const MAX_PROBLEMS: usize = 100;

/// A verdict other than agreement, unless the Check pane is there to give it.
fn verdict_to_report<'a>(page: &'a Page) -> Option<&'a Verdict> {
    let is_news = |verdict: &&Verdict| !matches!(verdict, Verdict::Agrees(_));
    let applies = page.session.has_code() && page.session.results.error_count() == 0;
    page.verdict
        .as_ref()
        .filter(is_news)
        .filter(|_| applies && !page.session.is_visible(Pane::Check))
}

/// What a pane of prose says in its title bar while it has nothing else to say, and is folded away.
pub fn folded_caption(page: &Page, pane: Pane) -> Option<&'static str> {
    let (session, results) = (page.session, &page.session.results);
    match pane {
        Pane::Problems
            if results.problems().is_empty()
                && verdict_to_report(page).is_none()
                && !session.had_problems =>
        {
            Some("None.")
        }
        Pane::Reasons if results.selected.as_ref().is_none_or(|it| it.selection.is_none()) => {
            Some("Click a slot to see")
        }
        _ => None,
    }
}

pub fn problems(page: &Page) -> Contents {
    let results = &page.session.results;
    let mismatch = match verdict_to_report(page) {
        Some(Verdict::Differs(how)) => Some(crate::debug::mismatch_problem(page, how)),
        _ => None,
    };
    let all = results.problems();
    let total = all.len() + usize::from(mismatch.is_some());
    if total == 0 {
        let text = match verdict_to_report(page) {
            Some(Verdict::Inconclusive(why)) => why,
            _ => "None.",
        };
        let body = results.outcome.iter().map(|_| placeholder(text)).collect();
        return Contents { body, ..Contents::default() };
    }
    let caption = html! {
        if page.session.has_failed() {
            <button class="link" onclick={page.does(Action::Retry)}>{"Try again"}</button>
        } else {
            <span>{total}</span>
        }
    };
    let body = html! {
        <div class="prose" tabindex="0">
            {for mismatch}
            {for all.iter().take(MAX_PROBLEMS).map(|it| problem(page, it))}
            if all.len() > MAX_PROBLEMS {
                <p class="rest">{format!("and {} more", all.len() - MAX_PROBLEMS)}</p>
            }
        </div>
    };
    Contents { tabs: None, caption, body }
}

fn problem(page: &Page, problem: &Problem) -> Html {
    let (class, icon, severity) = match problem.severity {
        Severity::Warning => ("warn", Icon::Warning, "warning"),
        Severity::Error => ("bad", Icon::Error, "error"),
        Severity::Internal => ("bad", Icon::Error, "internal error"),
    };
    let place = problem.place.as_ref().map(|place| {
        // A text that is the whole program belongs to no one stage.
        let stage = page
            .session
            .sole_tab()
            .is_none()
            .then(|| format!("{} ", place.span.stage.short_name()));
        let stage = place.span.file.as_ref().map(|name| format!("{name} ")).or(stage);
        html! {
            <button class="link place" onclick={page.does(Action::GoTo(place.span.clone()))}>
                {format!("{}{}:{}", stage.unwrap_or_default(), place.line, place.column)}
            </button>
        }
    });
    html! {
        <div class="problem">
            <span {class} role="img" aria-label={severity}>{icon.draw()}</span>
            <div>
                <p>
                    {for place}
                    if problem.severity == Severity::Internal {
                        <b>{"Internal error: "}</b>
                    }
                    {with_code(&problem.message)}
                </p>
                if let Some(help) = &problem.help {
                    <p class="help">{with_code(help)}</p>
                }
            </div>
        </div>
    }
}

/// Sets what is between backticks as code.
pub fn with_code(text: &str) -> Html {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => html! { {part} },
        _ => html! { <code>{part}</code> },
    };
    text.split('`').enumerate().map(part).collect()
}

pub fn reasons(page: &Page) -> Contents {
    let selected = page.session.results.selected.as_ref().filter(|it| it.selection.is_some());
    let Some(selected) = selected.filter(|selected| selected.operation_count > 0) else {
        let body = placeholder(match selected {
            Some(_) => {
                "The selection fills no slot. It was optimised away, or folded into another operation."
            }
            None => {
                "Click a slot, an instruction or some source text to see where it went, and why."
            }
        });
        return Contents { body, ..Contents::default() };
    };
    let unlisted = selected.operation_count - selected.placements.len() as u32;
    let body = html! {
        // A new selection starts at the top.
        <div key={format!("{:?}", selected.selection)} class="prose" tabindex="0">
            {for selected.placements.iter().map(|it| placement(page, it))}
            if unlisted > 0 {
                <p class="rest">{format!("and {unlisted} more. Select less to see them.")}</p>
            }
        </div>
    };
    let caption = html! { <span>{counted(selected.operation_count, "operation")}</span> };
    Contents { tabs: None, caption, body }
}

fn placement(page: &Page, placement: &Placement) -> Html {
    let Operation { word, unit, .. } = &placement.operation;
    html! {
        <article class="placement">
            <h3>
                {link(page, &placement.operation, html! { {format!("Word {word}, {unit}")} })}
                <code data-help={placement.help.as_deref().map(str::to_owned)}>{&placement.detail}</code>
            </h3>
            <ul>{for placement.reasons.iter().map(|it| reason(page, it))}</ul>
        </article>
    }
}

fn reason(page: &Page, reason: &Reason) -> Html {
    let class = match reason.kind {
        ReasonKind::ForwardedFrom => "from",
        ReasonKind::ForwardedTo => "to",
        ReasonKind::Refusal => "refusal",
        ReasonKind::Dependence | ReasonKind::Choice | ReasonKind::Register => "",
    };
    html! {
        <li {class}>
            {with_code(&reason.text)}
            if let Some(other) = &reason.other {
                {" "}
                {link(page, other, html! {
                    <><code>{&other.text}</code>{format!(" in word {}, {}", other.word, other.unit)}</>
                })}
            }
            if let Some(rule) = &reason.rule {
                {" "}<span class="rule">{&**rule}</span>
            }
        </li>
    }
}

fn link(page: &Page, operation: &Operation, label: Html) -> Html {
    let Some(origin) = operation.origin else { return html! { <span>{label}</span> } };
    html! {
        <button
            class="link"
            data-origin={origin.to_string()}
            onclick={page.does(Action::Select(Pointer::Origin(origin)))}
            onpointerenter={page.does(Action::Point(Some(Pointer::Origin(origin))))}
            onpointerleave={page.does(Action::Point(None))}
        >{label}</button>
    }
}
