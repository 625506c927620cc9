//! The keys that work anywhere on the page, and the list of all keys.

use protocol::{Mode, Pane};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::icons::Icon;
use super::menu::Menu;
use crate::action::Action;
use crate::focus::{enter, find};

/// Each group's title, and its keys with what they do. A space separates alternatives.
const LIST: [(&str, &[(&str, &str)]); 5] = [
    (
        "Outside the editor",
        &[
            ("1 2 3 4 5", "Explore, Tune, Compare, Debug, Learn"),
            ("F6 Shift+F6", "The next or previous pane, also from the editor"),
            ("E", "The editor"),
            ("M", "Maximise or restore this pane"),
            ("← →", "The previous or next pass that changed something"),
            ("Esc", "Clear the selection, then the pass, then a maximised pane"),
            ("?", "This list"),
        ],
    ),
    (
        "In a pane's rows",
        &[
            ("↑ ↓ ← →", "Move the selection"),
            ("/ Ctrl+F", "Find"),
            ("Enter Shift+Enter", "The next or previous match"),
        ],
    ),
    (
        "In Learn",
        &[
            ("← → Home End", "Step through the replay; Page Up and Page Down do too"),
            ("Space", "Play or pause"),
            ("↑ ↓ Shift+← Shift+→", "On the grid, ask about the next slot"),
            ("Enter Delete", "By hand: pick up or put down; take out"),
            ("+ − Ctrl+Z", "By hand: insert a word; close the gaps; undo"),
            ("P", "Present"),
        ],
    ),
    ("On a picture", &[("↑ ↓ ← →", "Pick the next pixel; with Shift, the tenth")]),
    (
        "In the editor",
        &[
            ("Ctrl+Space", "Complete a name; Tab or Enter takes it"),
            ("Ctrl+F", "Find and replace"),
            ("Ctrl+/", "Comment lines out, or back in"),
            ("F8", "The next problem"),
            ("Esc,Tab", "Leave the editor; Tab alone indents"),
        ],
    ),
];

pub fn menu() -> Html {
    html! { <Menu label="Keys" icon={Icon::Keyboard} class="keys"><List /></Menu> }
}

#[component]
fn List() -> Html {
    let key = |key: &str| html! { <kbd>{key.replace(',', ", then ")}</kbd> };
    html! {
        for (title, keys) in LIST {
            <h2>{title}</h2>
            <dl>
                for (names, effect) in keys {
                    <dt>{for names.split(' ').map(key)}</dt><dd>{*effect}</dd>
                }
            </dl>
        }
    }
}

/// Acts on a key that nothing else had a use for, or says what the session should do about it.
pub fn shortcut(event: &KeyboardEvent) -> Option<Action> {
    let target: Element = event.target()?.dyn_into().ok()?;
    let is_typing = target.closest(".editor, .panel, input, select, textarea").ok()?.is_some();
    let is_chord = event.alt_key() || event.ctrl_key() || event.meta_key();
    let key = event.key();
    if event.default_prevented() || is_chord || is_typing && key != "F6" {
        return None;
    }
    let pane = target.closest(".pane").ok()?;
    let action = match key.as_str() {
        "Escape" => Some(Action::Escape),
        "ArrowLeft" => Some(Action::PreviousPass),
        "ArrowRight" => Some(Action::NextPass),
        "m" | "M" => {
            let pane = Pane::from_name(&pane?.get_attribute("data-pane")?)?;

            Some(Action::ToggleMaximised(pane))
        }
        "e" | "E" => enter(&find("[data-pane=source]")?).and(None),
        "F6" => enter(&neighbour(pane, event.shift_key())?).and(None),
        "?" => {
            let button = find(".keys > button")?.unchecked_into::<HtmlElement>();
            button.click();
            button.focus().ok().and(None)
        }
        _ => Some(Action::SetMode(*Mode::ALL.get(key.parse::<usize>().ok()?.checked_sub(1)?)?)),
    };
    event.prevent_default();
    action
}

/// The pane after this one, or before it. They form a ring.
fn neighbour(pane: Option<Element>, is_back: bool) -> Option<Element> {
    let list = find("main")?.query_selector_all(".pane").ok()?;
    let mut panes: Vec<Element> =
        (0..list.length()).filter_map(|at| list.get(at)?.dyn_into().ok()).collect();
    if is_back {
        panes.reverse();
    }
    let next = panes.iter().position(|it| Some(it) == pane.as_ref()).map_or(0, |at| at + 1);
    panes.get(next).or(panes.first()).cloned()
}
