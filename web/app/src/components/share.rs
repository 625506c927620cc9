//! The link to this view, and the command that compiles the same code.

use slotscope_view::State;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Page, embed};
use crate::{store, window};

pub fn share(page: &Page) -> Html {
    html! { <Share state={page.session.state.clone()} /> }
}

#[derive(PartialEq, Properties)]
struct ShareProps {
    state: State,
}

#[component]
fn Share(ShareProps { state }: &ShareProps) -> Html {
    html! {
        <>
            <h2>{"Link to this view"}</h2>
            <Copyable label="Link" text={store::address_of(state)} />
            <p>{"The link itself holds the source, options, pass, selection and panes. Nothing is uploaded."}</p>
            <h2>{"The same code from the command line"}</h2>
            <Copyable label="Command" text={command(state)} />
            <h2>{"Embed it in a page"}</h2>
            <Copyable label="Embedding" text={embed::markup(state)} />
        </>
    }
}

fn command(State { program, stage, .. }: &State) -> String {
    let mut words = vec!["slotscope compile".to_owned()];
    let stages = program.sources.iter().map(|source| &source.stage);
    words
        .extend(stages.filter(|it| program.has_stage(it)).map(|it| format!("shader.{}", word(it))));
    words.push(format!("-t {} -s {}", word(&program.target), word(stage)));
    let options = &program.options;
    words.extend(options.disabled.iter().map(|pass| format!("--disable {}", word(pass))));
    words.extend(options.register_limit.map(|limit| format!("--register-limit {limit}")));
    words.extend(options.heuristic.iter().map(|name| format!("--heuristic {}", word(name))));
    words.join(" ")
}

/// Names may come from a stranger's link, and the command is pasted into a shell.
fn word(name: &str) -> String {
    name.chars().filter(|&it| it.is_ascii_alphanumeric() || it == '_' || it == '-').collect()
}

#[derive(PartialEq, Properties)]
struct CopyableProps {
    label: AttrValue,
    text: AttrValue,
}

#[component]
fn Copyable(CopyableProps { label, text }: &CopyableProps) -> Html {
    let (field, copied) = (use_node_ref(), use_state(|| None));
    let copy = {
        let (field, copied, text) = (field.clone(), copied.clone(), text.clone());
        move |_| {
            // Where the clipboard is out of reach, the text is at least ready for Ctrl+C.
            if let Some(field) = field.cast::<HtmlInputElement>() {
                field.select();
            }
            if window().is_secure_context() {
                let writing = JsFuture::from(window().navigator().clipboard().write_text(&text));
                let (copied, text) = (copied.clone(), text.clone());
                spawn_local(async move { copied.set(writing.await.ok().map(|_| text)) });
            }
        }
    };
    html! {
        <div class="copyable">
            <input ref={field} readonly=true aria-label={label} value={text} />
            <button class="control" onclick={copy}>
                {if copied.as_ref() == Some(text) { "Copied" } else { "Copy" }}
            </button>
        </div>
    }
}
