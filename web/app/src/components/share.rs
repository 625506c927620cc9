//! The link to this view, and the command that compiles the same code.

use protocol::{Pane, State};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Page, embed, warning};
use crate::export::CopyButton;
use crate::{address, command};

pub fn share(page: &Page) -> Html {
    let session = page.session;
    let has_others = session.log().is_some_and(|log| log.shaders.len() > 1);
    let is_trimmed = has_others && session.sole_shared_shader().is_some();
    html! { <Share state={session.shared_state()} {is_trimmed} command={command::of_pane(session, Pane::Source)} /> }
}

#[derive(PartialEq, Properties)]
struct ShareProps {
    state: State,
    is_trimmed: bool,
    command: String,
}

#[component]
fn Share(ShareProps { command, is_trimmed, state }: &ShareProps) -> Html {
    html! {
        <>
            <h2>{"Link to this view"}</h2>
            <Copyable label="Link" text={address::shared_address_of(state)} />
            <p>{"The link itself holds the source, options, pass, selection and panes. Nothing is uploaded."}</p>
            if *is_trimmed {
                <p>{"Of the log, it holds only the shader on show."}</p>
            }
            if address::shares_loopback() {
                {warning("This address is a loopback one, so it leads to the reader’s own computer. They can paste the link into any copy of Slotscope.")}
            }
            for image in state.tune.images.values() {
                {warning(&format!("The link names the image {}, but does not hold it. Send that file too.", image.file))}
            }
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
