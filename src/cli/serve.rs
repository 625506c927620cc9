//! `slotscope serve`.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderName, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::net::TcpListener;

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
#[command(after_help = "Example:\n  slotscope serve --port 9000")]
pub struct Arguments {
    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,
    /// A built site [default: the one inside this command, or else dist/ in its checkout]
    #[arg(long, value_name = "FOLDER")]
    site: Option<PathBuf>,
}

pub fn main(arguments: Arguments) -> Outcome {
    let site = site::load(arguments.site)?;
    let router = Router::new().fallback(get(respond)).with_state(Arc::new(site));
    let port = arguments.port;
    let failed =
        |error| Error::input(format!("cannot serve on port {port}: {error}; try another --port"));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    runtime.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        output::print(format!(
            "Slotscope is at http://{}/\n",
            listener.local_addr().map_err(failed)?
        ))?;
        axum::serve(listener, router).await.map_err(failed)?;
        Ok(Status::Done)
    })
}

async fn respond(State(site): State<Arc<Site>>, uri: Uri) -> Response {
    match site.get(if uri.path() == "/" { "/index.html" } else { uri.path() }) {
        Some((kind, bytes)) => {
            (HEADERS, [(header::CONTENT_TYPE, *kind)], bytes.clone()).into_response()
        }
        None => (StatusCode::NOT_FOUND, "Not found\n").into_response(),
    }
}
