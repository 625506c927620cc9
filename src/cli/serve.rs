//! `slotscope serve`.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderName, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::net::TcpListener;
use walkdir::WalkDir;

use super::{Error, Outcome, Status, files, output};

pub const DEFAULT_PORT: u16 = 8400;

/// The kinds of file that the site is made of. Nothing else is served.
const CONTENT_TYPES: &[(&str, &str)] = &[
    ("html", "text/html; charset=utf-8"),
    ("css", "text/css; charset=utf-8"),
    ("js", "text/javascript; charset=utf-8"),
    ("json", "application/json"),
    ("wasm", "application/wasm"),
    ("svg", "image/svg+xml"),
    ("woff2", "font/woff2"),
    ("txt", "text/plain; charset=utf-8"),
    ("vert", "text/plain; charset=utf-8"),
    ("frag", "text/plain; charset=utf-8"),
];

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
    /// The built site [default: dist/ in the checkout that this was built from]
    #[arg(long, value_name = "FOLDER")]
    site: Option<PathBuf>,
}

/// Each file's content type and content, by its path in an address. It is all read at the start,
/// so no request ever reaches the file system.
type Site = BTreeMap<String, (&'static str, Bytes)>;

pub fn main(arguments: Arguments) -> Outcome {
    let folder =
        arguments.site.unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("dist"));
    let router = Router::new().fallback(get(respond)).with_state(Arc::new(read_site(&folder)?));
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

fn read_site(folder: &Path) -> Result<Site, Error> {
    if !["index.html", "pkg/worker_bg.wasm"].iter().all(|file| folder.join(file).is_file()) {
        let folder = folder.display();
        return Err(Error::input(format!(
            "there is no built site in {folder}; run `./x build`, or give --site"
        )));
    }
    let mut site = Site::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry =
            entry.map_err(|error| Error::input(format!("cannot read the site: {error}")))?;
        let path = entry.path();
        let kind =
            CONTENT_TYPES.iter().find(|kind| path.extension().is_some_and(|it| it == kind.0));
        // A symbolic link is not a file here, so none leads out of the site.
        if let (Some(kind), Ok(relative)) = (kind, path.strip_prefix(folder))
            && entry.file_type().is_file()
        {
            let address = relative.iter().map(|part| format!("/{}", part.display())).collect();
            site.insert(address, (kind.1, files::read_bytes(path)?.into()));
        }
    }
    Ok(site)
}

async fn respond(State(site): State<Arc<Site>>, uri: Uri) -> Response {
    match site.get(if uri.path() == "/" { "/index.html" } else { uri.path() }) {
        Some((kind, bytes)) => {
            (HEADERS, [(header::CONTENT_TYPE, *kind)], bytes.clone()).into_response()
        }
        None => (StatusCode::NOT_FOUND, "Not found\n").into_response(),
    }
}
