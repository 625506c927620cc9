//! The calls into the TypeScript glue: CodeMirror, stored images, dropped folders and search marks.
//! Their other side is `web/glue/editor.ts`.

use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use yew::Callback;

use crate::assistant::AssistRequest;

// The tests run in Node.js, with no editor to import.
#[cfg_attr(test, wasm_bindgen)]
#[cfg_attr(not(test), wasm_bindgen(raw_module = "../editor.js"))]
extern "C" {
    pub type Editor;

    #[wasm_bindgen(constructor)]
    fn new(report: &JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub fn attach(this: &Editor, parent: &web_sys::Element);
    #[wasm_bindgen(method)]
    pub fn show(this: &Editor, name: &str, text: &str);
    #[wasm_bindgen(method, js_name = setCosts)]
    pub fn set_costs(this: &Editor, costs: JsValue);
    #[wasm_bindgen(method, js_name = setReadings)]
    pub fn set_readings(this: &Editor, lines: JsValue);
    #[wasm_bindgen(method, js_name = setLights)]
    pub fn set_lights(this: &Editor, selected: JsValue, pointed: JsValue);
    #[wasm_bindgen(method, js_name = setProblems)]
    pub fn set_problems(this: &Editor, problems: JsValue);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, offset: u32);
    #[wasm_bindgen(method, js_name = scrollTo)]
    pub fn scroll_to(this: &Editor, offset: u32);
    #[wasm_bindgen(method)]
    pub fn find(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn respond(this: &Editor, id: u32, response: JsValue);
    #[wasm_bindgen(js_name = keepImage)]
    pub fn keep_image(digest: &str, pixels: Vec<u8>) -> js_sys::Promise;
    #[wasm_bindgen(js_name = findImage)]
    pub fn find_image(digest: &str) -> js_sys::Promise;
    #[wasm_bindgen(js_name = listFolders)]
    pub fn list_folders(transfer: &web_sys::DataTransfer) -> Option<js_sys::Promise>;
    #[wasm_bindgen(js_name = markMatches)]
    pub fn mark_matches(scroller: &web_sys::Element, wanted: &str);
    #[wasm_bindgen(method, js_name = moveCursor)]
    pub fn move_cursor(this: &Editor, offset: u32);
}

#[derive(Deserialize)]
pub enum EditorEvent {
    Edited(String),
    /// Nothing is left of the old text.
    Replaced(String),
    Selected {
        start: u32,
        end: u32,
    },
    /// The character under the pointer.
    Pointed(Option<u32>),
    Asked(AssistRequest),
}

#[derive(Serialize)]
pub struct Cost {
    pub line: u32,
    pub slots: u32,
    pub help: String,
    pub tint: &'static str,
}

#[derive(Serialize)]
pub struct Underline {
    pub start: u32,
    pub end: u32,
    pub severity: &'static str,
    pub message: String,
}

impl Editor {
    /// There is one editor, and it lives as long as the page.
    pub fn create(events: Callback<EditorEvent>) -> Self {
        let report = Closure::<dyn Fn(JsValue)>::new(move |event| {
            events.emit(serde_wasm_bindgen::from_value(event).expect("the glue sends events"));
        });
        Self::new(&report.into_js_value())
    }
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).expect("the editor is given plain data")
}
