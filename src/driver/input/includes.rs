//! The files that `#include` can name. They are all in the request: the driver reads no disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::source::{FileId, Sources, limits};
use glsl::includes::{Directive, directives, names};

use crate::Request;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IncludedFile {
    /// Its path, without any `.`, and with `..` only at the start.
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    pub files: Vec<IncludedFile>,
    /// Where to look for a file that is not beside the one that includes it.
    pub folders: Vec<String>,
    /// The name of the file that a Shadertoy shader has as its Common tab.
    pub common: Option<String>,
}

/// The path of `name`, for a file in `folder`.
pub fn path_in(folder: &str, name: &str) -> String {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let folder = if name.starts_with(SEPARATORS) { "" } else { folder };
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split(SEPARATORS).chain(name.split(SEPARATORS)) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    let is_absolute = if folder.is_empty() { name } else { folder }.starts_with(SEPARATORS);
    format!("{}{}", if is_absolute { "/" } else { "" }, parts.join("/"))
}

/// The path of `name`, for a file beside `includer`.
pub fn path_beside(includer: &str, name: &str) -> String {
    path_in(includer.rfind(['/', '\\']).map_or("", |end| &includer[..=end]), name)
}

impl Library {
    /// The paths that an `#include` may mean, in the order in which they are tried.
    fn candidates(&self, includer: &str, name: &str) -> Vec<String> {
        let in_folders = self.folders.iter().map(|folder| path_in(folder, name));
        std::iter::once(path_beside(includer, name)).chain(in_folders).collect()
    }

    fn position(&self, path: &str) -> Option<usize> {
        self.files.iter().position(|file| file.name == path)
    }

    /// The position of the file that an `#include` stands for.
    pub fn find(&self, includer: &str, name: &str) -> Option<usize> {
        self.candidates(includer, name).iter().find_map(|path| self.position(path))
    }

    /// Adds all that a file includes, and all that those include. `read` gives the text at a path,
    /// if there is a file. Conditionals are not evaluated, so this may add more than is needed.
    pub fn gather(
        &mut self,
        (name, text): (&str, &str),
        mut read: impl FnMut(&str) -> Result<Option<String>, String>,
    ) -> Result<(), String> {
        let wants = |includer: &str, text: &str| {
            Vec::from_iter(names(text).map(|name| (includer.to_owned(), name.to_owned())))
        };
        let mut wanted = wants(name, text);
        while let Some((includer, name)) = wanted.pop() {
            for path in self.candidates(&includer, &name) {
                if self.position(&path).is_some() {
                    break;
                }
                let Some(text) = read(&path)? else { continue };
                if self.files.len() >= limits::INCLUDED_FILES {
                    let limit = limits::INCLUDED_FILES;
                    return Err(format!("{includer} passes the limit of {limit} included files"));
                }
                wanted.extend(wants(&path, &text));
                self.files.push(IncludedFile { name: path, text });
                break;
            }
        }
        Ok(())
    }

    /// Adds the files to `sources`, and finds what each `#include` in any source stands for.
    pub(super) fn add_to(&self, sources: &mut Sources) -> Resolved {
        let ids =
            Vec::from_iter(self.files.iter().map(|it| sources.add_included(&it.name, &it.text)));
        let mut includes = BTreeMap::new();
        for (id, file) in sources.iter().filter(|_| !ids.is_empty()) {
            let found =
                |name: &str| Some(((id, name.to_owned()), ids[self.find(&file.name, name)?]));
            includes.extend(names(&file.text).filter_map(found));
        }
        let common = self.common.as_ref().and_then(|name| Some(ids[self.position(name)?]));
        Resolved { includes: Arc::new(includes), common }
    }

    /// Appends `text` with each included file in the place of its `#include`. `open` holds the files
    /// that are being written out.
    fn write_out(&self, (name, text): (&str, &str), open: &mut Vec<usize>, out: &mut String) {
        let (mut done, mut guards) = (0, 0);
        for Directive { bytes, name: included } in directives(text) {
            let found = included.and_then(|included| self.find(name, included));
            if out.len() > limits::SOURCE_BYTES || open.len() > limits::NESTING {
                break;
            }
            match (included, found, open.last()) {
                (None, _, Some(own)) => {
                    *out += &text[done..bytes.start];
                    *out += &format!("#ifndef INCLUDED_FILE_{own}\n#define INCLUDED_FILE_{own}");
                    guards += 1;
                }
                (_, Some(index), _) => {
                    *out += &text[done..bytes.start];
                    // In a program that compiles, a file that is entered again has a guard.
                    if !open.contains(&index) {
                        open.push(index);
                        self.write_out(
                            (&self.files[index].name, &self.files[index].text),
                            open,
                            out,
                        );
                        open.pop();
                        out.push('\n');
                    }
                }
                _ => continue,
            }
            done = bytes.end;
        }
        *out += &text[done..];
        *out += &"\n#endif".repeat(guards);
    }
}

#[derive(Default)]
pub(super) struct Resolved {
    pub includes: Arc<glsl::Includes>,
    pub common: Option<FileId>,
}

impl Resolved {
    /// `file`, and every file that it includes directly or through others.
    pub fn reached_from(&self, file: FileId) -> Vec<FileId> {
        let (mut reached, mut next) = (vec![file], 0);
        while let Some(&includer) = reached.get(next) {
            let own = self.includes.range((includer, String::new())..);
            for (_, included) in own.take_while(|(key, _)| key.0 == includer) {
                if !reached.contains(included) {
                    reached.push(*included);
                }
            }
            next += 1;
        }
        reached
    }
}

impl Request {
    /// The same program with all included text written into its own files, for a tool that takes or
    /// edits one text for each stage.
    pub fn self_contained(&self) -> Request {
        let mut request = self.clone();
        let library = std::mem::take(&mut request.library);
        for file in request.files.iter_mut().filter(|_| !library.files.is_empty()) {
            let common = library.common.as_ref().filter(|_| glsl::clues::is_shadertoy(&file.text));
            let mut out = String::new();
            let (version, rest) = file.text.split_at(glsl::syntax::after_version(&file.text));
            out += version;
            if let Some(index) = common.and_then(|name| library.position(name)) {
                let IncludedFile { name, text } = &library.files[index];
                library.write_out((name, text), &mut vec![index], &mut out);
                out.push('\n');
            }
            library.write_out((&file.name, rest), &mut Vec::new(), &mut out);
            file.text = out;
        }
        request
    }

    /// If the files are a Shadertoy shader and one that has no entry point, makes that its Common.
    pub fn set_common_aside(&mut self) {
        let [first, second] = &self.files[..] else { return };
        let is_pair = |image: &str, common: &str| {
            glsl::clues::is_shadertoy(image) && !glsl::clues::has_entry_point(common)
        };
        let index = [is_pair(&second.text, &first.text), is_pair(&first.text, &second.text)];
        if let Some(index) = index.iter().position(|&it| it) {
            let file = self.files.remove(index);
            let name = path_in("", &file.name);
            if self.library.position(&name).is_none() {
                self.library.files.push(IncludedFile { name: name.clone(), text: file.text });
                self.library.common = Some(name);
            }
        }
    }
}
