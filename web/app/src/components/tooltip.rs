//! Shows the `data-title` and `data-help` of whatever is pointed at, tapped or focused.

use std::cell::Cell;
use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Timeout;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::window;

const DELAY_MILLISECONDS: u32 = 350;
/// The tooltip's size in the style sheet, plus a margin.
const MAX_WIDTH: f64 = 348.0;
const GAP: f64 = 6.0;

#[derive(PartialEq)]
struct Tip {
    title: Option<String>,
    help: String,
    position: String,
}

#[component]
pub fn Tooltip() -> Html {
    let tip = use_state_eq(|| None);
    let set_tip = tip.setter();
    use_effect_with((), move |()| {
        let pending = Rc::new(Cell::new(None));
        let follow = move |event: &Event| {
            set_tip.set(None);
            let set_tip = set_tip.clone();
            let show =
                |element| Timeout::new(DELAY_MILLISECONDS, move || set_tip.set(tip_of(&element)));
            pending.set(subject(event).map(show));
        };
        let listeners = ["pointerover", "focusin", "keydown", "wheel", "touchmove"].map(|name| {
            let options = EventListenerOptions::run_in_capture_phase();
            EventListener::new_with_options(&window(), name, options, follow.clone())
        });
        move || drop(listeners)
    });
    let Some(Tip { title, help, position }) = &*tip else { return Html::default() };
    html! {
        <div class="tooltip" role="tooltip" ~style={position.clone()}>
            if let Some(title) = title {
                <code>{title}</code>
            }
            if !help.is_empty() {
                <p>{help}</p>
            }
        </div>
    }
}

/// The element whose help the event asks for.
fn subject(event: &Event) -> Option<Element> {
    // The path reaches into the editor's shadow root, which the target does not.
    let target: Element = event.composed_path().get(0).dyn_into().ok()?;
    let wants_help = match event.type_().as_str() {
        "pointerover" => true,
        "focusin" => target.matches(":focus-visible").ok()?,
        _ => false,
    };
    if wants_help { target.closest("[data-help]").ok()? } else { None }
}

fn tip_of(element: &Element) -> Option<Tip> {
    let root = window().document()?.document_element()?;
    let (width, height) = (f64::from(root.client_width()), f64::from(root.client_height()));
    let around = element.is_connected().then(|| element.get_bounding_client_rect())?;
    let across = if around.left() + MAX_WIDTH <= width {
        format!("left:{}px", around.left().max(GAP))
    } else {
        format!("right:{}px", (width - around.right()).min(width - MAX_WIDTH).max(GAP))
    };
    let down = if around.bottom() < height * 0.75 {
        format!("top:{}px", around.bottom() + GAP)
    } else {
        format!("bottom:{}px", (height - around.top() + GAP).min(height * 0.6))
    };
    Some(Tip {
        title: element.get_attribute("data-title"),
        help: element.get_attribute("data-help")?,
        position: format!("{across};{down}"),
    })
}
