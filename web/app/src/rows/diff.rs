//! What a pass did, in one column or two.

use std::rc::Rc;

use protocol::DiffStyle;
use protocol::message::Relatives;
use view::{ChangedLine, Diff, DiffEntry, DiffRow, Line, OriginId, counted};
use yew::prelude::*;

use super::{Frame, Marks, RowSource, distinct, listing};

pub struct DiffRows {
    diff: Rc<Diff>,
    entries: Vec<DiffEntry>,
    style: DiffStyle,
    column_width: f64,
}

impl DiffRows {
    pub fn new(diff: Rc<Diff>, style: DiffStyle) -> Self {
        let entries = match style {
            DiffStyle::Inline => diff.inline(),
            DiffStyle::SideBySide => diff.side_by_side(),
            DiffStyle::Result => {
                let kept = (0..diff.rows.len()).filter(|&index| diff.rows[index].after().is_some());
                kept.map(DiffEntry::After).collect()
            }
        };
        let mut row_source = Self { diff, entries, style, column_width: 0.0 };
        row_source.column_width =
            listing::width((0..row_source.entries.len()).flat_map(|row| row_source.lines(row)));
        row_source
    }

    fn lines(&self, row: usize) -> impl Iterator<Item = &Line> {
        let rows = &self.diff.rows;
        let lines = match self.entries[row] {
            DiffEntry::Both(index) => [rows[index].before(), rows[index].after()],
            DiffEntry::Before(index) => [rows[index].before(), None],
            DiffEntry::After(index) => [None, rows[index].after()],
            DiffEntry::Fold(_) => [None, None],
        };
        lines.into_iter().flatten()
    }

    fn before(&self, index: usize, marks: &Marks) -> Html {
        match &self.diff.rows[index] {
            DiffRow::Same(line) | DiffRow::Renumbered { before: line, .. } => {
                listing::line(line, None, &[], marks)
            }
            DiffRow::Changed { before, .. } => changed_line(before.as_ref(), "removed", marks),
        }
    }

    fn after(&self, index: usize, marks: &Marks) -> Html {
        match &self.diff.rows[index] {
            DiffRow::Same(line) | DiffRow::Renumbered { after: line, .. } => {
                listing::line(line, None, &[], marks)
            }
            DiffRow::Changed { after, .. } => changed_line(after.as_ref(), "added", marks),
        }
    }
}

/// Where nearly every word differs, marking them says no more than the line's colour does.
fn marked_tokens(side: &ChangedLine) -> &[u32] {
    let words = side.line.pieces().filter(|(_, text)| !text.trim().is_empty()).count();
    if 3 * side.changed_tokens.len() > 2 * words { &[] } else { &side.changed_tokens }
}

fn changed_line(side: Option<&ChangedLine>, class: &'static str, marks: &Marks) -> Html {
    match side {
        Some(side) => listing::line(&side.line, Some(class), marked_tokens(side), marks),
        None => html! { <div class="line absent" /> },
    }
}

impl RowSource for DiffRows {
    fn row_count(&self) -> usize {
        self.entries.len()
    }

    fn row_height(&self) -> f64 {
        listing::LINE_HEIGHT
    }

    fn width(&self, room: f64) -> f64 {
        // Both columns stay in sight. Their long lines are cut, and can be read inline.
        if self.style == DiffStyle::SideBySide { room } else { self.column_width.max(room) }
    }

    fn origins(&self, row: usize) -> Vec<OriginId> {
        distinct(self.lines(row).map(|line| line.origin))
    }

    /// The values are those after the pass.
    fn producers(&self, row: usize) -> Vec<OriginId> {
        match self.entries[row] {
            DiffEntry::Both(index) | DiffEntry::After(index) => {
                self.diff.rows[index].after().and_then(|line| line.origin).into_iter().collect()
            }
            DiffEntry::Before(_) | DiffEntry::Fold(_) => Vec::new(),
        }
    }

    fn shows(&self, row: usize, relatives: &Relatives) -> bool {
        self.lines(row).any(|line| listing::shows(line, relatives))
    }

    fn first_of_interest(&self) -> usize {
        let is_change = |entry: &DiffEntry| match *entry {
            DiffEntry::Both(index) | DiffEntry::Before(index) | DiffEntry::After(index) => {
                self.diff.rows[index].is_changed()
            }
            DiffEntry::Fold(_) => false,
        };
        match self.entries.iter().position(is_change) {
            Some(row) => row.saturating_sub(2),
            None => listing::first_instruction(self.diff.rows.iter().filter_map(DiffRow::after)),
        }
    }

    fn text(&self, row: usize) -> String {
        self.lines(row).map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    fn file(&self) -> (&'static str, String) {
        if self.style != DiffStyle::Result {
            return ("diff", self.diff.to_string());
        }
        ("txt", (0..self.row_count()).map(|row| self.text(row) + "\n").collect())
    }

    fn row(&self, row: usize, Frame { marks, .. }: &Frame) -> Html {
        match self.entries[row] {
            DiffEntry::Fold(lines) => {
                html! { <div class="fold">{counted(lines as u32, "unchanged line")}</div> }
            }
            DiffEntry::Both(index) if self.style == DiffStyle::SideBySide => {
                html! { <div class="pair">{self.before(index, marks)}{self.after(index, marks)}</div> }
            }
            DiffEntry::Before(index) => self.before(index, marks),
            DiffEntry::Both(index) | DiffEntry::After(index) => self.after(index, marks),
        }
    }
}
