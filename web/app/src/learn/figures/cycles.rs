//! A bar chart of the cycles that a shader takes on a family of machines.

use std::ops::Range;

use view::cycles::CycleChart;
use view::layers::Size;

use super::shape::{Area, Shape};
use super::{Figure, text_width};

const ROW_HEIGHT: f32 = 20.0;
const HEADING_HEIGHT: f32 = 22.0;
const MARGIN: f32 = 8.0;
const WIDTHS: (f32, f32) = (220.0, 560.0);

pub struct Chart(pub CycleChart);

impl Chart {
    /// Where the bars start.
    fn left(&self) -> f32 {
        text_width(&self.0.label) + 2.0 * MARGIN
    }
}

impl Figure for Chart {
    fn title(&self) -> String {
        let points = self
            .0
            .points
            .iter()
            .filter_map(|(figure, cycles)| Some(format!("{} at {figure}", (*cycles)?)));
        format!("Cycles by {}: {}", self.0.label, points.collect::<Vec<_>>().join(", "))
    }

    fn size(&self, room: f32) -> Size {
        Size {
            width: room.clamp(WIDTHS.0, WIDTHS.1),
            height: self.0.points.len() as f32 * ROW_HEIGHT + 2.0,
        }
    }

    fn shapes(&self, room: f32, _: Range<f32>) -> Vec<Shape> {
        let (left, most) =
            (self.left(), self.0.points.iter().filter_map(|it| it.1).max().unwrap_or(0).max(1));
        let longest = self.size(room).width - left - text_width(&most.to_string()) - 2.0 * MARGIN;
        let row = |(index, &(figure, cycles)): (usize, &(u32, Option<u64>))| {
            let length = longest * (cycles.unwrap_or(0) as f32 / most as f32);
            let bar =
                Area::new(left, index as f32 * ROW_HEIGHT, length, ROW_HEIGHT).inset(0.0, 3.0);
            let (y, is_own) = (bar.middle().1, figure == self.0.own);
            let (class, count) =
                (if is_own { "strong" } else { "title" }, cycles.map(|it| it.to_string()));
            Shape::group(
                "",
                vec![
                    Shape::text(&format!("{class} end"), (left - MARGIN, y), &figure.to_string()),
                    Shape::rectangle(if is_own { "cycle-bar own" } else { "cycle-bar" }, bar, 2.0),
                    Shape::text(
                        &format!("{class} start"),
                        (left + length + 5.0, y),
                        count.as_deref().unwrap_or("does not run"),
                    ),
                ],
            )
        };
        self.0.points.iter().enumerate().map(row).collect()
    }

    fn focus(&self, _: f32) -> Option<Area> {
        None
    }

    fn heading(&self, _: f32) -> Option<(Shape, f32)> {
        let (left, y) = (self.left(), HEADING_HEIGHT / 2.0);
        let titles = vec![
            Shape::text("note end", (left - MARGIN, y), &self.0.label),
            Shape::text("note start", (left, y), "cycles"),
        ];
        Some((Shape::group("", titles), HEADING_HEIGHT))
    }
}
