//! The options that change a schedule, in a strip above the board.

use view::Choice;
use yew::prelude::*;

use crate::components::Page;
use crate::components::options::{change, heuristic, register_limit, toggle_pass, unroll_factor};

pub fn knobs(page: &Page) -> Html {
    let options = &page.session.state.program.options;
    let switch = |label: &str, help: &str, checked: bool, onchange: Callback<Event>| {
        html! { <label data-help={help.to_owned()}><input type="checkbox" {checked} {onchange} />{label.to_owned()}</label> }
    };
    let pass = |choice: &Choice| {
        let passes = page.session.target().into_iter().flat_map(|it| &it.optional_passes);
        let help = passes.into_iter().find(|it| it.name == choice.name).map_or("", |it| &it.label);
        switch(
            &choice.label,
            help,
            !options.disabled.contains(&choice.name),
            page.does(toggle_pass(options, &choice.name)),
        )
    };
    html! {
        <div class="knobs" role="group" aria-label="Knobs">
            <span data-help="The heuristic by which the scheduler ranks the ready list.">
                {heuristic(page, "Heuristic")}
            </span>
            <label data-help="The most registers that the code may use.">
                {"Registers"}
                {register_limit(page, "all")}
            </label>
            <label data-help="The factor by which loops are unrolled. With 1, every loop is kept.">
                {"Unroll"}
                {unroll_factor(page)}
            </label>
            {for page.session.target().into_iter().flat_map(|it| &it.switches).map(pass)}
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
