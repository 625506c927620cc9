//! Slotscope's page. It knows no target: it draws what the compiler's worker describes.
//!
//! [`session`] holds the state and works out what to ask the worker. [`app`] ties it to the
//! browser, [`components`] draw it, and [`rows`] draw the rows of the scrolling panes.

mod action;
mod address;
mod app;
mod assistant;
mod command;
mod compare;
mod components;
mod connection;
mod debug;
mod editor;
mod export;
mod files;
mod flush;
mod focus;
mod jobs;
mod layout;
mod learn;
mod listeners;
mod manual;
mod mode;
mod query;
mod results;
mod rows;
mod session;
mod store;
mod tune;

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub fn start() {
    console_error_panic_hook::set_once();
    yew::Renderer::<app::App>::new().render();
}

fn window() -> web_sys::Window {
    web_sys::window().expect("the page runs in a window")
}
