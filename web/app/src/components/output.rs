//! The panes that show the compiler's output, or in its place the chosen pass.

use protocol::message::{PassRun, View};
use protocol::{DiffStyle, Pane};
use yew::prelude::*;

use super::icons::Icon;
use super::scroller::Scroller;
use super::workspace::Contents;
use super::{Page, options, placeholder};
use crate::action::Action;
use crate::layout;
use crate::results::{ChosenPass, Shared};
use crate::rows::RowSource;

pub fn output(page: &Page, pane: Pane) -> Contents {
    let (session, results) = (page.session, &page.session.results);
    let tabs = tabs(page, pane);
    // A new key starts afresh. An edit keeps the key, and so the place.
    let scroller = |key: String, row_source: &Shared<dyn RowSource>, stale: bool, is_diff: bool| {
        let view = if !is_diff { session.view(pane) } else { None };
        html! {
            <Scroller
                key={format!("{} {key}", results.generation)}
                label={format!("{} rows", pane.title())}
                row_source={row_source.clone()}
                marks={results.marks()}
                {stale}
                {is_diff}
                run_values={session.tool().run_values(session).map(|it| (it, view))}
                act={&page.act}
            />
        }
    };

    let chosen = results.pass.as_ref().zip(results.chosen_run());
    if session.diff_pane() == Some(pane)
        && let Some((pass, run)) = chosen
    {
        let style = session.fitting(session.state.diff_style);
        let row_source = pass.value.diff.row_source(style);
        let rows =
            scroller(format!("{} {style:?}", pass.value.index), row_source, pass.stale, true);
        let body = html! { <>{banner(page, run, &pass.value)}<>{rows}</></> };
        let caption = diff_styles(page, style, Action::SetDiffStyle);
        return Contents { tabs, caption, body };
    }
    match session.view(pane).and_then(|view| results.row_source(view)) {
        Some(kept) if pane == Pane::Reasons && kept.value.row_count() == 0 => {
            let body = placeholder(
                "Click a value, a slot or some source text to see what each pass made of it.",
            );
            Contents { tabs, body, ..Contents::default() }
        }
        Some(kept) => Contents {
            tabs,
            caption: if kept.stale {
                html! { <span>{"last good output"}</span> }
            } else {
                let pass = results.chosen_run().filter(|run| {
                    session.view(pane) == Some(View::NirGraph) && run.view == View::Nir
                });
                html! { <>{super::log::author(page)}{for pass.map(|run| html! { <span>{format!("after {}", run.name)}</span> })}{kept.value.caption()}</> }
            },
            body: scroller(format!("tab {}", session.tab(pane)), &kept.value, kept.stale, false),
        },
        None => Contents { tabs, body: why_empty(page), ..Contents::default() },
    }
}

/// `None` if the pane has only one thing to show.
pub fn tabs(page: &Page, pane: Pane) -> Option<Html> {
    let session = page.session;
    let tab = |(index, (_, label)): (usize, &(_, &'static str))| {
        page.tab(html! { {*label} }, index == session.tab(pane), Action::ShowTab(pane, index))
    };
    match layout::tabs(pane) {
        [first, (_, label)] if session.lacks(first.0) => Some(html! { <h2>{*label}</h2> }),
        // With no schedule there is no machine code, and the text is in another language.
        [first, _, _] if session.lacks(first.0) => Some(html! { <h2>{"Output"}</h2> }),
        [_] => None,
        tabs => Some(tabs.iter().enumerate().map(tab).collect()),
    }
}

pub fn why_empty(page: &Page) -> Html {
    let session = page.session;
    if session.results.outcome.is_none() {
        return html! {
            <label class="placeholder download">
                {"Loading the compiler…"}
                <progress max="100" value={session.download_percent.to_string()} />
            </label>
        };
    }
    placeholder(if !session.has_stage(session.stage()) {
        "This stage has no source. Type some, or choose an example."
    } else if session.imported().is_some() {
        "The text has nothing for this pane."
    } else if session.results.error_count() > 0 {
        "Compiling stopped before this point. See Problems."
    } else {
        "This target makes no such output for this stage."
    })
}

pub fn diff_styles(page: &Page, chosen: DiffStyle, set: fn(DiffStyle) -> Action) -> Html {
    let styles = [
        (DiffStyle::Inline, Icon::Inline, "Inline"),
        (DiffStyle::SideBySide, Icon::Columns, "Side by side"),
        (DiffStyle::Result, Icon::Result, "Whole result"),
    ];
    html! {
        <div class="segments" role="group" aria-label="Diff style">
            for (style, icon, label) in styles.into_iter().filter(|it| page.session.fitting(it.0) == it.0) {
                <button
                    class="icon"
                    aria-label={label}
                    data-help={label}
                    aria-pressed={(chosen == style).to_string()}
                    onclick={page.does(set(style))}
                >{icon.draw()}</button>
            }
        </div>
    }
}

fn banner(page: &Page, run: &PassRun, pass: &ChosenPass) -> Html {
    let (removed, added) = pass.diff.counts;
    let switch_off = options::toggle_pass(&page.session.state.program.options, &run.name);
    html! {
        <div class="banner">
            <div>
                <code>{&*run.name}</code>
                <span class="counts">
                    if run.size_change.is_none() {
                        {"new IR"}
                    } else if pass.diff.counts == (0, 0) {
                        {"no change"}
                    } else {
                        <span class="fewer">{format!("−{removed}")}</span>
                        <span class="more">{format!("+{added}")}</span>
                    }
                </span>
                if run.optional {
                    <button class="link" onclick={page.does(switch_off)}>{"Switch off"}</button>
                }
                {page.icon_button(Icon::Left, "Previous change (←)", Action::PreviousPass)}
                {page.icon_button(Icon::Right, "Next change (→)", Action::NextPass)}
                {page.icon_button(Icon::Close, "Back to the final IR", Action::ChoosePass(None))}
            </div>
            <p data-help={run.description.to_string()}>{&*run.description}</p>
        </div>
    }
}
