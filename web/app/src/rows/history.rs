//! The selection's history: for each pass that touched it, a heading and the lines that changed.

use protocol::history::{History, HistoryEntry};
use view::{Line, OriginId, counted};
use yew::prelude::*;

use super::{Frame, Marks, RowSource, distinct, listing};

enum Row {
    Heading(HistoryEntry),
    /// A line, with the class that it has in a diff.
    Line(Line, Option<&'static str>),
    LeftOut(u32),
}

pub struct HistoryRows {
    rows: Vec<Row>,
    width: f64,
}

impl HistoryRows {
    pub fn new(history: History) -> Self {
        let lines =
            history.entries.iter().flat_map(|entry| entry.removed.iter().chain(&entry.added));
        let (width, mut rows) = (listing::width(lines), Vec::new());
        for mut entry in history.entries {
            let (removed, added) =
                (std::mem::take(&mut entry.removed), std::mem::take(&mut entry.added));
            let (left_out, class) =
                (entry.lines_left_out, (!removed.is_empty()).then_some("added"));
            rows.push(Row::Heading(entry));
            rows.extend(removed.into_iter().map(|line| Row::Line(line, Some("removed"))));
            rows.extend(added.into_iter().map(|line| Row::Line(line, class)));
            rows.extend((left_out > 0).then_some(Row::LeftOut(left_out)));
        }
        Self { rows, width }
    }
}

impl RowSource for HistoryRows {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn row_height(&self) -> f64 {
        listing::LINE_HEIGHT
    }

    fn width(&self, room: f64) -> f64 {
        self.width.max(room)
    }

    fn origins(&self, row: usize) -> Vec<OriginId> {
        let Row::Line(line, _) = &self.rows[row] else { return Vec::new() };
        distinct([line.origin])
    }

    fn text(&self, row: usize) -> String {
        match &self.rows[row] {
            Row::Heading(entry) => format!("## {}: {}", entry.title, entry.outcome),
            Row::Line(line, class) => format!("{}{}", listing::sign(*class), line.text),
            Row::LeftOut(lines) => format!("and {}", counted(*lines, "more line")),
        }
    }

    fn row(&self, row: usize, frame: &Frame) -> Html {
        match &self.rows[row] {
            Row::Heading(HistoryEntry { pass, title, outcome, .. }) => html! {
                <div class="fold event">
                    if let Some(pass) = pass {
                        <button class="link" data-pass={pass.to_string()} data-help="Show this pass's whole diff">{&**title}</button>
                    } else {
                        <b>{&**title}</b>
                    }
                    {&**outcome}
                </div>
            },
            Row::Line(line, class) => {
                // Every line here is selected, so lighting them would say nothing.
                let marks = Marks { selected: None, ..frame.marks.clone() };
                listing::line(line, *class, &[], &marks)
            }
            Row::LeftOut(_) => {
                html! { <div class="line"><span class="comment">{self.text(row)}</span></div> }
            }
        }
    }
}
