//! The source pane: a tab for each stage, and the editor with the compiler's marks in it.

use protocol::debug::RunValues;
use protocol::message::{Outcome, Overview, Problem, Relatives, Severity};
use protocol::{Include, SourceSpan, Stage};
use view::{capitalised, counted};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::Page;
use super::icons::Icon;
use super::input_kind::input_kind;
use super::workspace::Contents;
use crate::action::Action;
use crate::editor::{Cost, Editor, Underline, to_js};
use crate::results::Shared;
use crate::rows::tint;

pub fn source(page: &Page) -> Contents {
    let (session, results) = (page.session, &page.session.results);
    let state = &session.state;
    let editor = html! {
        <Source
            editor={page.editor.clone()}
            document={session.document}
            stage={session.source_stage()}
            file={state.file.clone()}
            text={session.shown_text().to_owned()}
            is_current={session.is_current()}
            outcome={results.outcome.clone()}
            costs={results.measured.as_ref().map(|kept| kept.value.clone())}
            stale={results.measured.as_ref().is_some_and(|kept| kept.stale)}
            selected={results.selected.clone()}
            pointed={results.pointed.clone()}
            run_values={session.tool().run_values(session).filter(|_| state.file.is_none())}
            follow_selection={!session.is_selecting_text()}
            cursor_request={session.cursor_request.clone()}
            scroll_request={session.scroll_request.clone()}
        />
    };
    // Text typed before the first document opens would be replaced by it.
    let editor = if session.document > 0 { editor } else { Html::default() };
    let body = html! { <>{super::log::bar(page)}{editor}{input_kind(page)}</> };
    Contents {
        tabs: Some(html! { <>{stage_tabs(page)}{file_tabs(page)}</> }),
        caption: html! { <span>{&state.title}</span> },
        body,
    }
}

pub fn stage_tabs(page: &Page) -> Html {
    let session = page.session;
    let stages = session.stages();
    // The first and the last always have a tab. Those between are rare, and get one when used.
    let (shown, others): (Vec<Stage>, Vec<Stage>) = stages.iter().partition(|&stage| {
        let is_in_use = *stage == session.stage() || session.has_stage(*stage);
        is_in_use || [stages.first(), stages.last()].contains(&Some(stage))
    });
    let tab = |&stage: &Stage| {
        let is_error_here = |problem: &Problem| {
            session.sole_tab().is_none()
                && problem.place.as_ref().is_some_and(|it| it.span.is_in(stage, None))
        };
        let label = html! {
            <span class={(!session.has_stage(stage)).then_some("blank")}>
                {if shown.len() > 2 { stage.short_name().to_ascii_uppercase() } else { capitalised(stage.name()) }}
                if session.results.errors().any(is_error_here) {
                    <span class="bad" role="img" aria-label="has errors">{Icon::Error.draw()}</span>
                }
            </span>
        };
        page.tab(
            label,
            stage == session.stage() && session.file().is_none(),
            Action::SetStage(stage),
        )
    };
    let add = page.act.reform(|event: Event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::SetStage(Stage::from_short_name(&name).expect("every enabled option is a stage"))
    });
    html! {
        <>
            {for shown.iter().map(tab)}
            if !others.is_empty() {
                // The key makes the list afresh after a choice, with nothing chosen.
                <><select key={session.stage().short_name()} class="icon add" aria-label="Add a stage" data-help="Add a stage" onchange={add}>
                    <option selected=true disabled=true>{"+"}</option>
                    for stage in &others {
                        <option value={stage.short_name()}>{capitalised(stage.name())}</option>
                    }
                </select></>
            }
        </>
    }
}

/// A tab for each included file. Of many, the one on show has a tab and the others are in a list.
fn file_tabs(page: &Page) -> Html {
    const MOST_TABS: usize = 3;
    let (session, includes) = (page.session, &page.session.state.program.includes);
    let tab = |Include { name, .. }: &Include| {
        let is_error_here =
            |it: &Problem| it.place.as_ref().is_some_and(|it| it.span.file.as_ref() == Some(name));
        let label = html! {
            <span class="file" data-help={name.clone()}>
                {name.rsplit('/').next().unwrap_or(name).to_owned()}
                if session.results.errors().any(is_error_here) {
                    <span class="bad" role="img" aria-label="has errors">{Icon::Error.draw()}</span>
                }
            </span>
        };
        page.tab(label, session.file() == Some(name), Action::ShowFile(name.clone()))
    };
    let has_tab = |it: &&Include| includes.len() <= MOST_TABS || session.file() == Some(&it.name);
    let show = page.act.reform(|event: Event| {
        Action::ShowFile(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    html! {
        <>
            {for includes.iter().filter(has_tab).map(tab)}
            if includes.len() > MOST_TABS {
                <><select key={session.file().unwrap_or_default()} class="tab files" aria-label="Included files" onchange={show}>
                    <option selected=true disabled=true>{counted(includes.len() as u32, "file")}</option>
                    for file in includes {
                        <option value={file.name.clone()}>{&file.name}</option>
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
    stage: Stage,
    file: Option<String>,
    text: String,
    /// The results below are about this very text. Until then the editor moves its old marks along.
    is_current: bool,
    outcome: Option<Shared<Outcome>>,
    costs: Option<Shared<Overview>>,
    stale: bool,
    selected: Option<Shared<Relatives>>,
    pointed: Option<Shared<Relatives>>,
    run_values: Option<Shared<RunValues>>,
    follow_selection: bool,
    cursor_request: Option<Shared<SourceSpan>>,
    scroll_request: Option<Shared<u32>>,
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
    let before = before
        .filter(|it| (it.document, it.stage, &it.file) == (now.document, now.stage, &now.file));
    if before.is_none() {
        let file = now.file.as_ref().map(|name| format!("/{name}"));
        editor.show(file.as_deref().unwrap_or(now.stage.short_name()), &now.text);
    }
    if let Some(span) = now
        .cursor_request
        .as_ref()
        .filter(|_| before.is_none_or(|it| it.cursor_request != now.cursor_request))
    {
        editor.move_cursor(span.start);
    }

    if let Some(offset) = &now.scroll_request
        && before.is_none_or(|it| it.scroll_request != now.scroll_request)
    {
        editor.scroll_to(**offset);
    }
    let spans = |relatives: &Option<Shared<Relatives>>| -> Vec<SourceSpan> {
        let spans = relatives.iter().filter(|_| now.is_current).flat_map(|it| &it.spans);
        spans.filter(|span| span.is_in(now.stage, now.file.as_deref())).cloned().collect()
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
    if now.is_current && before.is_none_or(|it| it.run_values != now.run_values) {
        editor.set_readings(to_js(&now.run_values.as_ref().map_or(&[][..], |it| &it.lines)));
    }
    if now.is_current && before.is_none_or(|it| it.outcome != now.outcome) {
        let problems = now.outcome.iter().flat_map(|outcome| &outcome.problems);
        let underlines: Vec<_> = problems.filter_map(|it| underline(it, now)).collect();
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

fn underline(problem: &Problem, shown: &SourceProps) -> Option<Underline> {
    let span = &problem
        .place
        .as_ref()
        .filter(|it| it.span.is_in(shown.stage, shown.file.as_deref()))?
        .span;
    let sentences: Vec<&str> =
        [&problem.message].into_iter().chain(&problem.help).map(String::as_str).collect();
    Some(Underline {
        start: span.start,
        end: span.end,
        severity: if problem.severity == Severity::Warning { "warning" } else { "error" },
        message: sentences.join("\n"),
    })
}
