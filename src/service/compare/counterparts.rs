//! Gives the baseline's code the origins of the same source text in the open program, so that both
//! sides of a diff have its colours and light up with it.

use std::collections::BTreeMap;

use base::source::{FileId, Span};
use base::trace::align;
use driver::Compilation;
use view::{IntoTree, Listing, OriginId};

/// One file, line by line.
pub struct Lines {
    starts: Vec<u32>,
    /// For each line, the longest text that starts there and has an origin.
    pub origins: Vec<Option<OriginId>>,
}

impl Lines {
    pub fn new(compilation: &Compilation, file: FileId) -> Self {
        let starts =
            Vec::from_iter(compilation.sources[file].lines().iter().map(|line| line.start as u32));
        let mut lines = Self { origins: vec![None; starts.len()], starts };
        let mut lengths = vec![0; lines.starts.len()];
        for (origin, span) in compilation.origins.sources().filter(|(_, span)| span.file == file) {
            let (line, length) = (lines.containing(span), span.end - span.start);
            if length > lengths[line] {
                (lengths[line], lines.origins[line]) = (length, Some(origin.id()));
            }
        }
        lines
    }

    fn containing(&self, span: Span) -> usize {
        self.starts.partition_point(|&start| start <= span.start).saturating_sub(1)
    }
}

/// A file that both programs have.
struct Pair {
    before: Lines,
    after: Lines,
    file_after: FileId,
    /// For each old line, the new one that it still is, or was edited into.
    new_lines: Vec<Option<usize>>,
}

pub struct Counterparts {
    /// The source text of each of the baseline's origins.
    spans: Vec<Option<Span>>,
    files: BTreeMap<FileId, Pair>,
    by_place: BTreeMap<(FileId, u32, u32), OriginId>,
}

impl Counterparts {
    pub fn new(before: &Compilation, after: &Compilation) -> Self {
        let files_of = |compilation: &Compilation| -> BTreeMap<String, FileId> {
            let files = compilation.origins.sources().map(|it| it.1.file).into_set();
            files
                .into_iter()
                .map(|file| (compilation.sources[file].name.to_string(), file))
                .into_map()
        };
        let new_files = files_of(after);
        let pair = |(name, file): (String, FileId)| {
            let file_after = *new_files.get(&name)?;
            let new_lines = new_lines(&before.sources[file].text, &after.sources[file_after].text);
            let (before, after) = (Lines::new(before, file), Lines::new(after, file_after));
            Some((file, Pair { before, after, file_after, new_lines }))
        };
        let mut by_place = BTreeMap::new();
        for (origin, span) in after.origins.sources() {
            by_place.entry((span.file, span.start, span.end)).or_insert(origin.id());
        }
        let files = files_of(before).into_iter().filter_map(pair).into_map();
        Self { spans: before.origins.spans(), files, by_place }
    }

    pub fn apply(&self, listing: &mut Listing) {
        for line in &mut listing.lines {
            let origins = line.tokens.iter_mut().map(|token| &mut token.origin);
            for origin in origins.chain([&mut line.origin]) {
                *origin = origin.and_then(|origin| self.of(origin));
            }
        }
    }

    /// The origin of the same expression in the open program, or failing that the origin of its line.
    fn of(&self, origin: OriginId) -> Option<OriginId> {
        let span = (*self.spans.get(origin as usize)?)?;
        let Pair { before, after, file_after, new_lines } = self.files.get(&span.file)?;
        let old_line = before.containing(span);
        let line = (*new_lines.get(old_line)?)?;
        let start = after.starts[line] + (span.start - before.starts[old_line]);
        let same = self.by_place.get(&(*file_after, start, start + (span.end - span.start)));
        same.copied().or(after.origins[line])
    }
}

fn new_lines(before: &str, after: &str) -> Vec<Option<usize>> {
    let runs = align(before.lines().map(str::trim), after.lines().map(str::trim));
    let mut lines = Vec::new();
    for run in runs {
        // Two runs of about the same length are taken to be edits of each other, line by line.
        let is_edit = run.before.len().abs_diff(run.after.len()) <= 2;
        let mut new = if is_edit { run.after } else { 0..0 };
        lines.extend(run.before.map(|_| new.next()));
    }
    lines
}
