//! Finds and reads the files that tests use.

use std::io::Write;
use std::path::{Path, PathBuf};

/// A path in the checkout.
pub fn project_path(relative: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    root.join(relative)
}

/// A path in the reference material beside the checkout, which must hold it.
///
/// If there is no reference material at all, this says that the test is skipped and returns `None`.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let root = project_path("../shared");
    let path = root.join(relative);
    if !root.exists() {
        say_skipped("../shared is absent");
        return None;
    }
    assert!(path.exists(), "the reference material lacks {relative}");
    Some(path)
}

/// Whether the slow tests are to take all their inputs, and not a sample.
pub fn is_thorough() -> bool {
    std::env::var_os("SLOTSCOPE_THOROUGH").is_some()
}

/// Says that the running test is skipped, and why.
pub fn say_skipped(reason: &str) {
    let thread = std::thread::current();
    let notice = format!("SKIPPED {}: {reason}\n", thread.name().unwrap_or("a test"));
    // Written directly, since the test harness hides `eprintln!`.
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
}

/// Every file below `folder`, in path order.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// The text of a file, decompressed if its name ends in `.xz`.
pub fn read_text(path: &Path) -> String {
    let mut bytes = std::fs::read(path).unwrap();
    if path.extension().is_some_and(|extension| extension == "xz") {
        let compressed = std::mem::take(&mut bytes);
        lzma_rs::xz_decompress(&mut compressed.as_slice(), &mut bytes).unwrap();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
