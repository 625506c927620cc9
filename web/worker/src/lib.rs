//! The compiler as a WebAssembly module. `web/glue/worker.ts` runs it in a worker.

#[cfg(test)]
mod tests;

use std::cell::RefCell;

use slotscope::{Explorer, Studio};
use slotscope_view::Program;
use slotscope_view::message;
use wasm_bindgen::prelude::*;

thread_local! {
    static STUDIO: RefCell<Studio> = RefCell::default();
    static ON_PANIC: RefCell<Option<js_sys::Function>> = RefCell::default();
}

/// `on_panic` is given a panic's message just before the trap. The module is no use after that.
#[wasm_bindgen]
pub fn start(on_panic: js_sys::Function) {
    ON_PANIC.set(Some(on_panic));
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        if let Some(on_panic) = ON_PANIC.take() {
            let _ = on_panic.call1(&JsValue::NULL, &panic.to_string().into());
        }
    }));
}

/// Answers a batch of the page's questions.
#[wasm_bindgen]
pub fn answer(questions: &[u8]) -> Result<Vec<u8>, JsError> {
    let questions = message::from_bytes(questions);
    let questions =
        questions.ok_or_else(|| JsError::new("the page is of another version: reload it"))?;
    let answer = |question| STUDIO.with_borrow_mut(|studio| studio.answer(question));
    let answers: Vec<_> = questions.into_iter().map(answer).collect();
    Ok(message::to_bytes(&answers))
}

/// For scripts. Takes a program as a link holds it, such as
/// `{target: "cayman", sources: [{stage: "fs", text}]}`, and returns each stage's machine code, such
/// as `{fs: Uint32Array}`. Throws the first error. A source may be a whole `.shader_test`.
#[wasm_bindgen]
pub fn compile(program: JsValue) -> Result<js_sys::Object, JsValue> {
    let program: Program = serde_wasm_bindgen::from_value(program)?;
    let stages = js_sys::Object::new();
    for (stage, dwords) in Explorer::machine_code(&program).map_err(|it| JsError::new(&it))? {
        js_sys::Reflect::set(
            &stages,
            &stage.into(),
            &js_sys::Uint32Array::from(dwords.as_slice()),
        )?;
    }
    Ok(stages)
}
