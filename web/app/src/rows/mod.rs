//! The contents of the scrolling panes. A row source has rows of one height, and draws only
//! those that are on screen.

mod diff;
mod graph;
mod hex;
mod history;
mod listing;
pub mod registers;
pub mod schedule;
pub mod values;

use std::ops::Range;
use std::rc::Rc;

use protocol::DiffStyle;
use protocol::history::History;
use protocol::message::{Overview, Relatives};
use view::graph::Graph;
use view::{Diff, Encoding, Grid, Listing, OriginId, RegisterChart, Text};
use yew::prelude::*;

use crate::results::Shared;

/// The advance of the monospaced font at the rows' two sizes, in pixels.
const CODE_CHARACTER: f64 = 7.2;
pub const SMALL_CHARACTER: f64 = 6.6;

const TINTS: [&str; 6] = ["tint-0", "tint-1", "tint-2", "tint-3", "tint-4", "tint-5"];

/// The class that gives the `index`th of several things its colour.
pub fn tint(index: usize) -> &'static str {
    TINTS[index % TINTS.len()]
}

pub trait RowSource {
    fn row_count(&self) -> usize;
    /// The height of each row, in pixels.
    fn row_height(&self) -> f64;
    /// The width that it takes when there is `room`.
    fn width(&self, room: f64) -> f64;
    /// What can be selected in a row, from left to right.
    fn origins(&self, row: usize) -> Vec<OriginId>;
    fn row(&self, row: usize, frame: &Frame) -> Html;

    /// The instructions whose values belong beside a row.
    fn producers(&self, row: usize) -> Vec<OriginId> {
        self.origins(row)
    }

    /// Whether the row is one to scroll to for these relatives.
    fn shows(&self, row: usize, relatives: &Relatives) -> bool {
        self.origins(row).into_iter().any(|origin| relatives.contains(origin))
    }

    /// What a search looks at.
    fn text(&self, row: usize) -> String;

    /// The extension and the text of the file to copy or download. If that is blank, the pane's
    /// visible text is taken.
    fn file(&self) -> (&'static str, String) {
        ("txt", (0..self.row_count()).map(|row| self.text(row) + "\n").collect())
    }

    /// The row to open at.
    fn first_of_interest(&self) -> usize {
        0
    }

    /// How far across the rows the middle of the pane should start, in pixels.
    fn middle_of_interest(&self) -> f64 {
        0.0
    }

    /// What stays above the rows while they scroll.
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

/// What decides the colour and the highlight of each origin.
#[derive(Clone, Default, PartialEq)]
pub struct Marks {
    pub overview: Option<Shared<Overview>>,
    pub selected: Option<Shared<Relatives>>,
    pub pointed: Option<Shared<Relatives>>,
}

impl Marks {
    /// The colour of an origin's source line.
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

/// The value of the `data-origin` attribute, by which the pane knows what is pointed at.
fn origin_attribute(origin: Option<OriginId>) -> Option<String> {
    origin.map(|origin| origin.to_string())
}

/// The value of the `data-help` attribute, which the tooltip shows.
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

/// A view of the compiler's that can be shown as rows.
pub trait IntoRows {
    fn into_rows(self) -> Shared<dyn RowSource>;
}

impl IntoRows for Listing {
    fn into_rows(self) -> Shared<dyn RowSource> {
        Shared(Rc::new(listing::ListingRows::new(self)))
    }
}

impl IntoRows for Grid {
    fn into_rows(self) -> Shared<dyn RowSource> {
        Shared(Rc::new(schedule::ScheduleRows::new(self)))
    }
}

impl IntoRows for RegisterChart {
    fn into_rows(self) -> Shared<dyn RowSource> {
        Shared(Rc::new(registers::RegisterRows::new(self)))
    }
}

impl IntoRows for Encoding {
    fn into_rows(self) -> Shared<dyn RowSource> {
        Shared(Rc::new(hex::HexRows::new(self)))
    }
}

impl IntoRows for Graph {
    fn into_rows(self) -> Shared<dyn RowSource> {
        Shared(Rc::new(graph::GraphRows::new(self)))
    }
}

impl IntoRows for History {
    fn into_rows(self) -> Shared<dyn RowSource> {
        Shared(Rc::new(history::HistoryRows::new(self)))
    }
}

pub fn diff(diff: &Rc<Diff>, style: DiffStyle) -> Shared<dyn RowSource> {
    Shared(Rc::new(diff::DiffRows::new(diff.clone(), style)))
}
