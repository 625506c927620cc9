//! The interference graph: values in a ring, joined where they are live together.

use std::f32::consts::TAU;
use std::ops::Range;

use slotscope_view::CellKind;
use slotscope_view::layers::Size;
use slotscope_view::learn::{Allocation, Home};

use super::shape::{Area, Shape};
use super::{BOX_PADDING, Figure, Lighting, sample_box, sample_line, text_width};
use crate::count;
use crate::learn::study::Study;
use crate::results::Shared;

/// With more values than this, only the present one and its neighbours are drawn.
const MAX_VALUES: usize = 14;
/// It holds a name above a home.
const NODE_HEIGHT: f32 = 32.0;
const MARGIN: f32 = 10.0;

pub struct Interference {
    allocation: Shared<Allocation>,
    lighting: Lighting,
    /// How many steps have been taken.
    taken: u32,
    /// The steps whose values are drawn.
    values: Vec<u32>,
    node_width: f32,
}

fn home_name(home: &Home) -> &str {
    match home {
        Home::Register(name) => name,
        Home::Spilled(_) => "memory",
    }
}

impl Interference {
    pub fn new(study: Study) -> Option<Self> {
        let (allocation, taken) = (study.allocation()?.clone(), study.step());
        let (steps, current) = (&allocation.steps, taken.saturating_sub(1));
        let mut values: Vec<_> = if steps.len() <= MAX_VALUES {
            (0..steps.len() as u32).collect()
        } else {
            let neighbours = steps.get(current as usize)?.interferes.iter().copied();
            std::iter::once(current).chain(neighbours).take(MAX_VALUES).collect()
        };
        values.retain(|&value| (value as usize) < steps.len());
        let shown = values.iter().map(|&value| &steps[value as usize]);
        let widths = shown.flat_map(|step| [&step.name, home_name(&step.home)].map(text_width));
        let node_width = widths.reduce(f32::max)? + BOX_PADDING;
        Some(Self { lighting: Lighting::of(study), taken, values, node_width, allocation })
    }

    /// Which values are drawn, unless all are.
    pub fn extent(&self) -> Option<String> {
        let (shown, all) = (self.values.len(), self.allocation.steps.len());
        (shown < all).then(|| format!("{shown} of {all} values"))
    }

    /// The ring's radii, which keep neighbouring boxes apart.
    fn radii(&self) -> (f32, f32) {
        let turn = (self.values.len() as f32).max(7.0) / TAU;
        (turn * (self.node_width + 4.0).min(self.node_width * 0.8 + 12.0), turn * NODE_HEIGHT * 2.3)
    }

    fn area(&self, position: usize) -> Area {
        let (angle, (across, down)) =
            (TAU * position as f32 / self.values.len() as f32, self.radii());
        let (x, y) = (across * (1.0 + angle.sin()), down * (1.0 - angle.cos()));
        Area::new(x + MARGIN, y + MARGIN, self.node_width, NODE_HEIGHT)
    }

    fn node(&self, position: usize, value: u32) -> Shape {
        let (steps, area) = (&self.allocation.steps, self.area(position));
        let (step, (x, y)) = (&steps[value as usize], area.middle());
        let current = self.taken.checked_sub(1).and_then(|it| steps.get(it as usize));
        let is_spilled = value < self.taken && matches!(step.home, Home::Spilled(_));
        let kind = if is_spilled { CellKind::Spill } else { CellKind::Arithmetic };
        let standing = match value {
            _ if value + 1 == self.taken => "chosen",
            _ if current.is_some_and(|it| it.interferes.contains(&value)) => "involved",
            _ if value < self.taken => "placed",
            _ => "waiting",
        };
        let home = if value < self.taken { home_name(&step.home) } else { "?" };
        let parts = vec![
            Shape::rectangle("box", area, 4.0),
            Shape::text("", (x, y - 6.5), &step.name),
            Shape::text("home", (x, y + 6.5), home),
        ];
        let class = self.lighting.class(kind, Some(step.origin), None);
        let node = Shape::group(&format!("{class} {standing}"), parts);
        node.with_index("data-origin", Some(step.origin)).with_index("data-step", Some(value + 1))
    }
}

impl Figure for Interference {
    fn title(&self) -> String {
        format!("Interference graph: {}", count(self.values.len() as u32, "value"))
    }

    fn size(&self, _: f32) -> Size {
        let (across, down) = self.radii();
        let around = |radius: f32, node: f32| 2.0 * (radius + MARGIN) + node;
        Size { width: around(across, self.node_width), height: around(down, NODE_HEIGHT) }
    }

    fn shapes(&self, _: f32, _: Range<f32>) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for (position, &value) in self.values.iter().enumerate() {
            for other in &self.allocation.steps[value as usize].interferes {
                let Some(other) = self.values.iter().position(|it| it == other) else { continue };
                let ((x1, y1), (x2, y2)) =
                    (self.area(position).middle(), self.area(other).middle());
                let wire = Shape::path("wire", format!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"));
                let class = if value + 1 == self.taken { "edge lit critical" } else { "edge" };
                shapes.push(Shape::group(class, vec![wire]));
            }
        }
        shapes.extend(self.values.iter().enumerate().map(|(at, &value)| self.node(at, value)));
        shapes
    }

    fn focus(&self, _: f32) -> Option<Area> {
        self.values.iter().position(|value| value + 1 == self.taken).map(|at| self.area(at))
    }

    fn legend(&self) -> Vec<(Shape, &'static str)> {
        vec![
            (sample_line("edge"), "live together"),
            (sample_box("waiting"), "waiting"),
            (sample_box("placed"), "has a home"),
        ]
    }
}
