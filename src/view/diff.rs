//! What one pass did to a listing.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Line;

/// Unchanged lines that are shown on each side of a change.
const CONTEXT_LINES: usize = 3;

/// Two listings, aligned. Lines keep their tokens and origins, so a diff links like any other pane.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub rows: Vec<DiffRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DiffRow {
    Same(Line),
    /// Two compilations have the line, under other numbers.
    Renumbered {
        before: Line,
        after: Line,
    },
    /// With both sides, one line was rewritten. At least one is present.
    Changed {
        before: Option<ChangedLine>,
        after: Option<ChangedLine>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedLine {
    pub line: Line,
    /// The indices of the tokens that the other side lacks. Empty if there is no other side.
    pub changed_tokens: Vec<u32>,
}

/// One line of a diff as it is displayed. The numbers index [`Diff::rows`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffEntry {
    /// The whole row.
    Both(usize),
    Before(usize),
    After(usize),
    /// This many unchanged lines are left out.
    Fold(usize),
}

impl DiffRow {
    pub fn before(&self) -> Option<&Line> {
        match self {
            DiffRow::Same(line) | DiffRow::Renumbered { before: line, .. } => Some(line),
            DiffRow::Changed { before, .. } => before.as_ref().map(|side| &side.line),
        }
    }

    pub fn after(&self) -> Option<&Line> {
        match self {
            DiffRow::Same(line) | DiffRow::Renumbered { after: line, .. } => Some(line),
            DiffRow::Changed { after, .. } => after.as_ref().map(|side| &side.line),
        }
    }

    pub fn is_changed(&self) -> bool {
        matches!(self, DiffRow::Changed { .. })
    }
}

impl Diff {
    /// Lines removed and lines added.
    pub fn counts(&self) -> (usize, usize) {
        let changed = || self.rows.iter().filter(|row| row.is_changed());
        (
            changed().filter_map(DiffRow::before).count(),
            changed().filter_map(DiffRow::after).count(),
        )
    }

    /// The changes and their context, a row a line.
    pub fn side_by_side(&self) -> Vec<DiffEntry> {
        let mut entries = Vec::new();
        let mut start = 0;
        for run in self.rows.chunk_by(|a, b| a.is_changed() == b.is_changed()) {
            let end = start + run.len();
            let head = if start == 0 { 0 } else { CONTEXT_LINES };
            let tail = if end == self.rows.len() { 0 } else { CONTEXT_LINES };
            if run[0].is_changed() || run.len() <= head + tail + 1 {
                entries.extend((start..end).map(DiffEntry::Both));
            } else {
                entries.extend((start..start + head).map(DiffEntry::Both));
                entries.push(DiffEntry::Fold(run.len() - head - tail));
                entries.extend((end - tail..end).map(DiffEntry::Both));
            }
            start = end;
        }
        entries
    }

    /// The changes and their context in one column, each run's old lines before its new ones.
    pub fn inline(&self) -> Vec<DiffEntry> {
        let mut entries = Vec::new();
        let mut added = Vec::new();
        for entry in self.side_by_side() {
            match entry {
                DiffEntry::Both(index) if self.rows[index].is_changed() => {
                    entries.extend(self.rows[index].before().map(|_| DiffEntry::Before(index)));
                    added.extend(self.rows[index].after().map(|_| DiffEntry::After(index)));
                }
                _ => {
                    entries.append(&mut added);
                    entries.push(entry);
                }
            }
        }
        entries.append(&mut added);
        entries
    }
}

/// The inline form, with `-` and `+` in the margin.
impl fmt::Display for Diff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inline().into_iter().try_for_each(|entry| {
            let (sign, line) = match entry {
                DiffEntry::Fold(count) => return writeln!(formatter, "@@ {count} unchanged lines"),
                DiffEntry::Both(index) => (' ', self.rows[index].after()),
                DiffEntry::Before(index) => ('-', self.rows[index].before()),
                DiffEntry::After(index) => ('+', self.rows[index].after()),
            };
            writeln!(formatter, "{sign}{}", line.map_or("", |line| &line.text))
        })
    }
}
