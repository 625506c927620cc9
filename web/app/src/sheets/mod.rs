//! The contents of the scrolling panes. A sheet has rows of one height, and draws only those that
//! are on screen.

mod diff;
mod graph;
mod hex;
mod history;
mod listing;
pub mod readings;
pub mod registers;
pub mod schedule;

use std::ops::Range;
use std::rc::Rc;

use protocol::DiffStyle;
use protocol::message::{Answer, Overview, Relatives};
use view::{Diff, OriginId, Text};
use yew::prelude::*;

use crate::results::Shared;

/// The advance of the monospaced font at the sheets' two sizes, in pixels.
const CODE_CHARACTER: f64 = 7.2;
pub const SMALL_CHARACTER: f64 = 6.6;

const TINTS: [&str; 6] = ["tint-0", "tint-1", "tint-2", "tint-3", "tint-4", "tint-5"];

/// The class that gives the `index`th of several things its colour.
pub fn tint(index: usize) -> &'static str {
    TINTS[index % TINTS.len()]
}

pub trait Sheet {
    fn row_count(&self) -> usize;
    /// In pixels.
    fn row_height(&self) -> f64;
    /// The width that it takes when there is `room`.
    fn width(&self, room: f64) -> f64;
    /// What can be selected in a row, from left to right.
    fn origins(&self, row: usize) -> Vec<OriginId>;
    fn row(&self, row: usize, frame: &Frame) -> Html;

    /// The instructions whose values belong beside a row.
    fn makers(&self, row: usize) -> Vec<OriginId> {
        self.origins(row)
    }

    /// Whether the row is one to scroll to for these relatives.
    fn shows(&self, row: usize, relatives: &Relatives) -> bool {
        self.origins(row).into_iter().any(|origin| relatives.contains(origin))
    }

    /// What a search looks at.
    fn text(&self, _row: usize) -> String {
        String::new()
    }

    /// The extension and the text of the file to copy or download. If that is blank, the pane's
    /// visible text is taken.
    fn file(&self) -> (&'static str, String) {
        ("txt", (0..self.row_count()).map(|row| self.text(row) + "\n").collect())
    }

    /// The row to open at.
    fn first_of_interest(&self) -> usize {
        0
    }

    /// How far across the sheet the middle of the pane should start, in pixels.
    fn middle_of_interest(&self) -> f64 {
        0.0
    }

    /// Stays above the rows.
    fn header(&self, _: &Frame) -> Html {
        Html::default()
    }

    /// What spans several rows, placed from the top of the first.
    fn overlay(&self, _: &Frame) -> Html {
        Html::default()
    }

    /// A legend or a summary, for the pane's title bar.
    fn caption(&self) -> Html {
        Html::default()
    }
}

/// What is being drawn.
pub struct Frame<'a> {
    pub rows: Range<usize>,
    pub width: f64,
    pub marks: &'a Marks,
}

/// How an origin is coloured and lit.
#[derive(Clone, Default, PartialEq)]
pub struct Marks {
    pub overview: Option<Shared<Overview>>,
    pub selected: Option<Shared<Relatives>>,
    pub pointed: Option<Shared<Relatives>>,
}

impl Marks {
    /// The colour of its source line.
    fn tint(&self, origin: Option<OriginId>) -> Option<&'static str> {
        let line = (*self.overview.as_ref()?.origin_lines.get(origin? as usize)?)?;
        Some(tint(line as usize))
    }

    fn light(&self, origin: Option<OriginId>) -> Option<&'static str> {
        let origin = origin?;
        let is_in =
            |set: &Option<Shared<Relatives>>| set.as_ref().is_some_and(|it| it.contains(origin));
        is_in(&self.selected).then_some("selected").or(is_in(&self.pointed).then_some("pointed"))
    }

    pub fn classes(&self, origin: Option<OriginId>) -> Classes {
        classes!(self.tint(origin), self.light(origin))
    }
}

/// For the `data-origin` attribute, by which the pane knows what is pointed at.
fn origin_attribute(origin: Option<OriginId>) -> Option<String> {
    origin.map(|origin| origin.to_string())
}

/// For the `data-help` attribute, which the tooltip shows.
fn help_attribute(help: Option<&Text>) -> Option<String> {
    help.filter(|help| !help.is_empty()).map(|help| help.to_string())
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = Option<T>>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items.into_iter().flatten() {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

fn longest<'a>(texts: impl IntoIterator<Item = &'a str>) -> f64 {
    texts.into_iter().map(|text| text.chars().count()).max().unwrap_or(0) as f64
}

pub fn of(answer: Answer) -> Option<Shared<dyn Sheet>> {
    let sheet: Rc<dyn Sheet> = match answer {
        Answer::Listing(listing) => Rc::new(listing::ListingSheet::new(listing)),
        Answer::Schedule(grid) => Rc::new(schedule::ScheduleSheet::new(grid)),
        Answer::Registers(chart) => Rc::new(registers::RegisterSheet::new(chart)),
        Answer::Encoding(encoding) => Rc::new(hex::HexSheet::new(encoding)),
        Answer::Graph(graph) => Rc::new(graph::GraphSheet::new(graph)),
        Answer::History(history) => Rc::new(history::HistorySheet::new(history)),
        _ => return None,
    };
    Some(Shared(sheet))
}

pub fn diff(diff: &Rc<Diff>, style: DiffStyle) -> Shared<dyn Sheet> {
    Shared(Rc::new(diff::DiffSheet::new(diff.clone(), style)))
}
