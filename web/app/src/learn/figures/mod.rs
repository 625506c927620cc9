//! The drawings of the Learn mode. Each is drawn the same way for the page and for a file.

pub mod cycles;
pub mod graph;
pub mod grid;
pub mod interference;
pub mod overlap;
pub mod parts;
pub mod ranges;
mod shape;
pub mod viewer;

use std::ops::Range;

use shape::{Area, Shape, escaped};
use view::layers::Size;
use view::{CellKind, OriginId};

use super::board_view::BoardView;
use crate::rows::schedule::kind_class;
use crate::rows::{Marks, SMALL_CHARACTER};

const BOX_RADIUS: f32 = 4.0;
const BOX_PADDING: f32 = 10.0;
/// The room that a figure is given in a file, and its margin there.
const FILE_ROOM: f32 = 560.0;
const FILE_MARGIN: f32 = 10.0;
/// The area of a sample in a legend.
const SAMPLE: Area = Area { x: 1.0, y: 1.0, width: 18.0, height: 10.0 };

pub trait Figure {
    /// What it shows, for a screen reader and as a file's title.
    fn title(&self) -> String;
    /// The figure's size when it is given `room` pixels across.
    fn size(&self, room: f32) -> Size;
    /// It may leave out what lies above or below the heights in `window`.
    fn shapes(&self, room: f32, window: Range<f32>) -> Vec<Shape>;
    /// What to keep in sight.
    fn focus(&self, room: f32) -> Option<Area>;

    /// The titles of its columns, and their height. Without them it is scaled to fit its pane.
    fn heading(&self, _room: f32) -> Option<(Shape, f32)> {
        None
    }

    fn legend(&self) -> Vec<(Shape, &'static str)> {
        Vec::new()
    }
}

/// A standalone SVG file, in colours for paper.
pub fn file(figure: &dyn Figure) -> String {
    let Size { mut width, mut height } = figure.size(FILE_ROOM);
    let (mut parts, mut top) = (Vec::new(), 0.0);
    if let Some((heading, heading_height)) = figure.heading(FILE_ROOM) {
        parts.push(heading);
        top = heading_height;
    }
    parts.push(Shape::group("", figure.shapes(FILE_ROOM, 0.0..height)).moved(0.0, top));
    height += top;
    let mut across = f32::INFINITY;
    for (sample, name) in figure.legend() {
        let length = SAMPLE.width + text_width(name) + 18.0;
        if across + length > width.max(FILE_ROOM / 2.0) {
            (across, height) = (0.0, height + 18.0);
        }
        let label = Shape::text("note start", (SAMPLE.width + 6.0, SAMPLE.middle().1), name);
        parts.push(Shape::group("", vec![sample, label]).moved(across, height - 10.0));
        across += length;
        width = width.max(across);
    }
    let (width, height) = (width + 2.0 * FILE_MARGIN, height + 2.0 * FILE_MARGIN);
    let mut file = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" role=\"img\">\n<title>{}</title>\n<style>\n{}</style>\n",
        escaped(&figure.title()),
        include_str!("paper.css")
    );
    Shape::rectangle("paper", Area::new(0.0, 0.0, width, height), 0.0).write(&mut file);
    Shape::group("", parts).moved(FILE_MARGIN, FILE_MARGIN).write(&mut file);
    file + "</svg>\n"
}

fn text_width(text: &str) -> f32 {
    text.chars().count() as f32 * SMALL_CHARACTER as f32
}

/// A box with its name.
fn named_box(class: &str, area: Area, name: &str) -> Shape {
    let parts =
        vec![Shape::rectangle("box", area, BOX_RADIUS), Shape::text("", area.middle(), name)];
    Shape::group(class, parts)
}

/// A box with an opcode, and below it what the source calls the result.
fn labelled_box(class: &str, (area, radius): (Area, f32), opcode: &str, label: &str) -> Shape {
    let ((x, y), mut parts) = (area.middle(), vec![Shape::rectangle("box", area, radius)]);
    if label.is_empty() {
        parts.push(Shape::text("", (x, y), opcode));
    } else {
        // The space parts the two lines for a screen reader.
        parts.push(Shape::text("home", (x, y - 6.0), &format!("{opcode} ")));
        parts.push(Shape::text("", (x, y + 5.5), label));
    }
    Shape::group(class, parts)
}

fn sample_box(class: &str) -> Shape {
    Shape::group(class, vec![Shape::rectangle("box", SAMPLE, 2.0)])
}

fn sample_line(class: &str) -> Shape {
    Shape::group(class, vec![Shape::path("wire", "M1 6H19".into())])
}

/// A cross, for a refusal.
fn cross((x, y): (f32, f32), reach: f32) -> Shape {
    let (left, top, side) = (x - reach, y - reach, 2.0 * reach);
    Shape::path("cross", format!("M{left:.1} {top:.1}l{side} {side}m0 -{side}l-{side} {side}"))
}

/// Which operations stand out, and the colours of their source lines.
#[derive(Clone)]
struct Highlights {
    marks: Marks,
    held: Option<u32>,
    involved: Vec<u32>,
}

impl Highlights {
    fn of(board_view: BoardView) -> Self {
        let marks = if board_view.model.is_stale {
            Marks::default()
        } else {
            board_view.session.results.marks()
        };
        Self { marks, held: board_view.held(), involved: board_view.involved() }
    }

    fn class(&self, kind: CellKind, origin: Option<OriginId>, operation: Option<u32>) -> String {
        let mut classes = self.marks.classes(origin);
        classes.extend([
            Some("op"),
            kind_class(kind),
            operation.filter(|it| self.involved.contains(it)).map(|_| "involved"),
            operation.filter(|&it| Some(it) == self.held).map(|_| "held"),
        ]);
        classes.to_string()
    }
}
