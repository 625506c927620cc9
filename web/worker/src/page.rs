//! The entry point for the page's requests.

use std::cell::RefCell;

use protocol::request::{AnyRequest, decode_batch, encode_batch};
use service::Service;
use slotscope::targets::TARGETS;
use wasm_bindgen::prelude::*;

thread_local! {
    static SERVICE: RefCell<Service> = RefCell::new(Service::new(TARGETS));
}

/// Answers a batch of requests, in order.
#[wasm_bindgen(skip_typescript)]
pub fn answer(requests: &[u8]) -> Result<Vec<u8>, JsError> {
    let requests: Vec<AnyRequest> = decode_batch(requests)?;
    let answer = |request| SERVICE.with_borrow_mut(|service| service.answer(request));
    Ok(encode_batch(&Vec::from_iter(requests.into_iter().map(answer))))
}
