//! The options that change a schedule, in a strip above the board.

use protocol::learn::Activity;
use view::Choice;
use yew::prelude::*;

use crate::components::Page;
use crate::components::options::{change, heuristic, register_limit, toggle_pass, unroll_factor};

pub fn knobs(page: &Page) -> Html {
    let options = &page.session.state.program.options;
    // The strip is short of room, and most shaders have no loop.
    let stats = page.session.results.measured.as_ref().and_then(|it| it.value.stats);
    let may_unroll = options.unroll.is_some()
        || page.session.state.learn.activity == Activity::Loops
        || stats.is_some_and(|it| it.loops > Some(0));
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
            if may_unroll {
                <label data-help="The factor by which loops are unrolled. With 1, every loop is kept.">
                    {"Unroll"}
                    {unroll_factor(page)}
                </label>
            }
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
