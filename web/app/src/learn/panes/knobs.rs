//! The options that change a schedule, in a strip above the board.

use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::components::Page;
use crate::components::options::{change, select};

pub fn knobs(page: &Page) -> Html {
    let Some(catalog) = &page.session.catalog else { return Html::default() };
    let options = &page.session.state.program.options;
    let usual = catalog.heuristics.first().map(|it| it.name.clone()).unwrap_or_default();
    let heuristic = options.heuristic.clone().unwrap_or(usual.clone());
    let set_heuristic = change(page, move |options, event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        options.heuristic = Some(name).filter(|name| *name != usual);
    });
    let set_limit = change(page, |options, event| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        options.register_limit = text.parse().ok().filter(|&limit| limit > 0);
    });
    let switch = |label: &'static str,
                  help: &'static str,
                  checked: bool,
                  onchange: Callback<Event>| {
        html! { <label data-help={help}><input type="checkbox" {checked} {onchange} />{label}</label> }
    };
    html! {
        <div class="knobs" role="group" aria-label="Knobs">
            <span data-help="The heuristic by which the scheduler ranks the ready list.">
                {select("Heuristic", &catalog.heuristics, &heuristic, set_heuristic)}
            </span>
            <label data-help="The most four-lane registers that the code may use.">
                {"Registers"}
                <input
                    type="number"
                    min="1"
                    placeholder="all"
                    value={options.register_limit.map(|limit| limit.to_string()).unwrap_or_default()}
                    oninput={set_limit.reform(Event::from)}
                />
            </label>
            {switch(
                "One a word",
                "One operation a word: the baseline that a schedule improves on.",
                options.one_per_word,
                change(page, |options, _| options.one_per_word ^= true),
            )}
            {switch(
                "Unoptimised",
                "Switches the optimiser off, so that an example is not folded away.",
                options.unoptimised,
                change(page, |options, _| options.unoptimised ^= true),
            )}
        </div>
    }
}
