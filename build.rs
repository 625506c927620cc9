//! With the feature `site`, embeds the site's files in the command for `slotscope serve`.
//!
//! They come from the folder that `SLOTSCOPE_SITE` names. Without that, `./x build` makes them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Top-level folders that the site is not built from.
const NOT_SOURCES: [&str; 7] =
    [".fuzz", ".git", "dist", "node_modules", "package", "target", "test-results"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_SITE").is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-env-changed=SLOTSCOPE_SITE");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let site = match env::var_os("SLOTSCOPE_SITE") {
        Some(folder) => fs::canonicalize(folder)?,
        None => build_site(&out.join("tree"))?,
    };
    let entry = |file: &PathBuf| {
        let name = file.strip_prefix(&site).unwrap_or(file);
        format!("({name:?}, include_bytes!({file:?})),\n")
    };
    let entries: String = files_below(&site)?.iter().map(entry).collect();
    fs::write(out.join("site.rs"), format!("&[\n{entries}]"))
}

/// Builds in a copy, since a build script may write only below its own folder.
fn build_site(copy: &Path) -> io::Result<PathBuf> {
    // An earlier copy may hold files that have been renamed since. What it built is kept.
    fs::create_dir_all(copy)?;
    for path in sources_in(copy)?.iter().map(|name| copy.join(name)) {
        if path.is_dir() { fs::remove_dir_all(path)? } else { fs::remove_file(path)? }
    }
    for name in sources_in(Path::new("."))? {
        for file in files_below(&name)? {
            fs::create_dir_all(copy.join(&file).parent().unwrap_or(copy))?;
            fs::copy(&file, copy.join(&file))?;
        }
    }
    let mut build = Command::new(copy.join("x"));
    build.arg("build");
    // `cargo install --debug` asks for a quick build, so the site is not optimised either.
    if env::var("PROFILE").is_ok_and(|profile| profile == "debug") {
        build.arg("--quick");
    }
    // These variables describe the native build. The site may need another Rust toolchain.
    for name in
        ["CARGO", "CARGO_ENCODED_RUSTFLAGS", "CARGO_FEATURE_SITE", "CARGO_TARGET_DIR", "RUSTC"]
    {
        build.env_remove(name);
    }
    if !build.stdout(io::stderr()).status()?.success() {
        return Err(io::Error::other("`./x build` could not build the site"));
    }
    Ok(copy.join("dist"))
}

/// The names of the top-level files and folders that the site is built from.
fn sources_in(root: &Path) -> io::Result<Vec<PathBuf>> {
    let names = fs::read_dir(root)?.map(|entry| Ok(PathBuf::from(entry?.file_name())));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| !NOT_SOURCES.iter().any(|skipped| name == Path::new(skipped)));
    Ok(names)
}

/// Lists the files sorted by path, and tells Cargo to run this script again if any changes.
fn files_below(path: &Path) -> io::Result<Vec<PathBuf>> {
    println!("cargo::rerun-if-changed={}", path.display());
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(files_below(&entry?.path())?);
    }
    files.sort();
    Ok(files)
}
