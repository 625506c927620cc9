//! `slotscope serve`.

mod compiler;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::net::TcpListener;

use super::batch::STACK_BYTES;
use super::external::ExternalOptions;
use super::site::{self, Site};
use super::{Error, Outcome, Status, output};

pub const DEFAULT_PORT: u16 = 8400;

/// The page carries a policy of its own, but a worker's can only come with its script.
const HEADERS: [(HeaderName, &str); 3] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-cache"),
];

/// Serve the explorer on loopback
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  slotscope serve --port 9000\n  slotscope serve --compiler './x mesa {}'"
)]
pub struct Arguments {
    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,
    /// A built site [default: the one inside this command, or else dist/ in its checkout]
    #[arg(long, value_name = "FOLDER")]
    site: Option<PathBuf>,
    #[command(flatten)]
    external: ExternalOptions,
}

pub fn main(arguments: Arguments) -> Outcome {
    let site = site::load(arguments.site)?;
    let mut router = Router::new().fallback(get(respond)).with_state(Arc::new(site));
    let port = arguments.port;
    let failed =
        |error| Error::input(format!("cannot serve on port {port}: {error}; try another --port"));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build()
        .map_err(failed)?;
    runtime.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let (address, mut query) = (listener.local_addr().map_err(failed)?, String::new());
        if let Some(compiler) = arguments.external.compiler() {
            router = router.merge(compiler::router(compiler, address.port()));
            query = format!("?{}", protocol::request::COMPILER_PATH);
        }
        output::print(format!("Slotscope is at http://{address}/{query}\n"))?;
        axum::serve(listener, router).await.map_err(failed)?;
        Ok(Status::Done)
    })
}

async fn respond(State(site): State<Arc<Site>>, uri: Uri, request: HeaderMap) -> Response {
    let Some(file) = site.get(if uri.path() == "/" { "/index.html" } else { uri.path() }) else {
        return (StatusCode::NOT_FOUND, "Not found\n").into_response();
    };
    let lists = |name, item: &str| {
        let values = request.get_all(name).iter().filter_map(|value| value.to_str().ok());
        values.flat_map(|value| value.split(',')).any(|it| it.trim() == item)
    };
    let validators = [(header::ETAG, file.etag.as_str()), (header::VARY, "accept-encoding")];
    let kind = [(header::CONTENT_TYPE, file.kind)];
    if lists(header::IF_NONE_MATCH, &file.etag) {
        (StatusCode::NOT_MODIFIED, HEADERS, validators).into_response()
    } else if lists(header::ACCEPT_ENCODING, "gzip") {
        let encoding = [(header::CONTENT_ENCODING, "gzip")];
        (HEADERS, validators, kind, encoding, file.gzipped()).into_response()
    } else {
        (HEADERS, validators, kind, file.bytes.clone()).into_response()
    }
}
