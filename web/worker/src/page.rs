//! Answers every question of the page's.

use std::cell::RefCell;

use protocol::message::{self, Question};
use service::Studio;
use slotscope::targets::TARGETS;
use wasm_bindgen::prelude::*;

thread_local! {
    static STUDIO: RefCell<Studio> = RefCell::new(Studio::new(TARGETS));
}

/// Answers a batch.
#[wasm_bindgen(skip_typescript)]
pub fn answer(questions: &[u8]) -> Result<Vec<u8>, JsError> {
    let questions: Option<Vec<Question>> = message::from_bytes(questions);
    let questions =
        questions.ok_or_else(|| JsError::new("the page is of another version: reload it"))?;
    let answer = |question| STUDIO.with_borrow_mut(|studio| studio.answer(question));
    Ok(message::to_bytes(&Vec::from_iter(questions.into_iter().map(answer))))
}
