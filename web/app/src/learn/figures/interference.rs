//! The interference graph: values in a ring, joined where they are live together.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::ops::Range;

use protocol::learn::{Allocation, Home};
use view::layers::Size;
use view::{CellKind, Sort, counted};

use super::shape::{Area, Shape};
use super::{BOX_PADDING, BOX_RADIUS, Figure, Highlights, sample_box, sample_line, text_width};
use crate::learn::board_view::BoardView;
use crate::results::Shared;

/// With more values than this, only the present one and its neighbours are drawn.
const MAX_VALUES: usize = 14;
/// A box holds a value's name above its register.
const NODE_HEIGHT: f32 = 32.0;
const MEMORY: &str = "memory";
const MARGIN: f32 = 10.0;

pub struct Interference {
    allocation: Shared<Allocation>,
    highlights: Highlights,
    /// How many steps have been taken.
    taken: u32,
    /// The value of each step. A value is identified by the first step that is about it.
    owners: Vec<u32>,
    /// The values that are drawn, and how many there are in all.
    values: Vec<u32>,
    value_count: usize,
    node_width: f32,
}

fn home_name(home: &Home) -> &str {
    match home {
        Home::Register(name) => name,
        Home::Spilled(_) => MEMORY,
    }
}

impl Interference {
    pub fn new(board_view: BoardView) -> Option<Self> {
        let (allocation, taken) = (board_view.allocation()?.clone(), board_view.step());
        let (steps, current) = (&allocation.steps, taken.saturating_sub(1));
        let mut firsts = BTreeMap::new();
        let owners: Vec<u32> = (0..)
            .zip(steps)
            .map(|(index, it)| *firsts.entry((it.origin, &it.name)).or_insert(index))
            .collect();
        let mut values: Vec<u32> = if firsts.len() <= MAX_VALUES {
            owners.clone()
        } else {
            let neighbours = steps.get(current as usize)?.interferes.iter().copied();
            let later = (0..).zip(steps).filter(|(_, step)| step.interferes.contains(&current));
            let neighbours = neighbours.chain(later.map(|(index, _)| index));
            let nearby = std::iter::once(current).chain(neighbours).take(MAX_VALUES);
            nearby.filter_map(|step| owners.get(step as usize).copied()).collect()
        };
        values.order();
        values.dedup();
        let value_count = firsts.len();
        let shown = values.iter().map(|&value| &steps[value as usize]);
        let widths = shown.flat_map(|step| [&step.name, home_name(&step.home)].map(text_width));
        let node_width = widths.reduce(f32::max)?.max(text_width(MEMORY)) + BOX_PADDING;
        Some(Self {
            highlights: Highlights::of(board_view),
            taken,
            owners,
            values,
            value_count,
            node_width,
            allocation,
        })
    }

    /// Which values are drawn, unless all are.
    pub fn extent(&self) -> Option<String> {
        let (shown, all) = (self.values.len(), self.value_count);
        (shown < all).then(|| format!("{shown} of {all} values"))
    }

    /// The ring's radii, which keep neighbouring boxes apart.
    fn radii(&self) -> (f32, f32) {
        let turn = (self.values.len() as f32).max(7.0) / TAU;
        (turn * (self.node_width + 14.0), turn * (NODE_HEIGHT + 28.0))
    }

    fn area(&self, position: usize) -> Area {
        let (angle, (across, down)) =
            (TAU * position as f32 / self.values.len() as f32, self.radii());
        let (x, y) = (across * (1.0 + angle.sin()), down * (1.0 - angle.cos()));
        Area::new(x + MARGIN, y + MARGIN, self.node_width, NODE_HEIGHT)
    }

    /// The position of the value that a step is about, if it is drawn.
    fn position(&self, step: u32) -> Option<usize> {
        self.values.binary_search(self.owners.get(step as usize)?).ok()
    }

    fn node(&self, position: usize, value: u32) -> Shape {
        let (steps, area) = (&self.allocation.steps, self.area(position));
        let (step, (x, y)) = (&steps[value as usize], area.middle());
        let latest = (0..self.taken).rfind(|&it| self.owners[it as usize] == value);
        let home = latest.map(|it| &steps[it as usize].home);
        let kind =
            if let Some(Home::Spilled(_)) = home { CellKind::Spill } else { CellKind::Arithmetic };
        let rivals = self.taken.checked_sub(1).map_or(&[][..], |it| &steps[it as usize].interferes);
        let status = match latest {
            Some(latest) if latest + 1 == self.taken => "chosen",
            _ if rivals.iter().any(|&it| self.position(it) == Some(position)) => "involved",
            Some(_) => "placed",
            None => "waiting",
        };
        let parts = vec![
            Shape::rectangle("box", area, BOX_RADIUS),
            Shape::text("", (x, y - 6.5), &step.name),
            Shape::text("home", (x, y + 6.5), home.map_or("?", home_name)),
        ];
        let class = self.highlights.class(kind, Some(step.origin), None);
        let node = Shape::group(&format!("{class} {status}"), parts);
        node.with_index("data-origin", Some(step.origin))
            .with_index("data-step", Some(latest.unwrap_or(value) + 1))
    }
}

impl Figure for Interference {
    fn title(&self) -> String {
        format!("Interference graph: {}", counted(self.values.len() as u32, "value"))
    }

    fn size(&self, _: f32) -> Size {
        let (across, down) = self.radii();
        let around = |radius: f32, node: f32| 2.0 * (radius + MARGIN) + node;
        Size { width: around(across, self.node_width), height: around(down, NODE_HEIGHT) }
    }

    fn shapes(&self, _: f32, _: Range<f32>) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for (index, step) in (0..).zip(&self.allocation.steps) {
            let Some(position) = self.position(index) else { continue };
            for other in step.interferes.iter().filter_map(|&other| self.position(other)) {
                let [(x1, y1), (x2, y2)] = [position, other].map(|at| self.area(at).middle());
                let wire = Shape::path("wire", format!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"));
                let class = if index + 1 == self.taken { "edge lit critical" } else { "edge" };
                shapes.push(Shape::group(class, vec![wire]));
            }
        }
        shapes.extend(self.values.iter().enumerate().map(|(at, &value)| self.node(at, value)));
        shapes
    }

    fn focus(&self, _: f32) -> Option<Area> {
        Some(self.area(self.position(self.taken.checked_sub(1)?)?))
    }

    fn legend(&self) -> Vec<(Shape, &'static str)> {
        vec![
            (sample_line("edge"), "live together"),
            (sample_box("waiting"), "waiting"),
            (sample_box("placed"), "has a home"),
        ]
    }
}
