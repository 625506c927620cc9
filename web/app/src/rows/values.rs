//! The values of a run, in a column to the right of any rows.

use protocol::debug::{RunValues, Values};
use protocol::message::View;
use yew::prelude::*;

use super::{RowSource, SMALL_CHARACTER};
use crate::results::Shared;

const PADDING: f64 = 16.0;
/// The largest share of a pane's width that the values take. What does not fit can be read on hover.
const LARGEST_SHARE: f64 = 0.36;
const SEPARATOR: &str = " · ";

/// A run's values, and the view whose values are wanted. With no view, it is the chosen pass.
pub type Wanted = (Shared<RunValues>, Option<View>);

pub struct Column<'a> {
    values: Option<&'a Values>,
    /// The column's width in pixels. It is 0 if there are no values.
    pub width: f64,
}

impl<'a> Column<'a> {
    pub fn new(wanted: Option<&'a Wanted>, room: f64) -> Self {
        let values = wanted.and_then(|(run_values, view)| run_values.of(*view));
        let values = values.filter(|values| !values.is_empty());
        // A word's row holds the values of several operations.
        let has_several =
            wanted.is_some_and(|it| matches!(it.1, Some(View::Schedule | View::Assembly)));
        let longest = values.iter().flat_map(|it| it.values()).map(String::len).max();
        let needed =
            |longest| if has_several { room } else { longest as f64 * SMALL_CHARACTER + PADDING };
        Self { values, width: longest.map_or(0.0, needed).min(room * LARGEST_SHARE).floor() }
    }

    /// The column has a heading of its own, so that the headings of the other columns do not seem to name the values.
    pub fn above(&self, header: Html) -> Html {
        if self.values.is_none() || header == Html::default() {
            return header;
        }
        html! {
            <div class="with-reading">
                {header}
                <span class="reading" ~style={format!("width:{}px", self.width)}>{"values"}</span>
            </div>
        }
    }

    pub fn beside(&self, row_source: &dyn RowSource, row: usize, drawn: Html) -> Html {
        let Some(values) = self.values else { return drawn };
        let made = row_source.producers(row).into_iter().filter_map(|origin| values.get(&origin));
        let text = made.map(String::as_str).collect::<Vec<_>>().join(SEPARATOR);
        let is_cut = text.len() as f64 * SMALL_CHARACTER + PADDING > self.width;
        html! {
            <div class="with-reading">
                {drawn}
                <span class="reading" ~style={format!("width:{}px", self.width)} data-help={is_cut.then(|| text.clone())}>{&text}</span>
            </div>
        }
    }
}
