//! Live ranges, as the allocator hands them out or as the scheduler's words give rise to them.

use std::ops::Range;

use protocol::learn::{Activity, Allocation};
use view::layers::Size;
use view::{CellKind, LiveRange, Sort, TransferKind, counted};

use super::shape::{Area, Shape};
use super::{Figure, Highlights, SAMPLE, named_box, sample_box, text_width};
use crate::learn::board_view::BoardView;
use crate::results::Shared;
use crate::rows::registers::register_and_lane;

const ROW_HEIGHT: f32 = 26.0;
const HEADING_HEIGHT: f32 = 30.0;
const PRESSURE_WIDTH: f32 = 46.0;
const TRANSFER_WIDTH: f32 = 18.0;
const LANE_WIDTHS: (f32, f32) = (14.0, 64.0);

pub struct Ranges {
    allocation: Shared<Allocation>,
    highlights: Highlights,
    /// For each range, the step that gives it out.
    givers: Vec<Option<u32>>,
    /// How many of the allocator's steps show, and how many words.
    steps: u32,
    words: u32,
    /// The allocator's last step, and the scheduler's last word.
    current: Option<u32>,
    open_word: Option<u32>,
    label_width: f32,
    /// Where the lanes start.
    left: f32,
}

impl Ranges {
    pub fn new(board_view: BoardView) -> Option<Self> {
        let allocation = board_view.allocation()?.clone();
        let chart = &allocation.chart;
        let mut givers = vec![None; chart.ranges.len()];
        for (index, step) in (0..).zip(&allocation.steps) {
            for &range in &step.ranges {
                givers.get_mut(range as usize).into_iter().for_each(|it| *it = Some(index));
            }
        }
        let step = board_view.open_step();
        let word = step.and_then(|step| board_view.block.words.get(step.word as usize));
        let open_word = word.and_then(|word| chart.steps.iter().position(|it| *it == word.label));
        let open_word = open_word.map(|word| word as u32);
        let is_closed = step.is_some_and(|step| step.choice.is_none());
        let is_allocating = board_view.state.activity == Activity::Allocator;
        let label_width = chart.steps.last().map_or(0.0, |label| text_width(label)) + 22.0;
        let transfers = if chart.transfers.is_empty() { 0.0 } else { 2.0 * TRANSFER_WIDTH };
        Some(Self {
            highlights: Highlights::of(board_view),
            givers,
            steps: if is_allocating { board_view.step() } else { u32::MAX },
            words: open_word.map_or(u32::MAX, |word| word + u32::from(is_closed)),
            current: if is_allocating { board_view.step().checked_sub(1) } else { None },
            open_word,
            label_width,
            left: label_width + PRESSURE_WIDTH + transfers,
            allocation,
        })
    }

    fn lane_width(&self, room: f32) -> f32 {
        let lanes = self.allocation.chart.lanes.len().max(1) as f32;
        // A register of one lane must still have room for its name.
        let scalar =
            self.allocation.chart.lanes.last().filter(|it| register_and_lane(it).1.is_empty());
        let name = scalar.map_or(0.0, |it| text_width(it) + 4.0);
        ((room - self.left - 6.0) / lanes).floor().clamp(LANE_WIDTHS.0, LANE_WIDTHS.1).max(name)
    }

    /// Each register's name, and where its lanes start and end.
    fn registers(&self, room: f32) -> Vec<(&str, f32, f32)> {
        let same = |a: &String, b: &String| register_and_lane(a).0 == register_and_lane(b).0;
        let (mut x, mut registers) = (self.left, Vec::new());
        for lanes in self.allocation.chart.lanes.chunk_by(same) {
            let end = x + lanes.len() as f32 * self.lane_width(room);
            registers.push((register_and_lane(&lanes[0]).0, std::mem::replace(&mut x, end), end));
        }
        registers
    }

    /// A range runs from the middle of the word that writes it to the middle of the last that reads it.
    fn area(&self, range: &LiveRange, lanes: usize, room: f32) -> Area {
        // One that ends in the word that writes it stands above those that leave that word.
        let start = if range.first_step == range.last_step { 0.1 } else { 0.5 };
        let (width, top) = (self.lane_width(room), range.first_step as f32 + start);
        let bottom = range.last_step.min(self.words) as f32 + 0.5;
        let x = self.left + range.lane as f32 * width;
        Area::new(x, top * ROW_HEIGHT, lanes as f32 * width, (bottom - top) * ROW_HEIGHT)
    }

    /// The ranges that show, each with the number of neighbouring lanes that its value fills alike.
    fn bars(&self, window: &Range<f32>) -> Vec<(usize, usize)> {
        let ranges = &self.allocation.chart.ranges;
        let shows = |&index: &usize| {
            let LiveRange { first_step, last_step, .. } = ranges[index];
            self.givers[index].is_none_or(|step| step < self.steps)
                && first_step < self.words
                && first_step as f32 * ROW_HEIGHT <= window.end
                && (last_step + 1) as f32 * ROW_HEIGHT >= window.start
        };
        let mut shown: Vec<_> = (0..ranges.len()).filter(shows).collect();
        shown.order_by_key(|&at| (ranges[at].first_step, ranges[at].last_step, ranges[at].lane));
        let runs = shown.chunk_by(|&a, &b| {
            let (a, b) = (&ranges[a], &ranges[b]);
            (a.lane + 1, a.first_step, a.last_step, &a.name)
                == (b.lane, b.first_step, b.last_step, &b.name)
        });
        runs.map(|run| (run[0], run.len())).collect()
    }

    fn bar(&self, index: usize, lanes: usize, room: f32) -> Shape {
        let (Allocation { chart, steps }, giver) = (&*self.allocation, self.givers[index]);
        let range = &chart.ranges[index];
        let current = self.current.and_then(|it| steps.get(it as usize));
        let mut class = self.highlights.class(CellKind::Arithmetic, range.origin, None);
        class += match (giver, current) {
            (Some(giver), Some(current)) if current.interferes.contains(&giver) => " involved",
            (Some(_), _) if giver == self.current => " chosen",
            _ => " placed",
        };
        let area = self.area(range, lanes, room).inset(2.0, 1.0);
        let name = giver.map_or(&range.name, |step| &steps[step as usize].name);
        let fits = text_width(name) + 2.0 <= area.width && area.height > ROW_HEIGHT / 2.0;
        let label = |step: u32| chart.steps.get(step as usize).map_or("", String::as_str);
        let help = format!(
            "Live from word {} to word {}.",
            label(range.first_step),
            label(range.last_step)
        );
        named_box(&class, area, if fits { name } else { "" })
            .with_help(name, &help)
            .with_index("data-origin", range.origin)
            .with_index("data-step", giver.filter(|_| self.steps < u32::MAX).map(|step| step + 1))
    }

    fn word(&self, word: u32, width: f32) -> Shape {
        let chart = &self.allocation.chart;
        let band = Area::new(0.0, word as f32 * ROW_HEIGHT, width, ROW_HEIGHT);
        let (y, is_open) = (band.middle().1, self.open_word == Some(word));
        let mut parts = Vec::from_iter(is_open.then(|| Shape::rectangle("open", band, 0.0)));
        parts.push(Shape::text(
            "note end",
            (self.label_width - 8.0, y),
            &chart.steps[word as usize],
        ));
        if word < self.words
            && let Some(&live) = chart.pressure.get(word as usize)
        {
            let peak = chart.pressure.iter().copied().max().unwrap_or(0).max(1);
            let length = (PRESSURE_WIDTH - 8.0) * live as f32 / peak as f32;
            let (bar, class) = (
                Area::new(self.label_width, y - 7.0, length, 14.0),
                if live == peak { "strong start" } else { "title start" },
            );
            parts.push(Shape::rectangle("live-count", bar, 2.0));
            parts.push(Shape::text(class, (self.label_width + 3.0, y), &live.to_string()));
        }
        for transfer in chart.transfers.iter().filter(|it| it.step == word && word < self.words) {
            let (letter, place) = match transfer.kind {
                TransferKind::Spill => ("S", 2.0),
                TransferKind::Fill => ("F", 1.0),
            };
            let area = Area::new(self.left - place * TRANSFER_WIDTH - 2.0, y - 8.0, 16.0, 16.0);
            parts.push(
                named_box("op spill", area, letter).with_index("data-origin", transfer.origin),
            );
        }
        Shape::group("", parts)
    }
}

impl Figure for Ranges {
    fn title(&self) -> String {
        let chart = &self.allocation.chart;
        let peak = chart.pressure.iter().copied().max().unwrap_or(0);
        format!("Live ranges: a peak of {peak} in {}", counted(chart.capacity, "scalar"))
    }

    fn size(&self, room: f32) -> Size {
        let chart = &self.allocation.chart;
        let width = self.left + chart.lanes.len() as f32 * self.lane_width(room) + 6.0;
        Size { width, height: chart.steps.len() as f32 * ROW_HEIGHT + 2.0 }
    }

    fn shapes(&self, room: f32, window: Range<f32>) -> Vec<Shape> {
        let Size { width, height } = self.size(room);
        let column = |(_, start, end)| Area::new(start, 0.0, end - start, height).inset(1.0, 0.0);
        let columns = self.registers(room).into_iter().map(column);
        let mut shapes: Vec<_> = columns.map(|area| Shape::rectangle("file", area, 0.0)).collect();
        let end =
            ((window.end / ROW_HEIGHT) as u32 + 1).min(self.allocation.chart.steps.len() as u32);
        shapes.extend(((window.start / ROW_HEIGHT) as u32..end).map(|word| self.word(word, width)));
        shapes.extend(self.bars(&window).into_iter().map(|(at, lanes)| self.bar(at, lanes, room)));
        shapes
    }

    fn focus(&self, room: f32) -> Option<Area> {
        if let Some(word) = self.open_word {
            return Some(Area::new(0.0, word as f32 * ROW_HEIGHT, 1.0, ROW_HEIGHT));
        }
        let Allocation { chart, steps } = &*self.allocation;
        let range =
            chart.ranges.get(*steps.get(self.current? as usize)?.ranges.first()? as usize)?;
        Some(Area { height: ROW_HEIGHT / 2.0, ..self.area(range, 1, room) })
    }

    fn heading(&self, room: f32) -> Option<(Shape, f32)> {
        let (upper, lower, width) = (9.0, 22.0, self.lane_width(room));
        let mut parts = vec![
            Shape::text("note end", (self.label_width - 8.0, lower), "#"),
            Shape::text("title start", (self.label_width + 3.0, lower), "live")
                .with("data-help", "The scalars that are live after each word.".into()),
        ];
        for (name, start, end) in self.registers(room) {
            parts.push(Shape::text("strong", ((start + end) / 2.0, upper), name));
        }
        for (index, lane) in self.allocation.chart.lanes.iter().enumerate() {
            let x = self.left + (index as f32 + 0.5) * width;
            parts.push(Shape::text("note", (x, lower), register_and_lane(lane).1));
        }
        Some((Shape::group("", parts), HEADING_HEIGHT))
    }

    fn legend(&self) -> Vec<(Shape, &'static str)> {
        let mut legend = Vec::new();
        if self.steps < u32::MAX {
            legend.extend([
                (sample_box("chosen"), "this step"),
                (sample_box("involved"), "interferes"),
            ]);
        }
        if !self.allocation.chart.transfers.is_empty() {
            let letter = |letter| Shape::text("strong", SAMPLE.middle(), letter);
            legend.extend([(letter("S"), "spill to memory"), (letter("F"), "fill from memory")]);
        }
        legend
    }
}
