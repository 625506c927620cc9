//! The open shader's figures on every target.

use view::Choice;
use yew::prelude::*;

use super::{Action, measured_targets, table};
use crate::action;
use crate::components::{Contents, Page, output};
use crate::session::Session;

/// The targets that have the stage being shown. Words without NIR are for one chip alone.
pub fn of(session: &Session) -> impl Iterator<Item = &Choice> {
    let targets = session.catalog.iter().flat_map(|catalog| &catalog.targets);
    let is_portable = session.imported().is_none_or(|imported| imported.has_nir);
    let choices = targets
        .filter(|target| target.stages.contains(&session.stage()))
        .map(|target| &target.choice);
    choices.filter(move |choice| is_portable || choice.name == session.state.program.target)
}

/// Whether the text has errors that no target gets past, in which case the last figures stay.
pub fn is_stale(session: &Session) -> bool {
    session.results.overview.as_ref().is_none_or(|overview| overview.stale)
}

pub fn draw(page: &Page) -> Contents {
    let (session, state) = (page.session, &page.session.state);
    if session.results.overview.is_none() {
        return Contents { body: output::why_empty(page), ..Contents::default() };
    }
    let is_done = measured_targets(session).len() == of(session).count();
    let stale = is_stale(session);
    let row = |Choice { name, label }: &Choice| {
        let measure = session.compare.targets.get(name);
        // A target that stops before any code has nothing to count.
        if measure.is_some_and(|it| it.stats.is_none() && it.error.is_none()) {
            return Html::default();
        }
        let help = match super::has_pinned_text(session) {
            true => format!("Show both sides on {label}"),
            false => format!("Compare with {label}"),
        };
        let label = match measure.and_then(|it| it.author.as_ref()) {
            Some(author) => format!("{label} · {author}"),
            None => label.clone(),
        };
        let compare = page.does(action::Action::Compare(Action::Target(name.clone())));
        html! {
            <tr aria-current={(*name == state.program.target).then_some("true")}>
                <th scope="row">
                    if *name == state.program.target {
                        {label}
                    } else {
                        <button class="link" data-help={help} onclick={compare}>{label}</button>
                    }
                </th>
                {table::cells(measure)}
            </tr>
        }
    };
    let body = html! {
        <div class={classes!("prose", "tabular", stale.then_some("stale"))} tabindex="0" aria-busy={(!is_done && !stale).to_string()}>
            <table class="measures">{table::heading("Target")}<tbody>{for of(session).map(row)}</tbody></table>
        </div>
    };
    let is_read = |target: &Choice| {
        session.compare.targets.get(&target.name).is_some_and(|it| it.author.is_some())
    };
    let whose = match of(session).any(is_read) || session.imported().is_some() {
        true => "Slotscope's, unless marked",
        false => "Slotscope's counts, not a driver's",
    };
    Contents { tabs: None, caption: html! { <span>{whose}</span> }, body }
}
