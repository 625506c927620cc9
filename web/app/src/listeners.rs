//! Turns the window's events into messages for the root component.

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use protocol::link;
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, HashChangeEvent};
use yew::html::Scope;
use yew::prelude::*;

use crate::app::{App, Message};
use crate::{components, files, flush, focus, window};

/// This must match the style sheets.
const NARROW_SCREEN: &str = "(max-width: 820px), (max-height: 500px)";

fn narrow_screen() -> Option<web_sys::MediaQueryList> {
    window().match_media(NARROW_SCREEN).ok()?
}

pub fn is_narrow() -> bool {
    narrow_screen().is_some_and(|query| query.matches())
}

pub fn listen(link: &Scope<App>) -> Vec<EventListener> {
    let on = |target: &web_sys::EventTarget, name, handle: fn(&Event) -> Option<Message>| {
        let (link, options) = (link.clone(), EventListenerOptions::enable_prevent_default());
        EventListener::new_with_options(target, name, options, move |event| {
            link.send_message_batch(Vec::from_iter(handle(event)));
        })
    };
    let window = window();
    let mut listeners = vec![
        // From the event, as a pending save may already have replaced the address.
        on(&window, "hashchange", |event| {
            let event = event.dyn_ref::<HashChangeEvent>()?;
            Some(Message::AddressChanged { from: event.old_url(), to: event.new_url() })
        }),
        on(&window, "pagehide", |_| Some(Message::Leaving)),
        on(&window, "keydown", |event| {
            components::keys::shortcut(event.dyn_ref()?).map(Message::Act)
        }),
        on(&window, "dragover", |event| claim_files(event).and(None)),
        on(&window, "drop", |event| {
            let transfer = claim_files(event)?;
            let plain = || Message::ReadFiles(files::list(transfer.files()));
            Some(crate::editor::list_folders(&transfer).map_or_else(plain, Message::ReadFolders))
        }),
    ];
    listeners.extend(
        narrow_screen().map(|query| on(&query, "change", |_| Some(Message::ScreenChanged))),
    );
    // It must come before the editor, which would insert the link.
    let (app, first) =
        (link.clone(), EventListenerOptions { phase: EventListenerPhase::Capture, passive: false });
    listeners.push(EventListener::new_with_options(&window, "paste", first, move |event| {
        app.send_message_batch(Vec::from_iter(claim_link(event).map(Message::PastedLink)));
    }));
    listeners.extend(focus::listeners());
    listeners.extend(flush::after_input_events());
    listeners
}

fn claim_link(event: &Event) -> Option<String> {
    let text = event.dyn_ref::<ClipboardEvent>()?.clipboard_data()?.get_data("text/plain").ok()?;
    link::is_link(&text).then(|| {
        event.prevent_default();
        event.stop_propagation();
        text
    })
}

/// Keeps the browser from leaving the page for files that are dragged onto it.
fn claim_files(event: &Event) -> Option<web_sys::DataTransfer> {
    let transfer = event.dyn_ref::<DragEvent>()?.data_transfer()?;
    transfer.types().includes(&"Files".into(), 0).then(|| {
        event.prevent_default();
        transfer
    })
}
