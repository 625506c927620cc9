//! Makes a program of files: finds which are shaders, and which of the others those include.

use base::source::Stage;
use driver::{InputKind, Library, Targets, glsl_kind, path_beside, path_in};
use glsl::{clues, includes};
use protocol::message::{File, Opened};
use protocol::{Include, Program};
use view::{IntoTree, Sort, counted};

use super::sources_of;

fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The file that `name` means beside `includer`. Files that are picked one by one have lost their
/// folders, so failing that it is the one whose path ends most like it.
fn find<'a>(files: &'a [File], includer: &str, name: &str) -> Option<&'a File> {
    let (beside, ending) = (path_beside(includer, name), format!("/{}", path_in("", name)));
    let only = |accepts: &dyn Fn(&str) -> bool| {
        let mut found = files.iter().filter(|file| accepts(&path_in("", &file.name)));
        found.next().filter(|_| found.next().is_none())
    };
    only(&|path| path == beside)
        .or_else(|| only(&|path| format!("/{path}").ends_with(&ending)))
        .or_else(|| only(&|path| last_part(path) == last_part(name)))
}

/// All that the `shaders` include, named from the folder of each.
fn includes_of(shaders: &[File], files: &[File]) -> Result<Vec<Include>, String> {
    let mut all: Vec<Include> = Vec::new();
    for shader in shaders {
        let mut library = Library::default();
        let read = |name: &str| Ok(find(files, &shader.name, name).map(|it| it.text.clone()));
        library.gather(("", &shader.text), read)?;
        for file in library.files {
            match all.iter().find(|it| it.name == file.name) {
                None => all.push(Include { name: file.name, text: file.text }),
                Some(known) if known.text == file.text => {}
                Some(_) => {
                    return Err(format!(
                        "the shaders include two different files as {}",
                        file.name
                    ));
                }
            }
        }
    }
    all.order_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

/// Makes a program of `shaders`, with those of `files` that they include.
pub fn program_of(
    shaders: &[File],
    files: &[File],
    otherwise: Option<Stage>,
    targets: Targets,
) -> Result<Opened, String> {
    let mut includes = includes_of(shaders, files)?;
    let title = Vec::from_iter(shaders.iter().map(|it| last_part(&it.name))).join(", ");
    let mut shaders = shaders.to_vec();
    if shaders.len() == 2
        && shaders.iter().any(|it| clues::is_shadertoy(&it.text))
        && let Some(common) = shaders.iter().position(|it| !clues::has_entry_point(&it.text))
    {
        includes.insert(
            0,
            Include { name: Include::COMMON.to_owned(), text: shaders.remove(common).text },
        );
    }
    Ok(Opened { sources: sources_of(&shaders, otherwise, targets)?, includes, title, notice: None })
}

/// Sorts what is dropped on the page. It may only complete the program that is `open`.
pub fn open(
    files: &[File],
    open: &Program,
    stage: Stage,
    targets: Targets,
) -> Result<Opened, String> {
    if let Some(includes) = completion(files, open, targets)? {
        return Ok(Opened { includes, ..Opened::default() });
    }
    let included = |file: &File| {
        Vec::from_iter(
            includes::names(&file.text)
                .filter_map(|it| Some(find(files, &file.name, it)?.name.clone()))
                .filter(|it| *it != file.name),
        )
    };
    let included = files.iter().flat_map(included).into_set();
    let mut shaders =
        Vec::from_iter(files.iter().filter(|it| !included.contains(&it.name)).cloned());
    let mut notice = None;
    if files.iter().any(|it| it.name.contains('/')) {
        let (chosen, others) = first_program(&shaders, targets);
        shaders = chosen;
        notice = (others > 0).then(|| {
            format!("The folder has {} that this program does not use. To open one, drop it with the folder.", counted(others, "shader"))
        });
    }
    if shaders.is_empty() {
        return Err("none of these files is a shader that no other includes".to_owned());
    }
    Ok(Opened { notice, ..program_of(&shaders, files, Some(stage), targets)? })
}

/// Whether a file has an entry point, or is of a kind that may include it.
fn has_entry_point(file: &File, targets: Targets) -> bool {
    clues::has_entry_point(&file.text)
        || glsl_kind(&file.name, "", &[], targets) == Some(InputKind::Slang)
}

/// The included files of the open program, if the new files are no program and add to them.
fn completion(
    files: &[File],
    open: &Program,
    targets: Targets,
) -> Result<Option<Vec<Include>>, String> {
    if files.iter().any(|it| has_entry_point(it, targets)) {
        return Ok(None);
    }
    let mut includes = open.includes.clone();
    let mut changed = false;
    let texts =
        open.sources.iter().map(|it| &it.text).chain(open.includes.iter().map(|it| &it.text));
    let names = open.sources.iter().map(|_| "").chain(open.includes.iter().map(|it| &*it.name));
    let mut library = Library::default();
    for text in names.zip(texts.map(String::as_str)) {
        library.gather(text, |name| Ok(find(files, "", name).map(|it| it.text.clone())))?;
    }
    let is_shadertoy = open.sources.iter().any(|it| clues::is_shadertoy(&it.text));
    let common = files
        .iter()
        .find(|it| is_shadertoy && library.files.is_empty() && Include::is_common(&it.name));
    let common = common.map(|it| (Include::COMMON.to_owned(), it.text.clone()));
    for (name, text) in library.files.into_iter().map(|it| (it.name, it.text)).chain(common) {
        includes.retain(|it| it.name != name);
        includes.push(Include { name, text });
        changed = true;
    }
    Ok(changed.then_some(includes))
}

/// The files of the first program in a folder, and how many other shaders there are. A shader that
/// is dropped beside the folder comes first.
fn first_program(files: &[File], targets: Targets) -> (Vec<File>, u32) {
    let is_shader = |file: &&File| {
        Stage::from_file_name(&file.name).is_some() || has_entry_point(file, targets)
    };
    let mut shaders = Vec::from_iter(files.iter().filter(is_shader));
    shaders.order_by_key(|it| (it.name.contains('/'), &it.name));
    let Some(&first) = shaders.first() else { return (Vec::new(), 0) };
    // That shader may be in the folder too, where its includes can be found.
    let is_same =
        |it: &&&File| it.text == first.text && last_part(&it.name) == last_part(&first.name);
    let first = *shaders.iter().rfind(is_same).unwrap_or(&first);
    let stem = |file: &File| {
        path_beside(&file.name, last_part(&file.name).split('.').next().unwrap_or_default())
    };
    let mut chosen = vec![first.clone()];
    match glsl_kind(&first.name, &first.text, &[], targets) {
        Some(InputKind::Shadertoy) => {
            let is_common = |it: &&File| {
                Include::is_common(&it.name)
                    && path_beside(&it.name, "") == path_beside(&first.name, "")
            };
            chosen.extend(files.iter().find(is_common).cloned());
        }
        Some(kind) if kind.is_one_stage() => {
            let is_partner = |it: &&File| {
                it.name != first.name
                    && stem(it) == stem(first)
                    && Stage::from_file_name(&it.name).is_some()
            };
            chosen.extend(shaders.iter().copied().filter(is_partner).cloned());
        }
        _ => {}
    }
    let others = shaders.iter().filter(|it| chosen.iter().all(|own| own.text != it.text)).count();
    (chosen, others as u32)
}
