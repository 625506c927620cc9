//! The keys that work throughout the Learn mode, and the clock that plays a replay.

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use gloo_timers::callback::Interval;
use protocol::learn::Activity;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use super::board_view::BoardView;
use super::hand::Edit;
use super::{Action, actor, layout};
use crate::components::Page;
use crate::{focus, window};

/// The time for one step: enough to read it in a short replay, and less in a long one.
const STEP_MILLISECONDS: (u32, u32) = (120, 1100);
const REPLAY_MILLISECONDS: u32 = 40_000;
/// What has its own use for keys.
const TYPING: &str = ".editor, .panel, textarea";
const CONTROL: &str = ".handle, select, input:not([type=range], [type=checkbox])";
const PRESSABLE: &str = "button, a, input[type=checkbox]";

/// What the meaning of a key depends on.
#[derive(Clone, Copy, PartialEq)]
struct Situation {
    /// None where there is no board.
    activity: Option<Activity>,
    has_subject: bool,
    is_presenting: bool,
}

pub fn keys(page: &Page) -> Html {
    let (session, state) = (page.session, &page.session.state.learn);
    let situation = Situation {
        activity: (!layout::shows_passes(session)).then_some(state.activity),
        has_subject: state.subject.is_some(),
        is_presenting: state.is_presenting,
    };
    let pace =
        BoardView::of(session).filter(|board_view| board_view.model.is_playing).map(|board_view| {
            let (least, most) = STEP_MILLISECONDS;
            (REPLAY_MILLISECONDS / board_view.step_count().max(1)).clamp(least, most)
        });
    html! { <Keys {situation} {pace} act={actor(page)} /> }
}

#[derive(PartialEq, Properties)]
struct KeysProps {
    situation: Situation,
    pace: Option<u32>,
    act: Callback<Action>,
}

#[component]
fn Keys(props: &KeysProps) -> Html {
    let act = props.act.clone();
    use_effect_with(props.situation, move |&situation| {
        // Before the page's own keys, which give the arrows to the passes.
        let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
        let listener =
            EventListener::new_with_options(&window(), "keydown", options, move |event| {
                if let Some(action) = event.dyn_ref().and_then(|event| action(event, situation)) {
                    event.prevent_default();
                    act.emit(action);
                }
            });
        move || drop(listener)
    });
    let act = props.act.clone();
    use_effect_with(props.pace, move |pace| {
        let clock = pace.map(|pace| Interval::new(pace, move || act.emit(Action::Tick)));
        move || drop(clock)
    });
    Html::default()
}

fn action(event: &KeyboardEvent, situation: Situation) -> Option<Action> {
    let target: Element = event.target()?.dyn_into().ok()?;
    let is_in = |selector| target.closest(selector).is_ok_and(|found| found.is_some());
    let (key, is_by_hand) = (event.key(), situation.activity == Some(Activity::ByHand));
    let is_left_to_control = match &*key {
        "PageUp" | "PageDown" => false,
        // The button that starts a presentation has the focus when the lecturer first presses Space.
        " " if is_in(".present") => !situation.is_presenting,
        " " if is_in(PRESSABLE) => !focus::was_clicked(&target) || is_in(".lesson, .pager"),
        "Enter" if is_in(PRESSABLE) => !(focus::was_clicked(&target) && is_in(".tab, .chip")),
        _ => is_in(CONTROL),
    };
    if is_in(TYPING) || event.alt_key() || is_left_to_control {
        return None;
    }
    if event.ctrl_key() || event.meta_key() {
        return (key == "z" && is_by_hand).then_some(Action::Undo);
    }
    let is_on_grid = is_in(".figure-viewer.slots");
    let moves_sideways = is_by_hand || is_on_grid && event.shift_key();
    Some(match &*key {
        "Escape" if situation.has_subject => Action::Select(None),
        "Escape" if situation.is_presenting => Action::TogglePresenting,
        "p" | "P" => Action::TogglePresenting,
        // A presenter's clicker sends the page keys, which must never reach a list of choices.
        "PageUp" | "PageDown"
            if is_in("select") && situation.activity.is_none_or(|_| is_by_hand) =>
        {
            Action::Ignore
        }

        _ if situation.activity.is_none() => return None,
        "ArrowUp" if is_on_grid => Action::MoveCursor(-1, 0),
        "ArrowDown" if is_on_grid => Action::MoveCursor(1, 0),
        "ArrowLeft" if moves_sideways => Action::MoveCursor(0, -1),
        "ArrowRight" if moves_sideways => Action::MoveCursor(0, 1),
        "Enter" | " " if is_by_hand => Action::Grab,
        "Delete" | "Backspace" if is_by_hand => Action::Unplace,
        "+" if is_by_hand => Action::InsertWord,
        "-" if is_by_hand => Action::Edit(Edit::CloseGaps),
        _ if is_by_hand => return None,
        "ArrowLeft" | "PageUp" => Action::StepBy(-1),
        "ArrowRight" | "PageDown" => Action::StepBy(1),
        "Home" => Action::GoToStep(0),
        "End" => Action::GoToStep(u32::MAX),
        " " => Action::TogglePlaying,
        _ => return None,
    })
}
