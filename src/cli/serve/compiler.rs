//! Lets the page that this server serves, and no other, use the compiler of `--compiler`.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::post;
use driver::external::Compiler;
use protocol::request::{self, AnyRequest};
use service::Service;
use slotscope::targets::TARGETS;

use crate::cli::batch;

/// Room for five stages of the longest text that the page takes, and for a log.
const MAX_REQUEST_BYTES: usize = 32 << 20;

#[derive(Clone)]
struct Server {
    compiler: Arc<dyn Compiler>,
    port: u16,
}

pub fn router(compiler: Arc<dyn Compiler>, port: u16) -> Router {
    let answer = post(answer).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES));
    Router::new()
        .route(&format!("/{}", request::COMPILER_PATH), answer)
        .with_state(Server { compiler, port })
}

/// A browser sets both headers itself. `Origin` keeps out other sites, and `Host` one whose name has
/// been made to point here.
fn is_own_page(headers: &HeaderMap, port: u16) -> bool {
    let [host, origin] = [header::HOST, header::ORIGIN]
        .map(|name| headers.get(name).and_then(|it| it.to_str().ok()));
    let suffix = if port == 80 { String::new() } else { format!(":{port}") };
    ["127.0.0.1", "localhost"].map(|name| format!("{name}{suffix}")).iter().any(|own| {
        host == Some(own) && origin.and_then(|it| it.strip_prefix("http://")) == Some(own)
    })
}

async fn answer(
    State(Server { compiler, port }): State<Server>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Vec<u8>, StatusCode> {
    if !is_own_page(&headers, port) {
        return Err(StatusCode::FORBIDDEN);
    }
    let requests: Vec<AnyRequest> =
        request::decode_batch(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let work = move || {
        let mut service = Service::new(TARGETS).with_compiler(compiler);
        batch::catch_panic(|| Ok(Vec::from_iter(requests.into_iter().map(|it| service.answer(it)))))
    };
    let responses = tokio::task::spawn_blocking(work)
        .await
        .ok()
        .and_then(|it| it.map_err(|error| error.report()).ok());
    Ok(request::encode_batch(&responses.ok_or(StatusCode::INTERNAL_SERVER_ERROR)?))
}
