//! The menus of the compiler's options and of the panes.

use protocol::{Heuristic, Options};
use view::{Choice, capitalised};
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::Page;
use super::icons::Icon;
use crate::action::Action;

const LIKE_MESA_HELP: &str = "Keeps to the data layout of Mesa's driver, and to the forms that \
    Mesa's own code shows. Sizes then compare like for like. Targets without a Mesa driver are not affected.";

pub fn options(page: &Page) -> Html {
    let Some(target) = page.session.target() else { return Html::default() };
    let options = &page.session.state.program.options;
    let report = page.session.check_report();
    // These are chosen outside this menu, and a patch is the user's own text.
    let Options { machine, patches, input_kind, log_shader, external, .. } = options.clone();
    let defaults =
        Options { machine, patches, input_kind, log_shader, external, ..Options::default() };
    let all_off = Options {
        disabled: target.optional_passes.iter().map(|pass| pass.name.clone()).collect(),
        ..options.clone()
    };
    html! {
        <>
            if page.session.imported().is_some() {
                <p class="help">{"Slotscope did not compile the code on show, so only the fixed inputs have an effect on it."}</p>
            }
            <h2>{"Preprocessor"}</h2>
            <label class="setting" data-help="Macros to define, as with -D, separated by spaces.">
                <span>{"Defines"}</span>
                {words(page, "TAPS=5 FAST", &page.session.state.program.options.defines, |options| &mut options.defines)}
            </label>
            <h2>{"Scheduler and allocator"}</h2>
            <div class="setting">
                <span>{"Scheduler prefers"}</span>
                {heuristic(page, "Scheduler prefers")}
            </div>
            <label class="setting">
                <span>{"Register limit"}</span>
                {register_limit(page, "none")}
            </label>
            <label class="setting" data-help="The factor by which loops are unrolled. With 1, every loop is kept.">
                <span>{"Unroll loops by"}</span>
                {unroll_factor(page)}
            </label>
            <label class="setting" data-help={LIKE_MESA_HELP}>
                <span>{"Like Mesa"}</span>
                <input
                    type="checkbox"
                    checked={options.like_mesa}
                    onchange={change(page, |options, _| options.like_mesa ^= true)}
                />
            </label>
            <h2>{"Background check"}</h2>
            <label class="setting" data-help="Uniforms and inputs to hold fixed. The others are generated.">
                <span>{"Fixed inputs"}</span>
                {fixed_inputs(page, "light=0,0,1 time=2")}
            </label>
            if let Some(Err(cause)) = report.filter(|_| !options.inputs.is_empty()).map(|it| &it.stages) {
                <p class="bad" role="alert">{format!("Not used: {cause}.")}</p>
            }
            <h2>{"Optional passes"}</h2>
            <div class="switches">
                for pass in &target.optional_passes {
                    <label data-help={pass.label.clone()}>
                        <input
                            type="checkbox"
                            checked={!options.disabled.contains(&pass.name)}
                            onchange={page.does(toggle_pass(options, &pass.name))}
                        />
                        <code>{&pass.name}</code>
                    </label>
                }
            </div>
            <footer>
                <button class="control" onclick={page.does(Action::SetOptions(all_off))}>{"All passes off"}</button>
                <button class="control" onclick={page.does(Action::SetOptions(defaults))}>{"Reset options"}</button>
            </footer>
        </>
    }
}

pub fn change(page: &Page, edit: impl Fn(&mut Options, Event) + 'static) -> Callback<Event> {
    let options = page.session.state.program.options.clone();
    page.act.reform(move |event| {
        let mut options = options.clone();
        edit(&mut options, event);
        Action::SetOptions(options)
    })
}

pub fn toggle_pass(options: &Options, pass: &str) -> Action {
    let mut options = options.clone();
    match options.disabled.iter().position(|name| name == pass) {
        Some(index) => drop(options.disabled.remove(index)),
        None => options.disabled.push(pass.to_owned()),
    }
    Action::SetOptions(options)
}

pub fn select<'a>(
    label: &'static str,
    choices: impl IntoIterator<Item = &'a Choice>,
    chosen: &str,
    onchange: Callback<Event>,
) -> Html {
    let choices: Vec<_> = choices.into_iter().collect();
    // `selected` only sets a default, which a choice by hand outlives. The property overrules it.
    let index = choices.iter().position(|choice| choice.name == chosen).unwrap_or(0) as u32;
    html! {
        <span class="select">
            <select class="control" aria-label={label} ~selectedIndex={index} {onchange}>
                for choice in choices {
                    <option value={choice.name.clone()} selected={choice.name == chosen}>{&choice.label}</option>
                }
            </select>
            {Icon::Down.draw()}
        </span>
    }
}

pub fn heuristic(page: &Page, label: &'static str) -> Html {
    let choices = Heuristic::NAMED
        .map(|(name, _)| Choice { name: name.into(), label: capitalised(&name.replace('-', " ")) });
    let chosen = page.session.state.program.options.heuristic.unwrap_or_default();
    let onchange = change(page, move |options, event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        options.heuristic = Heuristic::from_name(&name).filter(|&it| it != Heuristic::default());
    });
    select(label, &choices, chosen.name(), onchange)
}

pub fn fixed_inputs(page: &Page, placeholder: &'static str) -> Html {
    words(page, placeholder, &page.session.state.program.options.inputs, |options| {
        &mut options.inputs
    })
}

/// A field for an option that is a list of words.
fn words(
    page: &Page,
    placeholder: &'static str,
    current: &[String],
    field: fn(&mut Options) -> &mut Vec<String>,
) -> Html {
    let set = change(page, move |options, event| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        // Empty pieces are kept, or a space could not be typed.
        *field(options) = text.split(' ').filter(|_| !text.is_empty()).map(str::to_owned).collect();
    });
    let value = current.join(" ");
    html! { <input {placeholder} {value} oninput={set.reform(Event::from)} /> }
}

pub fn register_limit(page: &Page, placeholder: &'static str) -> Html {
    count(page, placeholder, u32::MAX, |options| &mut options.register_limit)
}

pub fn unroll_factor(page: &Page) -> Html {
    count(page, "auto", Options::MAX_UNROLL, |options| &mut options.unroll)
}

/// A field for an option that is absent, or else a number from 1 to `most`.
fn count(
    page: &Page,
    placeholder: &'static str,
    most: u32,
    field: fn(&mut Options) -> &mut Option<u32>,
) -> Html {
    let number = *field(&mut page.session.state.program.options.clone());
    let set = change(page, move |options, event| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        *field(options) = text.parse().ok().filter(|&it: &u32| it > 0).map(|it| it.min(most));
    });
    let value = number.map(|it| it.to_string()).unwrap_or_default();
    html! { <input type="number" min="1" {placeholder} {value} oninput={set.reform(Event::from)} /> }
}

pub fn panes(page: &Page) -> Html {
    html! {
        <>
            <div class="switches">
                for pane in page.session.panes() {
                    <label>
                        <input
                            type="checkbox"
                            checked={!page.session.is_closed(pane)}
                            onchange={page.does(Action::ToggleClosed(pane))}
                        />
                        {pane.title()}
                    </label>
                }
            </div>
            <footer>
                <button class="control" data-closes="" onclick={page.does(Action::ResetLayout)}>{"Reset layout"}</button>
            </footer>
        </>
    }
}
