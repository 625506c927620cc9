//! The source pane: a tab for each stage, and the editor with the compiler's marks in it.

use protocol::SourceSpan;
use protocol::debug::Readings;
use protocol::message::{Outcome, Overview, Problem, Relatives, Severity};
use view::Choice;
use view::counted;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::Page;
use super::icons::Icon;
use super::taken_for::taken_for;
use super::workspace::Contents;
use crate::action::Action;
use crate::editor::{Cost, Editor, Underline, to_js};
use crate::results::Shared;
use crate::sheets::tint;

pub fn source(page: &Page) -> Contents {
    let (session, results) = (page.session, &page.session.results);
    let state = &session.state;
    let editor = html! {
        <Source
            editor={page.editor.clone()}
            document={session.document}
            stage={session.source_stage().to_owned()}
            text={state.program.text(session.source_stage()).to_owned()}
            is_current={session.is_current()}
            outcome={results.outcome.clone()}
            costs={results.measured.as_ref().map(|kept| kept.value.clone())}
            stale={results.measured.as_ref().is_some_and(|kept| kept.stale)}
            selected={results.selected.clone()}
            pointed={results.pointed.clone()}
            readings={session.mode().tool().readings(session)}
            follow_selection={!session.is_selecting_text()}
            cursor_request={session.cursor_request.clone()}
        />
    };
    // Text typed before the first document opens would be replaced by it.
    let editor = if session.document > 0 { editor } else { Html::default() };
    let body = html! { <>{super::log::bar(page)}{editor}{taken_for(page)}</> };
    Contents { tabs: Some(stage_tabs(page)), caption: html! { <span>{&state.title}</span> }, body }
}

pub fn stage_tabs(page: &Page) -> Html {
    let state = &page.session.state;
    let stages = page.session.stages();
    // The first and the last are always offered. Those between are rare.
    let (shown, others): (Vec<_>, Vec<_>) =
        stages.iter().enumerate().partition(|(index, stage)| {
            let is_in_use = stage.name == state.stage || page.session.has_stage(&stage.name);
            is_in_use || *index == 0 || *index == stages.len() - 1
        });
    let tab = |Choice { name, label }: &Choice| {
        let is_error_here = |problem: &Problem| {
            problem.severity != Severity::Warning
                && page.session.holder().is_none()
                && problem.place.as_ref().is_some_and(|it| it.span.stage == *name)
        };
        let label = html! {
            <span class={(!page.session.has_stage(name)).then_some("blank")}>
                {if shown.len() > 2 { name.to_uppercase() } else { label.clone() }}
                if page.session.results.problems().iter().any(is_error_here) {
                    <span class="bad" role="img" aria-label="has errors">{Icon::Error.draw()}</span>
                }
            </span>
        };
        page.tab(label, *name == state.stage, Action::SetStage(name.clone()))
    };
    let add = page.act.reform(|event: Event| {
        Action::SetStage(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    html! {
        <>
            {for shown.iter().map(|(_, stage)| tab(stage))}
            if !others.is_empty() {
                // Keyed, so that it is made afresh, with nothing chosen, after a choice.
                <><select key={state.stage.clone()} class="icon add" aria-label="Add a stage" data-help="Add a stage" onchange={add}>
                    <option selected=true disabled=true>{"+"}</option>
                    for (_, stage) in &others {
                        <option value={stage.name.clone()}>{&stage.label}</option>
                    }
                </select></>
            }
        </>
    }
}

#[derive(Clone, PartialEq, Properties)]
struct SourceProps {
    editor: Shared<Editor>,
    document: u32,
    stage: String,
    text: String,
    /// The results below are about this very text. Until then the editor moves its old marks along.
    is_current: bool,
    outcome: Option<Shared<Outcome>>,
    costs: Option<Shared<Overview>>,
    stale: bool,
    selected: Option<Shared<Relatives>>,
    pointed: Option<Shared<Relatives>>,
    readings: Option<Shared<Readings>>,
    follow_selection: bool,
    cursor_request: Option<Shared<SourceSpan>>,
}

#[component]
fn Source(props: &SourceProps) -> Html {
    let host = use_node_ref();
    let shown = use_mut_ref(|| None::<SourceProps>);
    let (parent, now) = (host.clone(), props.clone());
    use_effect(move || {
        let before = shown.take();
        if let (None, Some(parent)) = (&before, parent.cast()) {
            now.editor.attach(&parent);
        }
        synchronise(before.as_ref(), &now);
        shown.replace(Some(now));
    });
    html! { <div class={classes!("source", props.stale.then_some("stale-marks"))} ref={host} /> }
}

/// Tells the editor what has changed.
fn synchronise(before: Option<&SourceProps>, now: &SourceProps) {
    let editor = &now.editor;
    let before = before.filter(|it| (it.document, &it.stage) == (now.document, &now.stage));
    if before.is_none() {
        editor.show(&now.stage, &now.text);
    }
    if let Some(span) = now
        .cursor_request
        .as_ref()
        .filter(|_| before.is_none_or(|it| it.cursor_request != now.cursor_request))
    {
        editor.move_cursor(span.start);
    }

    let spans = |relatives: &Option<Shared<Relatives>>| -> Vec<SourceSpan> {
        let spans = relatives.iter().filter(|_| now.is_current).flat_map(|it| &it.spans);
        spans.filter(|span| span.stage == now.stage).cloned().collect()
    };
    let before = before.filter(|it| it.is_current == now.is_current);
    let selection_changed = before.is_none_or(|it| it.selected != now.selected);
    if selection_changed || before.is_some_and(|it| it.pointed != now.pointed) {
        editor.set_lights(to_js(&spans(&now.selected)), to_js(&spans(&now.pointed)));
    }
    if let Some(first) =
        spans(&now.selected).first().filter(|_| selection_changed && now.follow_selection)
    {
        editor.reveal(first.start);
    }

    if now.is_current && !now.stale && before.is_none_or(|it| it.costs != now.costs) {
        editor.set_costs(to_js(&now.costs.as_deref().map_or_else(Vec::new, costs)));
    }
    if now.is_current && before.is_none_or(|it| it.readings != now.readings) {
        editor.set_readings(to_js(&now.readings.as_ref().map_or(&[][..], |it| &it.lines)));
    }
    if now.is_current && before.is_none_or(|it| it.outcome != now.outcome) {
        let problems = now.outcome.iter().flat_map(|outcome| &outcome.problems);
        let underlines: Vec<_> = problems.filter_map(|it| underline(it, &now.stage)).collect();
        editor.set_problems(to_js(&underlines));
    }
}

fn costs(overview: &Overview) -> Vec<Cost> {
    let lines = overview.costs.iter().enumerate();
    lines
        .map(|(index, cost)| Cost {
            line: cost.line,
            slots: cost.slots,
            help: match cost.words {
                0 => format!("This line became {} of output.", counted(cost.slots, "line")),
                words => format!(
                    "This line fills {} in {}.",
                    counted(cost.slots, "slot"),
                    counted(words, "word")
                ),
            },
            tint: tint(index),
        })
        .collect()
}

fn underline(problem: &Problem, stage: &str) -> Option<Underline> {
    let span = &problem.place.as_ref().filter(|place| place.span.stage == stage)?.span;
    let sentences: Vec<&str> =
        [&problem.message].into_iter().chain(&problem.help).map(String::as_str).collect();
    Some(Underline {
        start: span.start,
        end: span.end,
        severity: if problem.severity == Severity::Warning { "warning" } else { "error" },
        message: sentences.join("\n"),
    })
}
