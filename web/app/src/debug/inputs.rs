//! The inputs of the run. One that the user types is fixed, for the check too.

use protocol::Options;
use protocol::debug::Input;
use yew::prelude::*;

use super::Action;
use crate::action::Action as PageAction;
use crate::components::icons::Icon;
use crate::components::output::why_empty;
use crate::components::value_field::{Shape, ValueField};
use crate::components::{Contents, Page, placeholder};

pub fn draw(page: &Page) -> Contents {
    let session = page.session;
    let options = &session.state.program.options;
    let freed = Options { inputs: Vec::new(), ..options.clone() };
    let caption = html! {
        <>
            if !options.inputs.is_empty() {
                <button class="link" onclick={page.does(PageAction::SetOptions(freed))}>{"Unfix all"}</button>
            }
            if matches!(session.debug.run, Some(Ok(_))) {
                <button class="link" onclick={page.does(PageAction::Debug(Action::OtherInputs))}>{"Other inputs"}</button>
            }
        </>
    };
    let body = match &session.debug.run {
        Some(Ok(run)) if run.inputs.is_empty() => placeholder("This stage reads no inputs."),
        Some(Ok(run)) => html! {
            <div class="prose debug" tabindex="0">
                for group in run.inputs.chunk_by(|a, b| a.group == b.group) {
                    <div class="input-group">
                        <h3>{&*group[0].group}</h3>
                        <>{for group.iter().map(|input| row(page, input))}</>
                    </div>
                }
            </div>
        },
        Some(Err(cause))
            if session.results.error_count() == 0 && session.has_stage(session.stage()) =>
        {
            placeholder(&format!("Nothing ran: {cause}."))
        }
        _ => why_empty(page),
    };
    Contents { tabs: None, caption, body }
}

fn row(page: &Page, Input { name, value, count, holds_integers, .. }: &Input) -> Html {
    let options = &page.session.state.program.options;
    let mut without = options.clone();
    without.inputs.retain(|input| input.split('=').next().map(str::trim) != Some(name));
    let is_fixed = without.inputs.len() < options.inputs.len();
    let onchange = {
        let (without, name) = (without.clone(), name.clone());
        page.act.reform(move |values: Vec<f64>| {
            let (mut options, words) =
                (without.clone(), Vec::from_iter(values.iter().map(f64::to_string)));
            options
                .inputs
                .extend((!words.is_empty()).then(|| format!("{name}={}", words.join(","))));
            PageAction::SetOptions(options)
        })
    };
    let shape =
        Shape { count: *count as usize, holds_integers: *holds_integers, is_test_input: true };
    html! {
        <div key={name.clone()} class={classes!("input-row", is_fixed.then_some("fixed"))}>
            <code>{name}</code>
            <ValueField label={name.clone()} value={value.clone()} {shape} placeholder="a pattern; or type r, g, b, a" {onchange} />
            if is_fixed {
                {page.icon_button(Icon::Close, &format!("Unfix {name}"), PageAction::SetOptions(without))}
            }
        </div>
    }
}
