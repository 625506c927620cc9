//! The inputs of the run. One that the user types is fixed, for the check too.

use protocol::Options;
use protocol::debug::Input;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::Action;
use crate::action::Action as PageAction;
use crate::components::icons::Icon;
use crate::components::output::why_empty;
use crate::components::{Contents, Page, placeholder};

pub fn draw(page: &Page) -> Contents {
    let session = page.session;
    let options = &session.state.program.options;
    let freed = Options { inputs: Vec::new(), ..options.clone() };
    let caption = html! {
        <>
            if !options.inputs.is_empty() {
                <button class="link" onclick={page.does(PageAction::SetOptions(freed))}>{"Free all"}</button>
            }
            <button class="link" onclick={page.does(PageAction::Debug(Action::OtherInputs))}>{"Other inputs"}</button>
        </>
    };
    let body = match &session.debug.run {
        Some(Ok(run)) if run.inputs.is_empty() => placeholder("This stage reads no inputs."),
        Some(Ok(run)) => html! {
            <div class="prose debug" tabindex="0">
                for group in run.inputs.chunk_by(|a, b| a.group == b.group) {
                    <div class="input-group">
                        <h3>{&*group[0].group}</h3>
                        {for group.iter().map(|input| row(page, input))}
                    </div>
                }
            </div>
        },
        Some(Err(cause)) if session.results.error_count() == 0 => {
            placeholder(&format!("Nothing ran: {cause}."))
        }
        _ => why_empty(page),
    };
    Contents { tabs: None, caption, body }
}

fn row(page: &Page, Input { name, value, .. }: &Input) -> Html {
    let options = &page.session.state.program.options;
    let mut without = options.clone();
    without.inputs.retain(|input| input.split('=').next().map(str::trim) != Some(name));
    let is_fixed = without.inputs.len() < options.inputs.len();
    let onchange = {
        let (without, name) = (without.clone(), name.clone());
        page.act.reform(move |event: Event| {
            fix(without.clone(), &name, &event.target_unchecked_into::<HtmlInputElement>().value())
        })
    };
    html! {
        <div class={classes!("input-row", is_fixed.then_some("fixed"))}>
            <code title={name.clone()}>{name}</code>
            // Made afresh for each value, and otherwise left alone while the user types.
            <><input
                key={value.clone()}
                ~defaultValue={value.clone()}
                aria-label={name.clone()}
                placeholder="waves, or r, g, b, a"
                spellcheck="false"
                {onchange}
            /></>
            if is_fixed {
                {page.icon_button(Icon::Close, format!("Free {name}"), PageAction::SetOptions(without))}
            }
        </div>
    }
}

/// An empty field frees the input.
fn fix(mut options: Options, name: &str, typed: &str) -> PageAction {
    let words: Vec<_> = typed.split([',', ' ']).filter(|word| !word.is_empty()).collect();
    let is_number = |word: &str| matches!(word, "true" | "false") || word.parse::<f32>().is_ok();
    if let Some(word) = words.iter().find(|word| !is_number(word)) {
        return PageAction::Notify(format!("{name} is as it was: “{word}” is not a number."));
    }
    options.inputs.extend((!words.is_empty()).then(|| format!("{name}={}", words.join(","))));
    PageAction::SetOptions(options)
}
