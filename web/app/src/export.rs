//! Takes text and files out of the page: to the clipboard, or as a download.

use gloo_timers::callback::Timeout;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, Url};
use yew::prelude::*;

use crate::window;

/// A browser reads a download's address some time after the click.
const DOWNLOAD_MILLISECONDS: u32 = 60_000;
const FEEDBACK_MILLISECONDS: u32 = 1500;

/// Offers `bytes` as a file. The name may come from a link, so only its harmless characters stay.
pub fn download(name: &str, bytes: &[u8]) {
    let harmless = |it: char| if it.is_alphanumeric() || "._".contains(it) { it } else { '-' };
    let name: String = name.trim_start_matches('.').chars().map(harmless).collect();
    // A browser that refuses says so itself.
    let _ = try_download(&name, bytes);
}

fn try_download(name: &str, bytes: &[u8]) -> Result<(), JsValue> {
    // With any other type the browser may add an extension, or open the file in this origin.
    let options = BlobPropertyBag::new();
    options.set_type("application/octet-stream");
    let parts = Array::of1(&Uint8Array::from(bytes));
    let blob = Blob::new_with_u8_array_sequence_and_options(&parts, &options)?;
    let address = Url::create_object_url_with_blob(&blob)?;
    let document = window().document().ok_or(JsValue::NULL)?;
    let anchor: HtmlAnchorElement = document.create_element("a")?.unchecked_into();
    anchor.set_href(&address);
    anchor.set_download(name);
    anchor.click();
    Timeout::new(DOWNLOAD_MILLISECONDS, move || drop(Url::revoke_object_url(&address))).forget();
    Ok(())
}

/// Tells `done` whether the browser allowed it.
pub fn copy(text: &str, done: Callback<bool>) {
    if !window().is_secure_context() {
        return done.emit(false);
    }
    let writing = JsFuture::from(window().navigator().clipboard().write_text(text));
    spawn_local(async move { done.emit(writing.await.is_ok()) });
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    #[prop_or(AttrValue::Static("Copy"))]
    pub label: AttrValue,
    #[prop_or(classes!("control"))]
    pub class: Classes,
    /// Makes the text, only when it is wanted.
    pub text: Callback<(), String>,
}

/// Copies some text, and says for a moment how that went.
#[component]
pub fn CopyButton(CopyProps { label, class, text }: &CopyProps) -> Html {
    let (copied, timer) = (use_state(|| None), use_mut_ref(|| None));
    let (set_copied, text) = (copied.setter(), text.clone());
    let done = Callback::from(move |is_copied| {
        set_copied.set(Some(is_copied));
        let set_copied = set_copied.clone();
        timer.replace(Some(Timeout::new(FEEDBACK_MILLISECONDS, move || set_copied.set(None))));
    });
    html! {
        <button class={class.clone()} aria-live="polite" onclick={move |_| copy(&text.emit(()), done.clone())}>
            {match *copied {
                None => label.as_str(),
                Some(true) => "Copied",
                Some(false) => "Blocked",
            }}
        </button>
    }
}
