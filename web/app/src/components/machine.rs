//! The editor of a machine that is described as data.

use view::Choice;
use web_sys::{HtmlSelectElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::Page;
use super::menu::Menu;
use super::options::{change, select};
use crate::command::MACHINE_FILE;
use crate::{export, manual};

const CUSTOM: &str = "custom";

/// A target with a fixed chip has no menu.
pub fn menu(page: &Page) -> Html {
    let Some(presets @ [first, ..]) = page.session.target().map(|it| &it.machines[..]) else {
        return Html::default();
    };
    let chosen = page.session.state.program.options.machine.as_ref().unwrap_or(&first.name);
    let preset = presets.iter().find(|it| it.name == *chosen);
    let (name, text) = preset.map_or((CUSTOM, chosen), |it| (&it.name, &it.label));
    let names = presets.iter().map(|it| it.name.as_str()).chain(preset.is_none().then_some(CUSTOM));
    let choices: Vec<_> =
        names.map(|name| Choice { name: name.into(), label: name.into() }).collect();
    let usual = first.name.clone();
    let choose = change(page, move |options, event| {
        options.machine = Some(event.target_unchecked_into::<HtmlSelectElement>().value())
            .filter(|it| *it != usual);
    });
    let edit = change(page, |options, event| {
        options.machine = Some(event.target_unchecked_into::<HtmlTextAreaElement>().value());
    });
    let saved = text.clone();
    let error = page.session.results.outcome.as_ref().and_then(|it| it.machine_error.as_ref());
    html! {
        <Menu label={name.to_owned()} class="machine">
            <div class="setting"><span>{"Machine"}</span>{select("Machine", &choices, name, choose)}</div>
            <textarea
                aria-label="Description of the machine" aria-invalid={error.is_some().to_string()}
                spellcheck="false" wrap="off" rows="19" value={text.clone()} oninput={edit.reform(Event::from)}
            />
            if let Some(error) = error {
                <p class="bad" role="alert">{view::capitalised(error)}{"."}</p>
            }
            <footer>
                <button class="control" onclick={move |_| export::download(MACHINE_FILE, saved.as_bytes())}>{"Download"}</button>
                {manual::link("vliw.html#describing-a-machine", "What each line means")}
            </footer>
        </Menu>
    }
}
