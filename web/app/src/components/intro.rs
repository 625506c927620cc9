//! The line that tells a newcomer what this is, and offers three ways in.

use protocol::{Mode, Program, State};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::Page;
use super::icons::Icon;
use crate::action::Action;
use crate::app::Message;
use crate::store::browser_storage;
use crate::{address, focus};

const DISMISSED: &str = "slotscope.v1.introduced";

pub fn intro(page: &Page) -> Html {
    let (app, target) = (page.app.clone(), page.session.state.program.target.clone());
    let check_log = move |_| {
        let program = Program { target: target.clone(), ..Program::default() };
        app.send_message(Message::open(Ok(State { program, ..State::default() })));
        app.send_message(Message::Act(Action::SetMode(Mode::Debug)));
    };
    let explore = page.act.reform(|_| {
        let examples = focus::find(".library > button").map(JsCast::unchecked_into::<HtmlElement>);
        examples.inspect(|button| _ = button.focus()).inspect(HtmlElement::click);
        Action::SetMode(Mode::Explore)
    });
    let whose = match page.session.imported() {
        Some(_) if page.session.is_external() => "The code on show is another compiler’s.",
        Some(_) => "The code on show was read from the text.",
        None => "The code on show is its own, not a driver’s.",
    };
    html! {
        if !address::is_embedded() && !page.session.state.learn.is_presenting {
            <Dismissible>
                <p>{"Slotscope compiles shaders for VLIW GPUs, here in your browser. "}{whose}</p>
                <div>
                    <button class="link" onclick={explore}>{"Explore a shader"}</button>
                    <button class="link" onclick={check_log}>{"Check a driver’s log"}</button>
                    <button class="link" onclick={crate::learn::lessons::start(page)}>{"Take a lesson"}</button>
                </div>
            </Dismissible>
        }
    }
}

#[derive(PartialEq, Properties)]
struct Props {
    children: Html,
}

#[component]
fn Dismissible(Props { children }: &Props) -> Html {
    let is_dismissed = use_state(|| {
        browser_storage().is_some_and(|it| matches!(it.get_item(DISMISSED), Ok(Some(_))))
    });
    let set_dismissed = is_dismissed.setter();
    let onclick = move |_| {
        // Without storage, the line returns at the next visit.
        let _ = browser_storage().map(|storage| storage.set_item(DISMISSED, ""));
        set_dismissed.set(true);
    };
    html! {
        if !*is_dismissed {
            <aside class="intro" aria-label="Introduction">
                {children.clone()}
                {Icon::Close.button("Hide this introduction", Callback::from(onclick))}
            </aside>
        }
    }
}
