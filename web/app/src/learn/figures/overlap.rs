//! The iterations of a pipelined loop side by side, with time running down.

use std::ops::Range;

use protocol::learn::Block;
use view::counted;
use view::layers::Size;

use super::shape::{Area, Shape};
use super::{Figure, Highlights, named_box, text_width};
use crate::learn::board_view::BoardView;
use crate::learn::table::Table;
use crate::results::Shared;

const ROW_HEIGHT: f32 = 17.0;
const HEADING_HEIGHT: f32 = 20.0;
/// The room for the name of a phase and the number of a word.
const LABEL_WIDTH: f32 = 46.0;
const GAP: f32 = 6.0;
/// Only the first iterations of a deeper pipeline are drawn.
const MAX_ITERATIONS: u32 = 24;

pub struct Overlap {
    block: Shared<Block>,
    highlights: Highlights,
    interval: u32,
    stages: u32,
    /// The operations that one iteration runs at each time.
    times: Vec<Vec<u32>>,
    column_width: f32,
}

impl Overlap {
    /// There is nothing to draw while the table is empty.
    pub fn new(board_view: BoardView, table: &Table) -> Option<Self> {
        let mut times = vec![Vec::new(); table.length() as usize];
        for (operation, place) in (0..).zip(&table.places) {
            place.iter().for_each(|place| times[place.word as usize].push(operation));
        }
        let block = board_view.block.clone();
        let widths =
            times.iter().map(|all| all.iter().map(|&it| box_width(&block, it)).sum::<f32>());
        Some(Self {
            column_width: widths.reduce(f32::max)? + GAP,
            highlights: Highlights::of(board_view),
            interval: table.interval,
            stages: table.length().div_ceil(table.interval),
            times,
            block,
        })
    }

    /// With as many iterations as stages, the kernel runs once.
    fn iterations(&self) -> u32 {
        self.stages.clamp(2, MAX_ITERATIONS)
    }

    fn words(&self) -> u32 {
        (self.iterations() + self.stages - 1) * self.interval
    }

    fn left(&self, iteration: u32) -> f32 {
        LABEL_WIDTH + iteration as f32 * self.column_width
    }

    fn iteration(&self, iteration: u32) -> Shape {
        let (left, first) = (self.left(iteration), iteration * self.interval);
        let whole = Area::new(
            left,
            first as f32 * ROW_HEIGHT,
            self.column_width,
            self.times.len() as f32 * ROW_HEIGHT,
        );
        let mut parts = vec![Shape::rectangle("live-count", whole.inset(1.5, 0.0), 5.0)];
        for (word, operations) in (first..).zip(&self.times) {
            let mut x = left + GAP / 2.0;
            for &index in operations {
                let (operation, width) =
                    (&self.block.operations[index as usize], box_width(&self.block, index));
                let class =
                    self.highlights.class(operation.kind, Some(operation.origin), Some(index));
                let area =
                    Area::new(x, word as f32 * ROW_HEIGHT, width, ROW_HEIGHT).inset(1.0, 1.0);
                let shape = named_box(&class, area, operation.opcode_and_label().0)
                    .with_help(&operation.name, &operation.detail);
                parts.push(
                    shape
                        .with_index("data-operation", Some(index))
                        .with_index("data-origin", Some(operation.origin)),
                );
                x += width;
            }
        }
        Shape::group("", parts)
    }

    fn phases(&self, width: f32) -> Vec<Shape> {
        let (filled, last) = ((self.stages - 1) * self.interval, self.iterations() * self.interval);
        let phases =
            [("prologue", 0..filled), ("kernel", filled..last), ("epilogue", last..self.words())];
        let phase = |(name, words): (&str, Range<u32>)| {
            let area = Area::new(
                0.0,
                words.start as f32 * ROW_HEIGHT,
                width,
                words.len() as f32 * ROW_HEIGHT,
            );
            let (y, fits) = (area.middle().1, text_width(name) <= area.height + 8.0);
            let title = Shape::text("strong", (9.0, y), if fits { name } else { &name[..1] });
            let title =
                title.with("transform", format!("rotate(-90 9 {y:.1})")).with_help(name, "");
            Shape::group(
                "",
                vec![
                    Shape::rectangle(if name == "kernel" { "open" } else { "target" }, area, 0.0),
                    title,
                ],
            )
        };
        phases
            .into_iter()
            .filter(|it| !it.1.is_empty() && self.stages <= MAX_ITERATIONS)
            .map(phase)
            .collect()
    }
}

fn box_width(block: &Block, operation: u32) -> f32 {
    text_width(block.operations[operation as usize].opcode_and_label().0) + 8.0
}

impl Figure for Overlap {
    fn title(&self) -> String {
        let (iterations, interval) =
            (counted(self.iterations(), "iteration"), counted(self.interval, "word"));
        format!("Overlap: {iterations}, one every {interval}")
    }

    fn size(&self, _: f32) -> Size {
        Size {
            width: self.left(self.iterations()) + GAP,
            height: HEADING_HEIGHT + self.words() as f32 * ROW_HEIGHT,
        }
    }

    fn shapes(&self, room: f32, _: Range<f32>) -> Vec<Shape> {
        let number = |y: f32, text: &str| Shape::text("note end", (LABEL_WIDTH - 5.0, y), text);
        let mut rows = self.phases(self.size(room).width);
        rows.extend(
            (0..self.words())
                .map(|word| number((word as f32 + 0.5) * ROW_HEIGHT, &word.to_string())),
        );
        rows.extend((0..self.iterations()).map(|it| self.iteration(it)));
        let title = |it: u32| {
            let name = if it == 0 { "i".to_owned() } else { format!("i+{it}") };
            Shape::text(
                "title",
                (self.left(it) + self.column_width / 2.0, HEADING_HEIGHT / 2.0),
                &name,
            )
        };
        let rest = [
            number(HEADING_HEIGHT / 2.0, "word"),
            Shape::group("", rows).moved(0.0, HEADING_HEIGHT),
        ];
        (0..self.iterations()).map(title).chain(rest).collect()
    }

    fn focus(&self, _: f32) -> Option<Area> {
        None
    }
}
