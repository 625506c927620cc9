//! A button that opens a panel beneath it.

use gloo_events::EventListener;
use web_sys::{HtmlElement, Node};
use yew::prelude::*;

use super::closest;
use super::icons::Icon;
use crate::window;

#[derive(PartialEq, Properties)]
pub struct MenuProps {
    pub label: AttrValue,
    /// On a narrow screen it stands for the label.
    #[prop_or_default]
    pub icon: Option<Icon>,
    #[prop_or_default]
    pub class: Classes,
    /// Made only while the panel is open. A click on an element marked `data-closes` closes it.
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
        Callback::from(move |()| {
            set_open.set(false);
            if let Some(button) = button.cast::<HtmlElement>() {
                let _ = button.focus();
            }
        })
    };
    let onkeydown =
        close.filter_reform(|event: KeyboardEvent| (event.key() == "Escape").then_some(()));
    let onclick =
        close.filter_reform(|event: MouseEvent| closest(&event, "[data-closes]").map(drop));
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
                class="control"
                ref={button}
                aria-label={&props.label}
                aria-expanded={is_open.to_string()}
                onclick={toggle}
            >
                {for props.icon.map(Icon::draw)}
                <span class="label">{&props.label}</span>
                if props.icon.is_none() {
                    {Icon::Down.draw()}
                }
            </button>
            if *is_open {
                <div class="panel" onclick={move |event| { onclick.emit(event); }}>
                    {props.children.clone()}
                </div>
            }
        </div>
    }
}
