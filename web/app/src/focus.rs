//! Keeps the keys going where the user expects: not to a control that was only clicked, and not to
//! nothing when the element that had the focus is drawn afresh.

use std::cell::RefCell;

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement};

use crate::components::closest;
use crate::window;

/// The last element in a pane to get the focus.
struct Focused {
    element: Element,
    pane: String,
    is_in_diff: bool,
}

thread_local! {
    /// The control that was last pressed with a pointer, until the focus leaves it.
    static CLICKED: RefCell<Option<Element>> = const { RefCell::new(None) };
    static FOCUSED: RefCell<Option<Focused>> = const { RefCell::new(None) };
}

const DIFF_PANE: &str = ".pane:has(> .banner)";

pub fn listeners() -> [EventListener; 3] {
    let on = |name, handle: fn(&Event)| {
        let options = EventListenerOptions::run_in_capture_phase();
        EventListener::new_with_options(&window(), name, options, handle)
    };
    [
        on("pointerdown", |event| {
            CLICKED.set(closest(event, "button, label, select"));
            let target = closest(event, "*");
            let is_elsewhere = |it: &mut Focused| !it.element.contains(target.as_deref());
            FOCUSED.with_borrow_mut(|focused| focused.take_if(is_elsewhere));
        }),
        on("focusin", note_focus),
        // A list would take the arrows and the page keys as further choices.
        on("change", |event| {
            let list = closest(event, "select:not(.panel *)").filter(was_clicked);
            if let Some(list) = list {
                let _ = list.unchecked_into::<HtmlElement>().blur();
            }
        }),
    ]
}

fn note_focus(event: &Event) {
    let Some(element) = closest(event, "*") else { return };
    if !was_clicked(&element) {
        CLICKED.set(None);
    }
    let pane = closest(event, ".pane").and_then(|pane| pane.get_attribute("data-pane"));
    let is_in_diff = closest(event, DIFF_PANE).is_some();
    FOCUSED.set(pane.map(|pane| Focused { element, pane, is_in_diff }));
}

/// Whether a control got the focus from a pointer, rather than from the keyboard.
pub fn was_clicked(control: &Element) -> bool {
    CLICKED.with_borrow(|clicked| clicked.as_ref().is_some_and(|it| it.contains(Some(control))))
}

/// If drawing has removed the element that had the focus, gives the focus to its successor.
pub fn restore() -> Option<()> {
    let active = window().document()?.active_element();
    if active.is_some_and(|it| it.tag_name() != "BODY") {
        return None;
    }
    let lost = FOCUSED.with_borrow_mut(|it| it.take_if(|it| !it.element.is_connected()))?;
    // A diff moves from pane to pane as the user steps through the passes.
    let diff = if lost.is_in_diff { find(DIFF_PANE) } else { None };
    let pane = diff.or_else(|| find(&format!("[data-pane='{}']", lost.pane)))?;
    // On a phone, the editor would bring up the keyboard.
    focus_first(&pane, &["[tabindex='0']", "button"])
}

pub fn find(selector: &str) -> Option<Element> {
    window().document()?.query_selector(selector).ok()?
}

/// Gives the focus to the main thing in a pane.
pub fn enter(pane: &Element) -> Option<()> {
    focus_first(pane, &[".editor", "[tabindex='0']", ".bar ~ * button", "button"])
}

fn focus_first(pane: &Element, selectors: &[&str]) -> Option<()> {
    let first = selectors.iter().find_map(|it| pane.query_selector(it).ok()?)?;
    first.dyn_into::<HtmlElement>().ok()?.focus().ok()
}
