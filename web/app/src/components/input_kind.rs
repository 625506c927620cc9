//! The line below the editor, which says what the text was recognised as and lets the user overrule it.

use protocol::message::Recognition;
use protocol::{Mode, Options};
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Page, options};
use crate::action::Action;
use crate::tune;

pub fn input_kind(page: &Page) -> Html {
    let session = page.session;
    let (Some(catalog), Some(recognition)) = (&session.catalog, session.recognition()) else {
        return html! { <div class="read-as" /> };
    };
    let present = session.state.program.options.clone();
    let chosen = present.input_kind.clone().unwrap_or_default();
    let label = match present.input_kind {
        Some(_) => "Recognise automatically".to_owned(),
        None => format!("{} (recognised)", recognition.kind),
    };
    let recognised = Choice { name: String::new(), label };
    let onchange = page.act.reform(move |event: Event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::SetOptions(Options {
            input_kind: (!name.is_empty()).then_some(name),
            ..present.clone()
        })
    });
    html! {
        <div class="read-as">
            <span>{"Read as"}</span>
            {options::select("Read as", [&recognised].into_iter().chain(&catalog.kinds), &chosen, onchange)}
            {traced_pixel(page).unwrap_or_else(|| remark(page, recognition))}
            {file_button(page, recognition)}
        </div>
    }
}

/// Says whose values stand beside the lines, in the mode that has no picture to show it.
fn traced_pixel(page: &Page) -> Option<Html> {
    let [x, y] =
        tune::traced_pixel(page.session).filter(|_| page.session.mode() == Mode::Explore)?;
    Some(html! {
        <button class="link" onclick={page.does(tune::Action::Pick(None).into())}>
            {format!("Hide the values of pixel {x}, {y}")}
        </button>
    })
}

fn file_button(page: &Page, recognition: &Recognition) -> Html {
    let (label, action) = match (page.session.file(), &recognition.wanted_file) {
        (_, Some(name)) if page.session.results.error_count() > 0 => {
            (format!("Add {name}"), Action::ShowFile(name.clone()))
        }
        (Some(name), _) => ("Remove this file".to_owned(), Action::RemoveFile(name.to_owned())),
        _ => return Html::default(),
    };
    html! { <button class="link file" onclick={page.does(action)}>{label}</button> }
}

fn remark(page: &Page, recognition: &Recognition) -> Html {
    let Some(sole_tab) = recognition.sole_tab else { return Html::default() };
    let program = &page.session.state.program;
    let has_others =
        program.sources.iter().any(|it| it.stage != sole_tab && program.has_stage(it.stage));
    match recognition.stages[..] {
        [stage] if recognition.is_misplaced && !program.has_stage(stage) => html! {
            <button class="link" onclick={page.does(Action::MoveSource(stage))}>{"Add other stages"}</button>
        },
        _ if has_others => html! {
            <span data-help="This text is a whole program. What the other stages’ tabs held comes back when it goes.">
                {"other text set aside"}
            </span>
        },
        _ => Html::default(),
    }
}
