//! The slot grid of one block, as far as it has been filled.

use std::ops::Range;

use slotscope_view::layers::Size;
use slotscope_view::learn::{Activity, Block, Place, Subject};

use super::shape::{Area, Shape};
use super::{BOX_HEIGHT, BOX_PADDING, Figure, Lighting, cross, named_box, text_width};
use crate::count;
use crate::learn::hand::Edit;
use crate::learn::model;
use crate::learn::study::{Row, Study, Tile};
use crate::results::Shared;

const ROW_HEIGHT: f32 = 29.0;
const HEADING_HEIGHT: f32 = 24.0;
/// A column grows into spare room up to this width.
const WIDE_COLUMN: f32 = 104.0;
/// Between a box and the sides of its column.
const GAP: f32 = 2.0;

pub struct Grid {
    block: Shared<Block>,
    rows: Vec<Row>,
    shown_steps: u32,
    lighting: Lighting,
    label_width: f32,
    /// What each column needs.
    widths: Vec<f32>,
    /// The word that is being filled, and the operation that has just gone into it.
    open_word: Option<u32>,
    chosen: Option<u32>,
    /// Each a word and a column.
    cursor: Option<(u32, u32)>,
    asked: Option<(u32, u32)>,
    refused: Option<Place>,
    moves: Vec<Place>,
    focus_word: u32,
}

impl Grid {
    pub fn new(study: Study) -> Self {
        let (rows, columns) = (study.rows(), &study.block.columns);
        let mut widths: Vec<_> = columns.iter().map(|it| text_width(&it.name) + 6.0).collect();
        for (column, tile) in rows.iter().flat_map(|row| row.tiles.iter().enumerate()) {
            if let (Some(width), Some(tile)) = (widths.get_mut(column), tile) {
                *width = width.max(text_width(&tile.text) + BOX_PADDING);
            }
        }
        let step = study.scheduler_step().filter(|_| study.step() < study.step_count());
        let is_by_hand = study.state.activity == Activity::ByHand;
        Self {
            block: study.block.clone(),
            shown_steps: study.shown_steps(),
            lighting: Lighting::of(study),
            label_width: rows.last().map_or(0.0, |row| text_width(&row.label)) + 22.0,
            widths,
            open_word: step.map(|step| step.word),
            chosen: step.and_then(|step| step.choice),
            cursor: study.model.cursor.filter(|_| is_by_hand),
            asked: match study.state.subject {
                Some(Subject::Slot { word, column }) => Some((word, column)),
                _ => None,
            },
            refused: match study.model.desk.refused {
                Some((Edit::Move(_, place), _)) => place,
                _ => None,
            },
            moves: model::moves(study.session).unwrap_or_default().to_vec(),
            focus_word: study.focus_word(),
            rows,
        }
    }

    /// The left edge of each column, and then the right edge of the last. Spare room goes to the
    /// narrowest columns first, so that with enough of it all are alike.
    fn edges(&self, room: f32) -> Vec<f32> {
        let room = room - self.label_width - 3.0 * GAP;
        let total = |least: f32| self.widths.iter().map(|width| width.max(least)).sum::<f32>();
        let least =
            (0..=WIDE_COLUMN as u32).rev().map(|it| it as f32).find(|&it| total(it) <= room);
        let mut edges = vec![self.label_width];
        for width in &self.widths {
            edges.push(edges[edges.len() - 1] + width.max(least.unwrap_or(0.0)));
        }
        edges
    }

    fn slot(
        &self,
        (word, column): (u32, u32),
        tile: Option<&Tile>,
        edges: &[f32],
    ) -> Option<Shape> {
        let cell = area(edges, (word, column))?;
        let inner = cell.inset(GAP, (ROW_HEIGHT - BOX_HEIGHT) / 2.0);
        let is_here = |it: &Place| it.word == word && it.column.is_none_or(|it| it == column);
        let mut parts = vec![Shape::rectangle("target", cell, 0.0)];
        parts.push(match tile.filter(|tile| tile.step < self.shown_steps) {
            Some(tile) => self.tile(tile, inner),
            None if self.asked == Some((word, column)) => named_box("op held involved", inner, "?"),
            None if self.moves.iter().any(is_here) => Shape::rectangle("legal", inner, 4.0),
            None => Shape::rectangle("vacancy", inner, 4.0),
        });
        if self.refused.as_ref().is_some_and(is_here) {
            parts.extend([Shape::rectangle("rejected", inner, 4.0), cross(cell.middle(), 4.0)]);
        }
        if self.cursor == Some((word, column)) {
            parts.push(Shape::rectangle("cursor", inner.inset(-2.0, -2.0), 6.0));
        }
        let slot = Shape::group("slot", parts).with_index("data-word", Some(word));
        Some(slot.with_index("data-column", Some(column)))
    }

    fn tile(&self, tile: &Tile, area: Area) -> Shape {
        let mut class = self.lighting.class(tile.kind, tile.origin, tile.operation);
        class += match tile.operation {
            None => " added",
            operation if operation == self.chosen => " chosen",
            _ => " placed",
        };
        let help = if tile.operation.is_none() { "Added by the scheduler." } else { "" };
        let shape = named_box(&class, area, &tile.text).with_help(&tile.detail, help);
        shape.with_index("data-operation", tile.operation).with_index("data-origin", tile.origin)
    }

    /// A line above a word, if operations without a slot run just before it.
    fn interlude(&self, word: u32, width: f32) -> Option<Shape> {
        let between = self.block.operations.iter().filter(|it| it.columns.is_empty());
        let names: Vec<_> =
            between.filter(|it| it.place.word == word).map(|it| &*it.name).collect();
        let y = word as f32 * ROW_HEIGHT;
        let parts = vec![
            Shape::path("interlude", format!("M{:.1} {y}H{width:.1}", self.label_width)),
            Shape::path("marker", format!("M2 {:.1}l7 4l-7 4z", (y - 4.0).max(0.0))),
        ];
        let line =
            Shape::group("", parts).with_help(&names.join(", "), "Between words, in no slot.");
        (!names.is_empty() && self.shown_steps < u32::MAX).then_some(line)
    }
}

fn area(edges: &[f32], (word, column): (u32, u32)) -> Option<Area> {
    let (left, right) = (*edges.get(column as usize)?, *edges.get(column as usize + 1)?);
    Some(Area::new(left, word as f32 * ROW_HEIGHT, right - left, ROW_HEIGHT))
}

impl Figure for Grid {
    fn title(&self) -> String {
        let (words, slots) = (self.rows.len() as u32, self.widths.len() as u32);
        format!("Slot grid: {} of {}", count(words, "word"), count(slots, "slot"))
    }

    fn size(&self, room: f32) -> Size {
        let width = self.edges(room)[self.widths.len()] + 3.0 * GAP;
        Size { width, height: self.rows.len() as f32 * ROW_HEIGHT + GAP }
    }

    fn shapes(&self, room: f32, window: Range<f32>) -> Vec<Shape> {
        let (edges, width, mut shapes) = (self.edges(room), self.size(room).width, Vec::new());
        let first = (window.start / ROW_HEIGHT) as usize;
        let rows = (0..).zip(&self.rows).take((window.end / ROW_HEIGHT) as usize + 1).skip(first);
        for (word, row) in rows {
            let band = Area::new(0.0, word as f32 * ROW_HEIGHT, width, ROW_HEIGHT);
            let is_open = self.open_word == Some(word);
            let mut parts = Vec::from_iter(is_open.then(|| Shape::rectangle("open", band, 0.0)));
            let class = if is_open { "strong end" } else { "note end" };
            parts.push(Shape::text(class, (self.label_width - 8.0, band.middle().1), &row.label));
            let tiles = (0..).zip(&row.tiles);
            parts.extend(
                tiles.filter_map(|(at, tile)| self.slot((word, at), tile.as_ref(), &edges)),
            );
            parts.extend(self.interlude(word, width));
            shapes.push(Shape::group("", parts));
        }
        shapes
    }

    fn focus(&self, room: f32) -> Option<Area> {
        let chosen =
            self.chosen.and_then(|it| self.block.operations.get(it as usize)?.place.column);
        let slot = self.cursor.or(self.asked).unwrap_or((self.focus_word, chosen.unwrap_or(0)));
        area(&self.edges(room), slot)
    }

    fn heading(&self, room: f32) -> Option<(Shape, f32)> {
        let (edges, y) = (self.edges(room), HEADING_HEIGHT / 2.0);
        let mut parts = vec![Shape::text("note end", (self.label_width - 8.0, y), "#")];
        for (column, sides) in self.block.columns.iter().zip(edges.windows(2)) {
            let name = Shape::text("title", ((sides[0] + sides[1]) / 2.0, y), &column.name);
            parts.push(name.with("data-help", column.help.to_string()));
        }
        Some((Shape::group("", parts), HEADING_HEIGHT))
    }
}
