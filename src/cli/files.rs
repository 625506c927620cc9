//! Finds, reads and writes files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base::source::{Stage, decode_text, limits};
use driver::{Library, Request};
use same_file::Handle;
use walkdir::WalkDir;

use super::{Error, output};

/// Nothing is longer than a log may be. This also stops an endless stream.
const MAX_BYTES: u64 = limits::LOG_BYTES as u64;
/// How compressed files start, and the commands that unpack them.
const COMPRESSIONS: [(&[u8], &str); 5] = [
    (b"\x1f\x8b", "gunzip"),
    (b"\xfd7zXZ\0", "unxz"),
    (b"\x28\xb5\x2f\xfd", "unzstd"),
    (b"BZh91AY", "bunzip2"),
    (b"PK\x03\x04", "unzip"),
];

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// The name of a file in messages.
pub fn name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

fn is_shader_test(path: &Path) -> bool {
    has_extension(path, "shader_test")
}

/// Replaces each folder by the shaders below it, in path order.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let (found_before, mut others) = (files.len(), Vec::new());
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_shader(entry.path()) => {
                    files.push(entry.into_path());
                }
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => others.push(entry.into_path()),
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
        if let Some(first) = others.first() {
            output::remark(&output::note(&format!(
                "passed over {} below {} for lack of a shader's extension, such as {}",
                view::counted(others.len() as u32, "file"),
                name(path),
                name(first)
            )));
        }
    }
    Ok(files)
}

/// Groups `paths` into programs. The files that are named are linked, but each file below a folder
/// stands alone, and so does each `.log` and each of several `.shader_test` files.
pub fn programs(paths: &[PathBuf]) -> Result<Vec<Vec<PathBuf>>, Error> {
    let tests = paths.iter().filter(|path| is_shader_test(path)).count();

    let stands_alone = |path: &PathBuf| {
        path.is_dir() || has_extension(path, "log") || (tests > 1 && is_shader_test(path))
    };
    let (alone, linked): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(stands_alone);
    let alone = expand(&alone)?.into_iter().map(|path| vec![path]);
    Ok(std::iter::once(linked).chain(alone).filter(|paths| !paths.is_empty()).collect())
}

/// Groups `paths` into programs for a command that also takes many separate shaders. Named files
/// are linked if each is another stage, or else if their names differ only in the extension.
pub fn programs_by_name(paths: &[PathBuf]) -> Result<Vec<Vec<PathBuf>>, Error> {
    let stage = |path: &Path| Stage::from_file_name(&name(path)).filter(|_| !path.is_dir());
    let stem = |path: &Path| path.with_file_name(path.file_prefix().unwrap_or_default());
    let stages: Vec<_> = paths.iter().filter_map(|path| stage(path)).collect();
    let is_one_program = stages.len() == BTreeSet::from_iter(&stages).len();
    let mut programs: Vec<Vec<PathBuf>> = Vec::new();
    let mut linkable = BTreeMap::<PathBuf, usize>::new();
    // Shadertoy's Common goes with each file that is named beside it.
    let is_common = |path: &&PathBuf| {
        stage(path).is_none() && path.is_file() && protocol::Include::is_common(&name(path))
    };
    let common = paths.iter().find(is_common).filter(|_| paths.len() > 1 && stages.is_empty());
    for path in paths.iter().filter(|&path| Some(path) != common) {
        if stage(path).is_none() {
            let common = common.filter(|_| !path.is_dir());
            let with_common = |path| std::iter::once(path).chain(common.cloned()).collect();
            programs.extend(expand(std::slice::from_ref(path))?.into_iter().map(with_common));
            continue;
        }
        let key = if is_one_program { PathBuf::new() } else { stem(path) };
        match linkable.get(&key).map(|&index| &mut programs[index]) {
            Some(program) if program.iter().all(|other| stage(other) != stage(path)) => {
                program.push(path.clone())
            }
            _ => {
                linkable.insert(key, programs.len());
                programs.push(vec![path.clone()]);
            }
        }
    }
    Ok(programs)
}

fn is_shader(path: &Path) -> bool {
    ["shader_test", "glsl", "slang", "log"].iter().any(|it| has_extension(path, it))
        || Stage::from_file_name(&path.to_string_lossy()).is_some()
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
    let bytes = read_bytes(path)?;
    if let Some((_, command)) = COMPRESSIONS.iter().find(|it| bytes.starts_with(it.0)) {
        return Err(Error::input(format!(
            "cannot read {}: it is compressed; unpack it with {command}",
            name(path)
        )));
    }
    decode_text(&bytes)
        .map_err(|cause| Error::input(format!("cannot read {}: {cause}", name(path))))
}

/// Reads all that these texts include, each given with its file's name.
pub fn read_library<'a>(
    texts: impl IntoIterator<Item = (&'a str, &'a str)>,
    folders: &[PathBuf],
) -> Result<Library, Error> {
    if let Some(folder) = folders.iter().find(|folder| !folder.is_dir()) {
        return Err(Error::usage(format!("-I takes a folder, and {} is none", name(folder))));
    }
    let folders = folders.iter().map(|folder| folder.display().to_string()).collect();
    let mut library = Library { folders, ..Library::default() };
    let read = |path: &str| {
        let path = Path::new(".").join(path);
        path.is_file().then(|| read_text(&path)).transpose().map_err(|error| error.message)
    };
    texts.into_iter().try_for_each(|text| library.gather(text, read)).map_err(Error::input)?;
    Ok(library)
}

/// The paths of the files that a request includes.
pub fn included(request: &Request) -> impl Iterator<Item = &Path> {
    request.library.files.iter().map(|file| Path::new(&file.name))
}

/// Refuses an output that is one of the inputs, under whatever name.
pub fn protect_inputs(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    // Opening a pipe could block, and writing to one loses nothing.
    let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    if is_standard_stream(output) {
        return Ok(());
    }
    let Some(existing) = open(output) else { return Ok(()) };
    for input in inputs {
        let input = input.as_ref();
        let handle = if is_standard_stream(input) { Handle::stdin().ok() } else { open(input) };
        if handle.as_ref() == Some(&existing) {
            return Err(Error::usage(format!(
                "the output {} is also an input; choose another name",
                name(output)
            )));
        }
    }
    Ok(())
}

pub fn make_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path)
        .map_err(|error| Error::input(format!("cannot make the folder {}: {error}", name(path))))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if is_standard_stream(path) {
        return output::print_bytes(bytes);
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
