//! Finds, reads and writes files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base::source::{Stage, decode_text};
use walkdir::WalkDir;

use super::Error;

/// Far above any source, so that the compiler names its own limit; it stops an endless stream.
const MAX_BYTES: u64 = 64 << 20;

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// The name of a file in messages.
pub fn name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

fn is_shader_test(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("shader_test"))
}

/// Replaces each folder by the shaders below it, in path order.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found_before = files.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_shader(entry.path()) => {
                    files.push(entry.into_path());
                }
                Ok(_) => {}
                // Reading it fails in its turn, so that the rest of the folder still gets done.
                Err(error) => {
                    let is_loop = error.loop_ancestor().is_some();
                    let matters = |path: &&Path| !is_loop && (path.is_dir() || is_shader(path));
                    files.extend(error.path().filter(matters).map(Path::to_owned));
                }
            }
        }
        if files.len() == found_before {
            return Err(Error::input(format!("there are no shaders below {}", name(path))));
        }
    }
    Ok(files)
}

/// Groups `paths` into programs. The files that are named are linked, but each file below a folder
/// stands alone, and so does each `.log` and each of several `.shader_test` files.
pub fn programs(paths: &[PathBuf]) -> Result<Vec<Vec<PathBuf>>, Error> {
    let tests = paths.iter().filter(|path| is_shader_test(path)).count();
    let is_log = |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("log"));
    let stands_alone =
        |path: &PathBuf| path.is_dir() || is_log(path) || (tests > 1 && is_shader_test(path));
    let (alone, linked): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(stands_alone);
    let alone = expand(&alone)?.into_iter().map(|path| vec![path]);
    Ok(std::iter::once(linked).chain(alone).filter(|paths| !paths.is_empty()).collect())
}

fn is_shader(path: &Path) -> bool {
    is_shader_test(path) || Stage::from_file_name(&path.to_string_lossy()).is_some()
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let length = match is_standard_stream(path) {
        true => read(&mut io::stdin()),
        false => File::open(path).and_then(|mut file| read(&mut file)),
    };
    match length {
        Ok(length) if length as u64 <= MAX_BYTES => Ok(bytes),
        Ok(_) => Err(Error::input(format!(
            "{} is over the limit of {} MiB",
            name(path),
            MAX_BYTES >> 20
        ))),
        Err(error) => Err(Error::input(format!("cannot read {}: {error}", name(path)))),
    }
}

pub fn read_text(path: &Path) -> Result<String, Error> {
    decode_text(&read_bytes(path)?)
        .map_err(|cause| Error::input(format!("cannot read {}: {cause}", name(path))))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if is_standard_stream(path) {
        return super::output::print_bytes(bytes);
    }
    replace(path, bytes)
        .map_err(|error| Error::input(format!("cannot write {}: {error}", name(path))))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must stay what it is.
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let create = |path: &Path| File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    file.write_all(bytes)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(&path).map(drop).map_err(|error| error.error)
}
