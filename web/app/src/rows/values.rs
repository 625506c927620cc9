//! The values of a run, in a column to the right of any rows.

use protocol::debug::{RunValues, Values};
use protocol::message::View;
use yew::prelude::*;

use super::{RowSource, SMALL_CHARACTER};
use crate::results::Shared;

const PADDING: f64 = 16.0;
/// The largest share of a pane's width that the values take from the rows. A wider column scrolls
/// with them.
const LARGEST_SHARE: f64 = 0.45;
const HEADING: &str = "values";
const SEPARATOR: &str = " · ";

/// A run's values, and the view whose values are wanted. With no view, it is the chosen pass.
pub type Wanted = (Shared<RunValues>, Option<View>);

pub struct Column<'a> {
    values: Option<&'a Values>,
    /// The column's width in pixels. It is 0 if there are no values.
    pub width: f64,
    /// How much of that is in sight without scrolling.
    pub width_in_sight: f64,
}

impl<'a> Column<'a> {
    /// `longest` is what [`longest`] gave for these values.
    pub fn new(wanted: Option<&'a Wanted>, longest: usize, room: f64) -> Self {
        let values =
            wanted.and_then(|(run_values, view)| run_values.of(*view)).filter(|_| longest > 0);
        let width = values.map_or(0.0, |_| {
            (longest.max(HEADING.len()) as f64 * SMALL_CHARACTER + PADDING).ceil()
        });
        Self { values, width, width_in_sight: width.min(room * LARGEST_SHARE).floor() }
    }

    fn cell(&self, text: &str, help: Option<&'static str>) -> Html {
        let class = classes!("reading", (self.width > self.width_in_sight).then_some("wide"));
        html! { <span {class} ~style={format!("width:{}px", self.width)} data-help={help}>{text.to_owned()}</span> }
    }

    /// The column has a heading of its own, so that the headings of the other columns do not seem to name the values.
    pub fn above(&self, header: Html) -> Html {
        if self.values.is_none() || header == Html::default() {
            return header;
        }
        html! {
            <div class="with-reading">
                {header}
                {self.cell(HEADING, Some("What the operations of each row computed in this run."))}
            </div>
        }
    }

    pub fn beside(&self, row_source: &dyn RowSource, row: usize, drawn: Html) -> Html {
        let Some(values) = self.values else { return drawn };
        html! { <div class="with-reading">{drawn}{self.cell(&text(row_source, row, values), None)}</div> }
    }
}

fn text(row_source: &dyn RowSource, row: usize, values: &Values) -> String {
    let made = row_source.producers(row).into_iter().filter_map(|origin| values.get(&origin));
    made.map(String::as_str).collect::<Vec<_>>().join(SEPARATOR)
}

/// The most characters that any row's values take.
pub fn longest(row_source: &dyn RowSource, wanted: Option<&Wanted>) -> usize {
    let Some(values) = wanted.and_then(|(run_values, view)| run_values.of(*view)) else { return 0 };
    let rows = 0..row_source.row_count();
    rows.map(|row| text(row_source, row, values).chars().count()).max().unwrap_or(0)
}
