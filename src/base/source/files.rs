//! The text being compiled, and spans of it.

use std::ops::{Index, Range};
use std::sync::OnceLock;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::text::blank_wrapping;
use super::{TextLine, lines};

/// One file of a [`Sources`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, bytes: Range<usize>) -> Self {
        Self { file, start: bytes.start as u32, end: bytes.end as u32 }
    }

    /// The smallest span that covers both; `self` if they are in different files.
    pub fn to(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span { start: self.start.min(other.start), end: self.end.max(other.end), ..self }
    }

    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column, both counted from 1. Columns count characters, not bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// If the text is cut from a longer file, how many lines came before it.
    pub lines_before: u32,
    is_included: bool,
    lines: OnceLock<Vec<Range<usize>>>,
}

impl SourceFile {
    /// The bytes of each line. An empty line follows the last ending, since a span can point there.
    pub fn lines(&self) -> &[Range<usize>] {
        self.lines.get_or_init(|| {
            let (mut all, end) =
                (Vec::from_iter(lines(&self.text).map(TextLine::bytes)), self.text.len());
            if all.last().is_none_or(|last| last.end < end) {
                all.push(end..end);
            }
            all
        })
    }

    /// The index in [`SourceFile::lines`] of the line that holds an offset.
    pub fn line_index(&self, offset: u32) -> usize {
        self.lines().partition_point(|line| line.start <= offset as usize).saturating_sub(1)
    }

    /// The bytes of the line that holds an offset.
    pub fn line_at(&self, offset: u32) -> Range<usize> {
        self.lines()[self.line_index(offset)].clone()
    }

    pub fn position(&self, offset: u32) -> Position {
        let start = self.line_at(offset).start;
        let before = &self.text[start..self.text.floor_char_boundary(offset as usize).max(start)];
        Position {
            line: self.lines_before + self.line_index(offset) as u32 + 1,
            column: before.chars().count() as u32 + 1,
        }
    }
}

/// The files of one program.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: PrimaryMap<FileId, SourceFile>,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let (name, text) = (name.into(), blank_wrapping(text.into()));
        self.files.push(SourceFile {
            name,
            text,
            lines_before: 0,
            is_included: false,
            lines: OnceLock::new(),
        })
    }

    /// Adds a file that another includes.
    pub fn add_included(&mut self, name: &str, text: &str) -> FileId {
        let file = self.add(name, text);
        self.files[file].is_included = true;
        file
    }

    /// Says where a span is, as in `line 3`, or `line 3 of light.glsl` in an included file.
    pub fn line_name(&self, span: Span) -> String {
        let (file, line) = (&self[span.file], self.position(span).line);
        if file.is_included {
            format!("line {line} of {}", file.name)
        } else {
            format!("line {line}")
        }
    }

    pub fn set_lines_before(&mut self, file: FileId, lines: u32) {
        self.files[file].lines_before = lines;
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter()
    }

    pub fn whole(&self, file: FileId) -> Span {
        Span::new(file, 0..self[file].text.len())
    }

    pub fn text(&self, span: Span) -> &str {
        &self[span.file].text[span.bytes()]
    }

    /// The text of a span for use in a message: joined into one line, and shortened if it is long.
    pub fn excerpt(&self, span: Span) -> String {
        const LONGEST: usize = 60;
        let words: Vec<_> = self.text(span).split_whitespace().take(LONGEST).collect();
        let line = words.join(" ");
        match line.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }

    pub fn position(&self, span: Span) -> Position {
        self[span.file].position(span.start)
    }
}

impl Index<FileId> for Sources {
    type Output = SourceFile;

    fn index(&self, file: FileId) -> &SourceFile {
        &self.files[file]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_every_line_ending_and_whole_characters() {
        let mut sources = Sources::default();
        let file = sources.add("a", "a\nb\r\nc\réd");
        let at = |offset| sources[file].position(offset);
        assert_eq!(at(2), Position { line: 2, column: 1 });
        assert_eq!(at(5), Position { line: 3, column: 1 });
        assert_eq!(at(9), Position { line: 4, column: 2 });
        assert_eq!(at(99), Position { line: 4, column: 3 });
    }
}
