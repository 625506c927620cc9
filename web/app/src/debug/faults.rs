//! Faults on purpose: choosing one, and saying that one is switched on.

use protocol::debug::Fault;
use protocol::{Mode, Options, Program, State};
use view::Choice;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::action::Action as PageAction;
use crate::app::Message;
use crate::components::icons::Icon;
use crate::components::{Page, options};
use crate::session::Session;

/// The fault that is switched on, if this target has it and has compiled the code on show.
pub fn chosen_fault(session: &Session) -> Option<&Fault> {
    let name =
        session.state.program.options.fault.as_ref().filter(|_| session.imported().is_none())?;
    session.target()?.faults.iter().find(|fault| fault.name == *name)
}

pub fn fault_picker(page: &Page) -> Html {
    let session = page.session;
    if session.imported().is_some() {
        return html! { <p class="help">{"No pass made this code, so none can be told to go wrong on purpose."}</p> };
    }
    let faults = session.target().into_iter().flat_map(|target| &target.faults);
    let choice = |name: &str, label: &str| Choice { name: name.into(), label: label.into() };
    let choices = faults.map(|fault| choice(&fault.name, &fault.name));
    let choices: Vec<_> = [choice("", "None")].into_iter().chain(choices).collect();
    let onchange = options::change(page, |options, event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        options.fault = Some(name).filter(|name| !name.is_empty());
    });
    let chosen = chosen_fault(session);
    html! {
        <div class="faults">
            <div class="setting">
                <span>{"Fault on purpose"}</span>
                {options::select("Fault on purpose", &choices, chosen.map_or("", |it| &it.name), onchange)}
            </div>
            <p class="help">
                if let Some(fault) = chosen {
                    {"In "}<code>{&fault.pass}</code>{": "}{&fault.description}{" "}
                    <button class="link" onclick={open_example(page, fault)}>{"Open a shader that shows it"}</button>
                } else {
                    {"Make one pass go wrong, to see how a miscompile is found."}
                }
            </p>
        </div>
    }
}

fn open_example(page: &Page, fault: &Fault) -> Callback<MouseEvent> {
    let stage = Some(fault.example.stage);
    let program = Program {
        sources: vec![fault.example.clone()],
        target: page.session.state.program.target.clone(),
        options: Options { fault: Some(fault.name.clone()), ..Options::default() },
        ..Program::default()
    };
    let (title, mode) = (fault.name.clone(), Mode::Debug);
    let state = State { title, program, stage, mode, ..State::default() };
    page.app.callback(move |_| Message::open(Ok(state.clone())))
}

/// Says in every mode that the code being shown is wrong on purpose.
pub fn fault_banner(page: &Page) -> Html {
    let Some(fault) = chosen_fault(page.session) else { return Html::default() };
    let sound = Options { fault: None, ..page.session.state.program.options.clone() };
    html! {
        <aside class="planted" aria-label="A fault is switched on">
            <span class="warn">{Icon::Warning.draw()}</span>
            <p>
                <b>{"Fault on purpose: "}</b><code>{&fault.name}</code>
                {". The compiler has been told to make a mistake."}
            </p>
            <button class="link" onclick={page.does(PageAction::SetOptions(sound))}>{"Switch it off"}</button>
        </aside>
    }
}
