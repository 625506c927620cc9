//! The rail of passes, with what each did to the program's size.

use std::collections::BTreeSet;

use protocol::message::{Overview, PassRun, View};
use view::{IntoTree, counted};
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::viewport::use_viewport;
use super::workspace::Contents;
use super::{Page, options, output};
use crate::action::Action;
use crate::results::Shared;

const ROW_HEIGHT: f64 = 22.0;

pub fn passes(page: &Page) -> Contents {
    let options = &page.session.state.program.options;
    let disabled = page.session.effective_options(&page.session.state.program).disabled;
    let body = html! {
        <>
            if let Some(overview) = &page.session.results.overview {
                <Rail
                    overview={overview.value.clone()}
                    stale={overview.stale}
                    chosen={page.session.pass_index()}
                    act={&page.act}
                />
            } else {
                {output::why_empty(page)}
            }
            if !disabled.is_empty() {
                <div class="switched-off">
                    <h3>{"Switched off"}</h3>
                    for name in &disabled {
                        <button
                            aria-label={format!("Switch {name} on")}
                            data-help="Switch it on again"
                            onclick={page.does(options::toggle_pass(options, name))}
                        >{name}</button>
                    }
                </div>
            }
        </>
    };
    Contents { body, ..Contents::default() }
}

/// Every run, as tab-separated text.
pub fn table(overview: &Overview) -> String {
    let row = |run: &PassRun| format!("{}\t{}\t{}\n", run.name, run.changed, run.size);
    "pass\tchanged\toperations\n".to_owned() + &overview.passes.iter().map(row).collect::<String>()
}

#[derive(PartialEq, Properties)]
struct RailProps {
    overview: Shared<Overview>,
    stale: bool,
    chosen: Option<usize>,
    act: Callback<Action>,
}

#[component]
fn Rail(RailProps { overview, stale, chosen, act }: &RailProps) -> Html {
    let (filter, shows_idle) = (use_state(String::new), use_state(|| false));
    let viewport = use_viewport(ROW_HEIGHT);
    // Most runs of a repeated pass change nothing, and would bury those that do.
    let mut seen = BTreeSet::new();
    let is_listed = |&index: &usize| {
        let run = &overview.passes[index];
        let is_first_run = seen.insert(&run.name);
        let is_wanted = *shows_idle || !filter.trim().is_empty();
        let matters = run.changed || Some(index) == *chosen || is_first_run && is_wanted;
        matters && run.name.contains(filter.trim())
    };
    let listed: Vec<_> = (0..overview.passes.len()).filter(is_listed).collect();

    let chosen_row = listed.iter().position(|&index| Some(index) == *chosen);
    let scroller = viewport.clone();
    use_effect_with(chosen_row, move |row| row.iter().for_each(|&row| scroller.reveal(row)));

    let onkeydown = {
        let (act, chosen) = (act.clone(), *chosen);
        let stops: Vec<_> =
            listed.iter().copied().filter(|&at| overview.passes[at].changed).collect();
        move |event: KeyboardEvent| {
            let next = match event.key().as_str() {
                "ArrowUp" => stops.iter().rfind(|&&index| chosen.is_none_or(|it| index < it)),
                "ArrowDown" => stops.iter().find(|&&index| chosen.is_none_or(|it| index > it)),
                "Home" => stops.first(),
                "End" => stops.last(),
                _ => return,
            };
            event.prevent_default();
            if next.is_some() {
                act.emit(Action::ChoosePass(next.copied()));
            }
        }
    };
    let row = |row: usize| {
        let (index, list) = (listed[row], viewport.node.clone());
        let is_chosen = Some(index) == *chosen;
        let onclick = act.reform(move |_| {
            // Rows come and go as the list scrolls, so it is the list that holds the focus.
            let _ = list.cast::<HtmlElement>().map(|list| list.focus());
            Action::ChoosePass(Some(index).filter(|_| !is_chosen))
        });
        entry(&overview.passes[index], index, is_chosen, onclick)
    };
    let oninput = {
        let filter = filter.clone();
        move |event: InputEvent| {
            filter.set(event.target_unchecked_into::<HtmlInputElement>().value())
        }
    };
    let is_showing = *shows_idle;
    let first_runs = overview.passes.iter().rev().map(|run| (&run.name, run.changed));
    let idle = first_runs.into_map().into_values().filter(|changed| !changed).count();
    html! {
        <>
            <div class="filter">
                <input type="search" placeholder="Filter" aria-label="Filter passes" value={(*filter).clone()} {oninput} />

            </div>
            <div
                class={classes!("scroller", "rail", stale.then_some("stale"))}
                ref={&viewport.node}
                tabindex="0"
                role="listbox"
                aria-label="Passes in order"
                aria-activedescendant={chosen.map(|index| format!("pass-{index}"))}
                onscroll={&viewport.onscroll}
                {onkeydown}
            >
                {viewport.place(listed.len(), row)}
            </div>
            if idle > 0 {
                <button
                    class="link idle-passes" data-help="The passes that changed nothing in this shader."
                    onclick={move |_| shows_idle.set(!is_showing)}
                >{format!("{} {idle} idle", if is_showing { "Hide" } else { "Show" })}</button>
            }
        </>
    }
}

fn entry(run: &PassRun, index: usize, is_chosen: bool, onclick: Callback<MouseEvent>) -> Html {
    let change = match run.size_change {
        None => html! { <span class="size">{run.size}</span> },
        Some(0) => Html::default(),
        Some(change @ ..0) => html! { <span class="size fewer">{format!("−{}", -change)}</span> },
        Some(change) => html! { <span class="size more">{format!("+{change}")}</span> },
    };
    let outcome = if run.changed { "It leaves" } else { "It changes nothing, and leaves" };
    html! {
        <div
            id={format!("pass-{index}")}
            class={classes!(
                "pass",
                (!run.changed).then_some("idle"),
                (run.view == View::Lowered).then_some("lowered"),
                run.size_change.is_none().then_some("first"),
            )}
            role="option"
            aria-selected={is_chosen.to_string()}
            data-title={run.name.to_string()}
            data-help={format!("{} {outcome} {}.", run.description, counted(run.size, "operation"))}
            {onclick}
        >
            <span class="name">{&*run.name}</span>{change}
        </div>
    }
}
