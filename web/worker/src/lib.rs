//! The compiler as a WebAssembly module. `web/glue/worker.ts` runs it in a worker.

mod page;
mod scripts;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use wasm_bindgen::prelude::*;

thread_local! {
    static ON_PANIC: RefCell<Option<js_sys::Function>> = RefCell::default();
}

/// `on_panic` is given a panic's message just before the trap. The module is no use after that.
#[wasm_bindgen(skip_typescript)]
pub fn start(on_panic: js_sys::Function) {
    ON_PANIC.set(Some(on_panic));
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        if let Some(on_panic) = ON_PANIC.take() {
            let _ = on_panic.call1(&JsValue::NULL, &panic.to_string().into());
        }
    }));
}
