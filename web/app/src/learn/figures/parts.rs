//! The code that a pass makes of a loop or an `if`, with a column for each stretch of it.

use std::ops::Range;

use protocol::learn::Replay;
use view::CellKind;
use view::layers::Size;

use super::shape::{Area, Shape};
use super::{BOX_PADDING, Figure, Highlights, named_box, text_width};
use crate::learn::board_view::BoardView;

const ROW_HEIGHT: f32 = 26.0;
const HEADING_HEIGHT: f32 = 24.0;
const GAP: f32 = 4.0;

pub struct Parts {
    replay: Replay,
    taken: u32,
    highlights: Highlights,
    /// The left edge of each column, and then the right edge of the last.
    edges: Vec<f32>,
}

impl Parts {
    /// There is nothing to draw of a loop or an `if` that was left alone.
    pub fn new(board_view: BoardView) -> Option<Self> {
        let (index, taken) = board_view.replay()?;
        let (replay, mut edges) = (board_view.replays()[index].clone(), vec![GAP]);
        for (title, items) in &replay.parts {
            let widest =
                items.iter().map(|it| text_width(&it.name)).fold(text_width(title), f32::max);
            edges.push(edges[edges.len() - 1] + widest + BOX_PADDING + 2.0 * GAP);
        }
        (edges.len() > 1).then(|| Self {
            replay,
            taken,
            highlights: Highlights::of(board_view),
            edges,
        })
    }

    fn area(&self, column: usize, row: usize) -> Area {
        let (left, right) = (self.edges[column], self.edges[column + 1]);
        Area::new(left, row as f32 * ROW_HEIGHT, right - left, ROW_HEIGHT).inset(GAP, 2.0)
    }

    /// The column, the row and the item of each box.
    fn items(&self) -> impl Iterator<Item = (usize, usize, &protocol::learn::ReplayItem)> {
        let columns = self.replay.parts.iter().enumerate();
        columns.flat_map(|(column, (_, items))| {
            items.iter().enumerate().map(move |(row, it)| (column, row, it))
        })
    }
}

impl Figure for Parts {
    fn title(&self) -> String {
        self.replay.title.clone()
    }

    fn size(&self, _: f32) -> Size {
        let rows = self.replay.parts.iter().map(|(_, items)| items.len()).max().unwrap_or(0);
        Size {
            width: self.edges[self.edges.len() - 1] + GAP,
            height: rows as f32 * ROW_HEIGHT + GAP,
        }
    }

    fn shapes(&self, _: f32, window: Range<f32>) -> Vec<Shape> {
        let shows = |area: &Area| area.y + ROW_HEIGHT >= window.start && area.y <= window.end;
        let boxes = self
            .items()
            .map(|(column, row, item)| (self.area(column, row), item))
            .filter(|it| shows(&it.0));
        let shapes = boxes.map(|(area, item)| {
            if item.step >= self.taken {
                return Shape::rectangle("vacancy", area, 4.0);
            }
            let class = self.highlights.class(CellKind::Arithmetic, Some(item.origin), None);
            let status = if item.step + 1 == self.taken { "chosen" } else { "placed" };
            named_box(&format!("{class} {status}"), area, &item.name)
                .with_index("data-origin", Some(item.origin))
        });
        shapes.collect()
    }

    fn focus(&self, _: f32) -> Option<Area> {
        self.items()
            .find(|it| it.2.step + 1 == self.taken)
            .map(|(column, row, _)| self.area(column, row))
    }

    fn heading(&self, _: f32) -> Option<(Shape, f32)> {
        let title = |(column, (title, _)): (usize, &(String, _))| {
            Shape::text("title", (self.area(column, 0).middle().0, HEADING_HEIGHT / 2.0), title)
        };
        Some((
            Shape::group("", self.replay.parts.iter().enumerate().map(title).collect()),
            HEADING_HEIGHT,
        ))
    }
}
