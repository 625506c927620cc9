//! Answers every question of the page's.

use std::cell::RefCell;

use slotscope::Studio;
use slotscope_view::message::{self, Question};
use wasm_bindgen::prelude::*;

thread_local! {
    static STUDIO: RefCell<Studio> = RefCell::default();
}

/// Answers a batch.
#[wasm_bindgen(skip_typescript)]
pub fn answer(questions: &[u8]) -> Result<Vec<u8>, JsError> {
    let questions = message::from_bytes(questions);
    let questions =
        questions.ok_or_else(|| JsError::new("the page is of another version: reload it"))?;
    Ok(answer_all(questions))
}

/// What the starter says when it is asked for the catalog, since it knows only one target itself.
#[wasm_bindgen(skip_typescript)]
pub fn catalog() -> Vec<u8> {
    answer_all(vec![Question::Catalog])
}

fn answer_all(questions: Vec<Question>) -> Vec<u8> {
    let answer = |question| STUDIO.with_borrow_mut(|studio| studio.answer(question));
    message::to_bytes(&Vec::from_iter(questions.into_iter().map(answer)))
}
