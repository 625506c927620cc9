//! A button that opens a panel beneath it.

use gloo_events::EventListener;
use web_sys::{Element, HtmlElement, Node};
use yew::prelude::*;

use super::closest;
use super::icons::Icon;
use crate::window;

/// The room that a floating panel takes, as in the style sheet, with a margin.
const FLOATING_SIZE: (f64, f64) = (346.0, 150.0);

#[derive(PartialEq, Properties)]
pub struct MenuProps {
    pub label: AttrValue,
    /// On a narrow screen it stands for the label.
    #[prop_or_default]
    pub icon: Option<Icon>,
    #[prop_or_default]
    pub class: Classes,
    /// The button is a bare icon, and the panel is placed so that no pane or edge cuts it.
    #[prop_or_default]
    pub floats: bool,
    /// Made only while the panel is open. A click on an element marked `data-closes` closes it, and
    /// the focus returns to the button unless the mark says `elsewhere`.
    pub children: Html,
}

#[component]
pub fn Menu(props: &MenuProps) -> Html {
    let is_open = use_state_eq(|| false);
    let (menu, button) = (use_node_ref(), use_node_ref());

    let (root, set_open) = (menu.clone(), is_open.setter());
    use_effect_with(*is_open, move |&is_open| {
        let close_if_outside = move |event: &Event| {
            let target = event.target_dyn_into::<Node>();
            if !root.get().is_some_and(|root| root.contains(target.as_ref())) {
                set_open.set(false);
            }
        };
        let listen = |name| EventListener::new(&window(), name, close_if_outside.clone());
        let listeners = is_open.then(|| ["pointerdown", "focusin"].map(listen));
        move || drop(listeners)
    });

    let close = {
        let (set_open, button) = (is_open.setter(), button.clone());
        Callback::from(move |takes_focus: bool| {
            set_open.set(false);
            if takes_focus && let Some(button) = button.cast::<HtmlElement>() {
                let _ = button.focus();
            }
        })
    };
    let was_open = *is_open;
    let onkeydown = close.filter_reform(move |event: KeyboardEvent| {
        (was_open && event.key() == "Escape").then(|| event.prevent_default()).and(Some(true))
    });
    let place = button.cast().filter(|_| props.floats && *is_open).and_then(|it| beside(&it));
    let onclick = close.filter_reform(|event: MouseEvent| {
        Some(closest(&event, "[data-closes]")?.get_attribute("data-closes")? != "elsewhere")
    });
    let toggle = {
        let is_open = is_open.clone();
        move |_| is_open.set(!*is_open)
    };
    html! {
        <div
            class={classes!("menu", props.class.clone())}
            ref={menu}
            onkeydown={move |event| { onkeydown.emit(event); }}
        >
            <button
                class={if props.floats { "icon" } else { "control" }}
                ref={button}
                aria-label={&props.label}
                data-help={props.icon.filter(|_| !*is_open).map(|_| props.label.clone())}
                aria-expanded={is_open.to_string()}
                onclick={toggle}
            >
                {for props.icon.map(Icon::draw)}
                if !props.floats {
                    <span class="label">{&props.label}</span>
                }
                if props.icon.is_none() {
                    {Icon::Down.draw()}
                }
            </button>
            if *is_open {
                <div class="panel" ~style={place.unwrap_or_default()} onclick={move |event| { onclick.emit(event); }}>
                    {props.children.clone()}
                </div>
            }
        </div>
    }
}

/// The style that puts a floating panel below its button, or above it if there is no room.
fn beside(button: &Element) -> Option<String> {
    let (root, around) =
        (window().document()?.document_element()?, button.get_bounding_client_rect());
    let (width, height) = (f64::from(root.client_width()), f64::from(root.client_height()));
    let right = (width - around.right()).min(width - FLOATING_SIZE.0).max(6.0);
    Some(if around.bottom() + FLOATING_SIZE.1 < height {
        format!("inset:{}px {right}px auto auto", around.bottom() + 4.0)
    } else {
        format!("inset:auto {right}px {}px auto", height - around.top() + 4.0)
    })
}
