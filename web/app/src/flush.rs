//! Finishes Yew's pending work before the browser delivers the next input event.
//!
//! Yew's scheduler pauses after 16 ms and resumes from a timer, but browsers run input events ahead
//! of timers. On a busy machine the next key would then reach a page whose effects have not run:
//! the focus has not moved, or the editor still holds the previous stage's text. A page that
//! is closing never gets that timer, and would not save its work.

use std::pin::pin;
use std::task::{Context, Waker};

use gloo_events::EventListener;

use crate::window;

const INPUT_EVENTS: [&str; 11] = [
    "beforeinput",
    "change",
    "click",
    "drop",
    "hashchange",
    "input",
    "keydown",
    "pagehide",
    "paste",
    "pointerdown",
    "pointerup",
];

/// Runs all pending updates, renders and effects before the current browser task ends.
pub fn before_next_event() {
    wasm_bindgen_futures::spawn_local(async {
        // The first poll does all the work. Awaiting would only wait for the scheduler's timer.
        let _ = pin!(yew::scheduler::flush()).poll(&mut Context::from_waker(Waker::noop()));
    });
}

/// These must be added after the window's other listeners, so that they run last.
pub fn after_input_events() -> [EventListener; INPUT_EVENTS.len()] {
    INPUT_EVENTS.map(|name| EventListener::new(&window(), name, |_| before_next_event()))
}
