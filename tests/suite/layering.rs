//! Dependencies between the library's modules point one way.

use std::path::Path;

use crate::test_support::{files_below, read_text};

/// A module may name those on earlier lines.
const LAYERS: [&[&str]; 10] = [
    &["source"],
    &["machine"],
    &["trace"],
    &["nir"],
    &["glsl", "backend"],
    &["driver"],
    &["exec"],
    &["hunt"],
    &["studio"],
    &["cli", "fuzzing"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module))
}

/// The path of each file below `src/` that is not a test, with its text up to any test module.
fn product_files() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = files_below(&root).into_iter().filter_map(|path| {
        let name = path.strip_prefix(&root).unwrap().to_str()?.strip_suffix(".rs")?.to_owned();
        let text = read_text(&path).split("#[cfg(test)]\nmod tests {").next()?.to_owned();
        (!name.split('/').any(|part| part == "tests")).then_some((name, text))
    });
    files.collect()
}

/// The first name of each path that follows `prefix`, in a `use` group too.
fn names_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let leading_name =
        |path: &'a str| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let paths = text.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(leading_name).collect()
}

#[test]
fn a_module_names_only_those_below_it() {
    let mut references = 0;
    for (path, text) in product_files() {
        let Some((module, _)) = path.split_once('/') else { continue };
        for named in names_after(&text, "crate::").into_iter().filter(|&named| named != module) {
            assert!(
                layer(named).is_some() && layer(named) < layer(module),
                "src/{path}.rs names {named}"
            );
            references += 1;
        }
    }
    assert!(references > 100);
}

#[test]
fn no_back_end_names_another() {
    let back_end_of =
        |path: &str| Some(path.strip_prefix("backend/")?.split_once('/')?.0.to_owned());
    let files = product_files();
    let implementers = files.iter().filter(|(_, text)| text.contains("impl Backend for"));
    let back_ends: Vec<_> = implementers.filter_map(|(path, _)| back_end_of(path)).collect();
    assert!(back_ends.len() >= 4);
    // What they share names none of them either.
    for (path, text) in files.iter().filter(|(path, _)| path.starts_with("backend/")) {
        for other in back_ends.iter().filter(|&other| Some(other) != back_end_of(path).as_ref()) {
            assert!(!text.contains(&format!("{other}::")), "src/{path}.rs names {other}");
        }
    }
}
