//! The slot grid of one block, as far as it has been filled.

use std::collections::BTreeMap;
use std::ops::Range;

use protocol::learn::{Activity, Block, Place, Subject};
use view::layers::Size;
use view::{Column, Forward, counted};

use super::shape::{Area, Shape};
use super::{
    BOX_PADDING, BOX_RADIUS, Figure, Highlights, cross, labelled_box, named_box, sample_box,
    sample_line, text_width,
};
use crate::learn::board_view::{BoardView, Row, Status, Tile};
use crate::learn::hand::Edit;
use crate::learn::model;
use crate::results::Shared;

/// The height of a tile with one line, and with two.
const TILE_HEIGHTS: (f32, f32) = (19.0, 27.0);
const ROW_GAP: f32 = 7.0;
/// A presented grid must show all its rows, so its tiles have one line if it is then no wider than this.
const MAX_FLAT_WIDTH: f32 = 800.0;
/// The height of the line for the operations that run between two words.
const INTERLUDE_HEIGHT: f32 = 17.0;
const HEADING_HEIGHT: f32 = 24.0;
/// A column grows into spare room, from the first of these widths to the second.
const COLUMN_WIDTHS: (u32, u32) = (24, 104);
/// The gap between a box and the sides of its column.
const GAP: f32 = 2.0;

pub struct Grid {
    block: Shared<Block>,
    rows: Vec<Row>,
    /// In order, each row that has a line above it: the placed operations that run there without a
    /// slot, or a heading of a loop's table.
    interludes: Vec<(u32, String)>,
    forwards: Vec<Forward>,
    shown_steps: u32,
    highlights: Highlights,
    tile_height: f32,
    label_width: f32,
    /// The least width of each column.
    widths: Vec<f32>,
    /// The word that is being filled, and the operation that has just gone into it.
    open_word: Option<u32>,
    chosen: Option<u32>,
    /// Each is a word and a column.
    cursor: Option<(u32, u32)>,
    asked: Option<(u32, u32)>,
    refused: Vec<Place>,
    moves: Vec<Place>,
    focus_word: u32,
}

impl Grid {
    pub fn new(board_view: BoardView) -> Self {
        let (mut rows, columns) = (board_view.rows(), &board_view.block.columns);
        let mut flat = rows.clone();
        for tile in flat.iter_mut().flat_map(|row| row.tiles.iter_mut().flatten()) {
            tile.text =
                format!("{} {}", tile.text, std::mem::take(&mut tile.label)).trim_end().to_owned();
        }
        let is_flat = board_view.state.is_presenting
            && widths(&flat, columns).iter().sum::<f32>() <= MAX_FLAT_WIDTH;
        if is_flat {
            rows = flat;
        }
        let step = board_view.open_step();
        let table = board_view.table();
        let is_by_hand = board_view.state.activity == Activity::ByHand;
        Self {
            block: board_view.block.clone(),
            interludes: match &table {
                Some(table) => table.headings(rows.len() as u32),
                None if is_by_hand => Vec::new(),
                None => interludes(board_view),
            },
            forwards: if is_by_hand { Vec::new() } else { board_view.forwards() },
            shown_steps: board_view.shown_steps(),
            highlights: Highlights::of(board_view),
            label_width: rows.last().map_or(0.0, |row| text_width(&row.label)) + 22.0,
            tile_height: if is_flat { TILE_HEIGHTS.0 } else { TILE_HEIGHTS.1 },
            widths: widths(&rows, columns),
            open_word: step
                .filter(|step| table.is_none() || step.choice.is_some())
                .map(|it| table.as_ref().map_or(it.word, |table| it.word % table.interval)),
            chosen: step.and_then(|step| step.choice),
            cursor: if is_by_hand { board_view.model.cursor } else { None },
            asked: match board_view.state.subject {
                Some(Subject::Slot { word, column }) => Some((word, column)),
                _ => None,
            },
            refused: match board_view.model.editor.refused {
                Some((Edit::Move(_, place), _)) => board_view.slots_of(place),
                _ => Vec::new(),
            },
            moves: board_view
                .slots_of(model::moves(board_view.session).unwrap_or_default().iter().copied()),
            focus_word: board_view.focus_word(),
            rows,
        }
    }

    /// The left edge of each column, and then the right edge of the last. Spare room goes to the
    /// narrowest columns first, so that with enough of it all are alike.
    fn edges(&self, room: f32) -> Vec<f32> {
        let (room, (narrow, wide)) = (room - self.label_width - 3.0 * GAP, COLUMN_WIDTHS);
        let total = |least: f32| self.widths.iter().map(|width| width.max(least)).sum::<f32>();
        let least = (narrow..=wide).rev().map(|it| it as f32).find(|&it| total(it) <= room);
        let mut edges = vec![self.label_width];
        for width in &self.widths {
            edges.push(edges[edges.len() - 1] + width.max(least.unwrap_or(narrow as f32)));
        }
        edges
    }

    fn slot(
        &self,
        (word, column): (u32, u32),
        tile: Option<&Tile>,
        edges: &[f32],
    ) -> Option<Shape> {
        let cell = self.area(edges, (word, column))?;
        let inner = cell.inset(GAP, ROW_GAP / 2.0);
        let is_here = |it: &Place| it.word == word && it.column.is_none_or(|it| it == column);
        let mut parts = vec![Shape::rectangle("target", cell, 0.0)];
        parts.push(match tile.filter(|tile| tile.step < self.shown_steps) {
            Some(tile) => self.tile(tile, inner),
            None if self.asked == Some((word, column)) => named_box("op held involved", inner, "?"),
            None if self.moves.iter().any(is_here) => Shape::rectangle("legal", inner, 4.0),
            None => Shape::rectangle("vacancy", inner, 4.0),
        });
        if self.refused.iter().any(is_here) {
            parts.extend([Shape::rectangle("rejected", inner, 4.0), cross(cell.middle(), 4.0)]);
        }
        if self.cursor == Some((word, column)) {
            parts.push(Shape::rectangle("cursor", inner.inset(-2.0, -2.0), 6.0));
        }
        let slot = Shape::group("slot", parts).with_index("data-word", Some(word));
        Some(slot.with_index("data-column", Some(column)))
    }

    fn tile(&self, tile: &Tile, area: Area) -> Shape {
        let mut class = self.highlights.class(tile.kind, tile.origin, tile.operation);
        class += match tile.operation {
            None => " added",
            operation if operation == self.chosen => " chosen",
            _ => " placed",
        };
        let help = match tile.operation {
            Some(index) => &self.block.operations[index as usize].detail,
            None if self.block.pipeline.is_some() => "Another iteration runs it here.",
            None => "Added by the scheduler.",
        };
        let help = if help == tile.detail { "" } else { help };
        let shape = labelled_box(&class, (area, BOX_RADIUS), &tile.text, &tile.label)
            .with_help(&tile.detail, help);
        shape.with_index("data-operation", tile.operation).with_index("data-origin", tile.origin)
    }

    fn row_height(&self) -> f32 {
        self.tile_height + ROW_GAP
    }

    fn top(&self, word: u32) -> f32 {
        let interludes = self.interludes.partition_point(|interlude| interlude.0 <= word);
        word as f32 * self.row_height() + interludes as f32 * INTERLUDE_HEIGHT
    }

    fn area(&self, edges: &[f32], (word, column): (u32, u32)) -> Option<Area> {
        let (left, right) = (*edges.get(column as usize)?, *edges.get(column as usize + 1)?);
        Some(Area::new(left, self.top(word), right - left, self.row_height()))
    }

    fn word(&self, word: u32, row: &Row, edges: &[f32]) -> Shape {
        let band =
            Area::new(0.0, self.top(word), edges[edges.len() - 1] + 3.0 * GAP, self.row_height());
        let is_open = self.open_word == Some(word);
        let mut parts = Vec::from_iter(is_open.then(|| Shape::rectangle("open", band, 0.0)));
        let class = if is_open { "strong end" } else { "note end" };
        parts.push(Shape::text(class, (self.label_width - 8.0, band.middle().1), &row.label));
        let tiles = (0..).zip(&row.tiles);
        parts.extend(tiles.filter_map(|(at, tile)| self.slot((word, at), tile.as_ref(), edges)));
        Shape::group("", parts)
    }

    /// An arrow leaves by a box's lower edge, and enters by the upper one unless it stays in its word.
    fn arrow(&self, Forward { from, to }: Forward, edges: &[f32]) -> Option<Shape> {
        let end = |slot: (u32, u32)| {
            let tile = self.rows.get(slot.0 as usize)?.tiles.get(slot.1 as usize)?.as_ref()?;
            let is_held = tile.operation.is_some() && tile.operation == self.highlights.held;
            Some((self.area(edges, slot)?.middle(), is_held))
                .filter(|_| tile.step < self.shown_steps)
        };
        let (((x1, y1), leaves_held), ((x2, y2), enters_held)) = (end(from)?, end(to)?);
        let (lean, heading) = ((x2 - x1).clamp(-6.0, 6.0), if to.0 > from.0 { 1.0 } else { -1.0 });
        let (x1, y1) = (x1 + lean, y1 + self.tile_height / 2.0);
        let (x2, y2) = (x2 - lean, y2 - heading * self.tile_height / 2.0);
        let bend = ((y2 - y1).abs() / 2.0).clamp(10.0, 24.0);
        let (pull1, pull2, barb) = (y1 + bend, y2 - heading * bend, heading * 3.5);
        let path = format!(
            "M{x1:.1} {y1:.1}C{x1:.1} {pull1:.1} {x2:.1} {pull2:.1} {x2:.1} {y2:.1}\
             m-2.5 {}l2.5 {barb}l2.5 {}",
            -barb, -barb
        );
        let class = if leaves_held || enters_held { "passed lit" } else { "passed" };
        Some(Shape::group(class, vec![Shape::path("wire", path)]))
    }
}

fn widths(rows: &[Row], columns: &[Column]) -> Vec<f32> {
    let mut widths: Vec<_> = columns.iter().map(|it| text_width(&it.name) + 6.0).collect();
    for (column, tile) in rows.iter().flat_map(|row| row.tiles.iter().enumerate()) {
        if let (Some(width), Some(tile)) = (widths.get_mut(column), tile) {
            *width = width.max(text_width(&tile.text).max(text_width(&tile.label)) + BOX_PADDING);
        }
    }
    widths
}

fn interludes(board_view: BoardView) -> Vec<(u32, String)> {
    let mut interludes = BTreeMap::<u32, String>::new();
    let operations = board_view.block.operations.iter().zip(board_view.statuses());
    for (operation, status) in operations.filter(|(operation, _)| operation.columns.is_empty()) {
        let names = interludes.entry(operation.place.word).or_default();
        if matches!(status, Status::Chosen | Status::Placed) {
            names.extend([if names.is_empty() { "" } else { ", " }, &operation.name]);
        }
    }
    interludes.into_iter().collect()
}

impl Figure for Grid {
    fn title(&self) -> String {
        let (words, slots) = (self.rows.len() as u32, self.widths.len() as u32);
        format!("Slot grid: {} of {}", counted(words, "word"), counted(slots, "slot"))
    }

    fn size(&self, room: f32) -> Size {
        let width = self.edges(room)[self.widths.len()] + 3.0 * GAP;
        Size { width, height: self.top(self.rows.len() as u32) + GAP }
    }

    fn shapes(&self, room: f32, window: Range<f32>) -> Vec<Shape> {
        let edges = self.edges(room);
        let shows = |first: u32, last: u32| {
            self.top(last) + self.row_height() >= window.start
                && self.top(first) <= window.end + self.row_height()
        };
        let forwards = self.forwards.iter().filter(|it| shows(it.from.0, it.to.0));
        let arrows = forwards.filter_map(|&forward| self.arrow(forward, &edges));
        let words = (0..).zip(&self.rows).filter(|&(word, _)| shows(word, word));
        let words = words.map(|(word, row)| self.word(word, row, &edges));
        let interludes =
            self.interludes.iter().filter(|it| shows(it.0, it.0)).map(|(word, names)| {
                let at = (self.label_width + GAP, self.top(*word) - INTERLUDE_HEIGHT / 2.0 + 1.0);
                match self.block.pipeline {
                    Some(_) => Shape::text("title start", at, names),
                    None => Shape::text("note start", at, names)
                        .with_help(names, "Between words, in no slot."),
                }
            });
        vec![
            Shape::group("", arrows.collect()),
            Shape::group("", words.collect()),
            Shape::group("", interludes.collect()),
        ]
    }

    fn legend(&self) -> Vec<(Shape, &'static str)> {
        let mut tiles = self.rows.iter().flat_map(|row| row.tiles.iter().flatten());
        let has_added = self.shown_steps < u32::MAX && tiles.any(|tile| tile.operation.is_none());
        let added = match self.block.pipeline {
            Some(_) => Some((sample_box("added"), "taken by another iteration")),
            None => has_added.then(|| (sample_box("added"), "added by the scheduler")),
        };
        let passed = (!self.forwards.is_empty())
            .then(|| (sample_line("passed"), "forwarded, in no register"));
        added.into_iter().chain(passed).collect()
    }

    fn focus(&self, room: f32) -> Option<Area> {
        let chosen =
            self.chosen.and_then(|it| self.block.operations.get(it as usize)?.place.column);
        let slot = self.cursor.or(self.asked).unwrap_or((self.focus_word, chosen.unwrap_or(0)));
        self.area(&self.edges(room), slot)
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
