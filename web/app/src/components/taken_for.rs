//! The line below the editor, which says what the text was taken for and lets the user overrule it.

use protocol::Options;
use protocol::message::TakenFor;
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Page, options};
use crate::action::Action;
use crate::mode::Mode;
use crate::tune;

pub fn taken_for(page: &Page) -> Html {
    let session = page.session;
    let (Some(catalog), Some(taken)) = (&session.catalog, session.taken_for()) else {
        return html! { <div class="taken-for" /> };
    };
    let present = session.state.program.options.clone();
    let chosen = present.taken_for.clone().unwrap_or_default();
    let label = match present.taken_for {
        Some(_) => "whatever it looks like".to_owned(),
        None => format!("{} (recognised)", taken.kind),
    };
    let recognised = Choice { name: String::new(), label };
    let onchange = page.act.reform(move |event: Event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::SetOptions(Options {
            taken_for: (!name.is_empty()).then_some(name),
            ..present.clone()
        })
    });
    html! {
        <div class="taken-for">
            <span>{"Taken for"}</span>
            {options::select("Taken for", [&recognised].into_iter().chain(&catalog.kinds), &chosen, onchange)}
            {followed_pixel(page).unwrap_or_else(|| remark(page, taken))}
        </div>
    }
}

/// Says whose values stand beside the lines, in the mode that has no picture to show it.
fn followed_pixel(page: &Page) -> Option<Html> {
    let [x, y] =
        tune::followed_pixel(page.session).filter(|_| page.session.mode() == Mode::Explore)?;
    Some(html! {
        <button class="link" onclick={page.does(tune::Action::Pick(None).into())}>
            {format!("Hide the values of pixel {x}, {y}")}
        </button>
    })
}

fn remark(page: &Page, taken: &TakenFor) -> Html {
    let Some(holder) = &taken.holder else { return Html::default() };
    let program = &page.session.state.program;
    let has_others =
        program.sources.iter().any(|it| it.stage != *holder && program.has_stage(&it.stage));
    match &taken.stages[..] {
        [stage] if taken.is_misplaced && !program.has_stage(stage) => html! {
            <button class="link" onclick={page.does(Action::MoveSource(stage.clone()))}>{"Add other stages"}</button>
        },
        _ if has_others => html! {
            <span data-help="This text is a whole program. What the other stages’ tabs held comes back when it goes.">
                {"other text set aside"}
            </span>
        },
        _ => Html::default(),
    }
}
