//! The menu of examples, and of the user's own drafts.

use js_sys::Date;
use protocol::State;
use view::counted;
use yew::prelude::*;

use super::icons::Icon;
use super::{Page, draft_name};
use crate::app::Message;
use crate::files::Example;
use crate::store::{self, Draft};

pub fn library(page: &Page) -> Html {
    let open = page.app.callback(|state| Message::open(Ok(state)));
    let group = |examples: &[Example]| {
        html! {
            <section>
                <h2>{&examples[0].group}</h2>
                {for examples.iter().map(|example| entry(page, example))}
            </section>
        }
    };
    html! {
        <>
            <Drafts editing={page.store.draft().map(str::to_owned)} {open} />
            <div class="groups">{for page.examples.chunk_by(|a, b| a.group == b.group).map(group)}</div>
        </>
    }
}

fn entry(page: &Page, example: &Example) -> Html {
    let (app, chosen) = (page.app.clone(), example.clone());
    let onclick = move |_| {
        let loading = chosen.clone().load();
        app.send_future(async { Message::open(loading.await) });
    };
    html! {
        <button class="entry" data-closes="" {onclick}>
            <b>{&example.title}</b><span>{&example.summary}</span>
        </button>
    }
}

#[derive(PartialEq, Properties)]
struct DraftsProps {
    /// The key of the draft that is open.
    editing: Option<String>,
    open: Callback<State>,
}

#[component]
fn Drafts(props: &DraftsProps) -> Html {
    let drafts = use_state(store::drafts);
    let entry = |draft: &Draft| {
        let program = &draft.state.program;
        let lines = program.sources.iter().map(|source| source.text.lines().count() as u32).sum();
        let begun =
            Date::new(&draft.begun().into()).to_locale_string("default", &js_sys::Object::new());
        let (state, doomed, drafts) = (draft.state.clone(), draft.clone(), drafts.clone());
        let delete = move |_| {
            if crate::window().confirm_with_message("Delete this draft for good?") == Ok(true) {
                store::delete(&doomed);
                drafts.set(store::drafts());
            }
        };
        html! {
            <div class="draft">
                <button class="entry" data-closes="" onclick={props.open.reform(move |_| state.clone())}>
                    <b>{draft_name::name(&draft.state)}</b>
                    <code>{draft_name::first_line(&draft.state)}</code>
                    <span>{format!("{}, begun {}", counted(lines, "line"), String::from(begun))}</span>
                </button>
                {Icon::Close.button("Delete draft", Callback::from(delete))}
            </div>
        }
    };
    let others: Vec<_> =
        drafts.iter().filter(|draft| Some(&draft.key) != props.editing.as_ref()).collect();
    html! {
        if !others.is_empty() {
            <section class="drafts"><h2>{"Your drafts"}</h2><div>{for others.into_iter().map(entry)}</div></section>
        }
    }
}
