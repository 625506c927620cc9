//! The link to this view, and the command that compiles the same code.

use protocol::{Pane, State};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Page, embed};
use crate::export::CopyButton;
use crate::{command, store};

pub fn share(page: &Page) -> Html {
    html! { <Share state={page.session.shared_state()} command={command::of_pane(page.session, Pane::Source)} /> }
}

#[derive(PartialEq, Properties)]
struct ShareProps {
    state: State,
    command: String,
}

#[component]
fn Share(ShareProps { command, state }: &ShareProps) -> Html {
    html! {
        <>
            <h2>{"Link to this view"}</h2>
            <Copyable label="Link" text={store::address_of(state)} />
            <p>{"The link itself holds the source, options, pass, selection and panes. Nothing is uploaded."}</p>
            <h2>{"The same code from the command line"}</h2>
            <Copyable label="Command" text={command.clone()} />
            <h2>{"Embed it in a page"}</h2>
            <Copyable label="Embedding" text={embed::markup(state)} />
        </>
    }
}

#[derive(PartialEq, Properties)]
pub struct CopyableProps {
    pub label: AttrValue,
    pub text: AttrValue,
}

#[component]
pub fn Copyable(CopyableProps { label, text }: &CopyableProps) -> Html {
    let field = use_node_ref();
    let take = {
        let (field, text) = (field.clone(), text.clone());
        Callback::from(move |()| {
            // Where the clipboard is out of reach, the text is at least ready for Ctrl+C.
            if let Some(field) = field.cast::<HtmlInputElement>() {
                field.select();
            }
            text.to_string()
        })
    };
    html! {
        <div class="copyable">
            <input ref={field} readonly=true aria-label={label} value={text} />
            <CopyButton text={take} />
        </div>
    }
}
