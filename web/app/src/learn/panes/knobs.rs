//! The options that change a schedule, in a strip above the board.

use yew::prelude::*;

use crate::components::Page;
use crate::components::options::{change, heuristic, register_limit};

pub fn knobs(page: &Page) -> Html {
    let options = &page.session.state.program.options;
    let switch = |label: &'static str,
                  help: &'static str,
                  checked: bool,
                  onchange: Callback<Event>| {
        html! { <label data-help={help}><input type="checkbox" {checked} {onchange} />{label}</label> }
    };
    html! {
        <div class="knobs" role="group" aria-label="Knobs">
            <span data-help="The heuristic by which the scheduler ranks the ready list.">
                {heuristic(page, "Heuristic")}
            </span>
            <label data-help="The most four-lane registers that the code may use.">
                {"Registers"}
                {register_limit(page, "all")}
            </label>
            {switch(
                "One operation per word",
                "Nothing runs in parallel. This is the baseline that a schedule improves on.",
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
