//! What can be done with any pane: search it, take its text away, or get it from the command line.

use std::cell::RefCell;

use protocol::Pane;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::Page;
use super::icons::Icon;
use super::menu::Menu;
use super::share::Copyable;
use crate::export::{self, CopyButton};
use crate::results::Shared;
use crate::rows::RowSource;
use crate::{command, manual, window};

/// What a pane's `Scroller` offers its menu.
#[derive(Clone)]
pub struct RowsHandle {
    pub row_source: Shared<dyn RowSource>,
    pub find: Callback<()>,
}

/// A context that a pane's frame provides, and its `Scroller` fills.
type RowsSlot = Shared<RefCell<Option<RowsHandle>>>;

#[hook]
pub fn use_pane_menu(rows: RowsHandle) {
    let slot = use_context::<RowsSlot>();
    use_effect(move || {
        let row_source = rows.row_source.clone();
        slot.iter().for_each(|slot| drop(slot.replace(Some(rows.clone()))));
        // Another scroller may have taken its place already.
        move || {
            slot.iter()
                .for_each(|slot| drop(slot.borrow_mut().take_if(|it| it.row_source == row_source)))
        }
    });
}

#[derive(PartialEq, Properties)]
pub struct ProviderProps {
    pub children: Html,
}

#[component]
pub fn RowsProvider(ProviderProps { children }: &ProviderProps) -> Html {
    let slot: RowsSlot = Shared(use_mut_ref(|| None));
    html! { <ContextProvider<RowsSlot> context={slot}>{children.clone()}</ContextProvider<RowsSlot>> }
}

pub fn pane_menu(page: &Page, pane: Pane) -> Html {
    let (session, editor) = (page.session, page.editor.clone());
    let whole = match pane {
        Pane::Patch => session.patch(session.stage()).map(|patch| {
            let text = patch.text.clone();
            Callback::from(move |()| ("patch.s".to_owned(), text.clone()))
        }),
        Pane::Source => {
            let file = command::file(session);
            Some(Callback::from(move |()| file.clone()))
        }
        Pane::Passes => session.results.marks().overview.map(|overview| {
            Callback::from(move |()| ("passes.tsv".into(), super::passes::table(&overview)))
        }),
        _ => None,
    };
    let find = (pane == Pane::Source).then(|| Callback::from(move |()| editor.find()));
    html! {
        <Menu label={format!("More for {}", pane.title())} icon={Icon::More} class="pane-menu" floats=true>
            <p class="help">{manual::summary(pane)}{" "}{manual::link(manual::page_about(pane), "More in the manual")}</p>
            <Actions name={pane.name()} {whole} {find} command={command::of_pane(session, pane)} />
        </Menu>
    }
}

#[derive(PartialEq, Properties)]
struct ActionsProps {
    name: &'static str,
    /// Makes the file's name and text, for a pane that has no rows and yet draws only a part.
    whole: Option<Callback<(), (String, String)>>,
    find: Option<Callback<()>>,
    command: String,
}

#[component]
fn Actions(props: &ActionsProps) -> Html {
    let rows = use_context::<RowsSlot>().and_then(|slot| slot.borrow().clone());
    let find = props.find.clone().or(rows.as_ref().map(|rows| rows.find.clone()));
    let (name, whole) = (props.name, props.whole.clone());
    let file = Callback::from(move |()| {
        let of_rows =
            rows.as_ref().map(|rows| rows.row_source.file()).filter(|it| !it.1.trim().is_empty());
        match (&whole, of_rows) {
            (Some(whole), _) => whole.emit(()),
            (None, Some((extension, text))) => (format!("{name}.{extension}"), text),
            (None, None) => (format!("{name}.txt"), visible_text(name).unwrap_or_default()),
        }
    });
    let save = file.clone();
    let download = move |_| {
        let (name, text) = save.emit(());
        export::download(&name, text.as_bytes());
    };
    html! {
        <>
            <div class="actions">
                if let Some(find) = find {
                    <button class="control" data-closes="elsewhere" onclick={find.reform(drop)}>{"Find"}</button>
                }
                <CopyButton label="Copy text" text={Callback::from(move |()| file.emit(()).1)} />
                <button class="control" data-closes="" onclick={download}>{"Download"}</button>
            </div>
            <h2>{"From the command line"}</h2>
            <Copyable label="Command" text={props.command.clone()} />
        </>
    }
}

fn visible_text(pane: &str) -> Option<String> {
    let bar =
        window().document()?.query_selector(&format!("[data-pane='{pane}'] > .bar")).ok()??;
    let parts = std::iter::successors(bar.next_element_sibling(), |it| it.next_element_sibling());
    let text =
        |part| Some(wasm_bindgen::JsCast::dyn_into::<HtmlElement>(part).ok()?.inner_text() + "\n");
    Some(parts.filter_map(text).collect())
}
