//! The explorer's files, from a folder or from inside the command.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use axum::body::Bytes;
use flate2::Compression;
use flate2::read::GzEncoder;
use walkdir::WalkDir;

use super::{Error, files};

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
    ("webmanifest", "application/manifest+json"),
    ("png", "image/png"),
    ("bin", "application/octet-stream"),
    ("md", "text/plain; charset=utf-8"),
    ("glsl", "text/plain; charset=utf-8"),
    ("vert", "text/plain; charset=utf-8"),
    ("frag", "text/plain; charset=utf-8"),
    ("log", "text/plain; charset=utf-8"),
];

#[cfg(feature = "site")]
const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));
#[cfg(not(feature = "site"))]
const BUILT_IN: &[(&str, &[u8])] = &[];

/// Each file, by its path in an address. It is all read at the start,
/// so no request ever reaches the file system.
pub type Site = BTreeMap<String, File>;

pub struct File {
    /// The content type.
    pub kind: &'static str,
    pub bytes: Bytes,
    /// It is weak, because it stands for the compressed form too.
    pub etag: String,
    gzipped: OnceLock<Bytes>,
}

impl File {
    fn new(kind: &'static str, bytes: Bytes) -> Self {
        let etag = format!("W/\"{:016x}\"", view::Fnv::BITS_64.digest(bytes.iter().copied()));
        Self { kind, bytes, etag, gzipped: OnceLock::new() }
    }

    pub fn gzipped(&self) -> Bytes {
        let compress = || {
            let mut compressed = Vec::new();
            let mut encoder = GzEncoder::new(&self.bytes[..], Compression::default());
            encoder.read_to_end(&mut compressed).expect("reading from memory cannot fail");
            compressed.into()
        };
        self.gzipped.get_or_init(compress).clone()
    }
}

pub fn load(folder: Option<PathBuf>) -> Result<Site, Error> {
    let built_in = |&(name, bytes): &(&str, &'static [u8])| {
        let (address, kind) = describe(Path::new(name))?;
        Some((address, File::new(kind, Bytes::from_static(bytes))))
    };
    let site: Site = BUILT_IN.iter().filter_map(built_in).collect();
    match folder {
        Some(folder) => read(&folder),
        None if site.is_empty() => read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("dist")),
        None => Ok(site),
    }
}

/// The address and the content type of a file of the site.
fn describe(relative: &Path) -> Option<(String, &'static str)> {
    let extension = relative.extension()?;
    let &(_, kind) = CONTENT_TYPES.iter().find(|kind| extension == kind.0)?;
    Some((relative.iter().map(|part| format!("/{}", part.display())).collect(), kind))
}

fn read(folder: &Path) -> Result<Site, Error> {
    if !["index.html", "pkg/worker_bg.wasm"].iter().all(|file| folder.join(file).is_file()) {
        return Err(Error::input(format!(
            "there is no built site in {}; run `./x build`, give --site, or install the command \
             with `--features site`",
            folder.display()
        )));
    }
    let mut site = Site::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry =
            entry.map_err(|error| Error::input(format!("cannot read the site: {error}")))?;
        let relative = entry.path().strip_prefix(folder).ok();
        // A symbolic link is not a file here, so none leads out of the site.
        if let Some((address, kind)) = relative.and_then(describe)
            && entry.file_type().is_file()
        {
            site.insert(address, File::new(kind, files::read_bytes(entry.path())?.into()));
        }
    }
    Ok(site)
}
