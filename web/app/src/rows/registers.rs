//! Live ranges: a column for each scalar lane, beside the pressure at each word.

use view::{LiveRange, OriginId, RegisterChart, Transfer, TransferKind, counted};
use yew::prelude::*;

use super::{Frame, RowSource, SMALL_CHARACTER, distinct, longest, origin_attribute};

const ROW_HEIGHT: f64 = 16.0;
const PRESSURE_WIDTH: f64 = 46.0;
const TRANSFER_WIDTH: f64 = 16.0;
const LANE_WIDTHS: (f64, f64) = (8.0, 24.0);
const REGISTER_GAP: f64 = 5.0;

pub struct RegisterRows {
    chart: RegisterChart,
    label_width: f64,
    transfers_width: f64,
    peak: u32,
    /// For each lane, how many registers lie to the left of its own.
    registers_before: Vec<usize>,
    /// For each step, the indices of the ranges that start there and of its spills and fills.
    starts: Vec<Vec<usize>>,
    transfers: Vec<Vec<usize>>,
}

/// For each of `count` steps, the indices at which it occurs in `steps`.
fn by_step(count: usize, steps: impl Iterator<Item = u32>) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); count];
    for (index, step) in steps.enumerate() {
        if let Some(group) = groups.get_mut(step as usize) {
            group.push(index);
        }
    }
    groups
}

/// Splits a lane's name into its register and its letter, such as `$0` and `x`.
pub fn register_and_lane(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

/// Each register's name, first lane and number of lanes.
fn registers(chart: &RegisterChart) -> impl Iterator<Item = (&str, usize, usize)> {
    let same = |a: &String, b: &String| register_and_lane(a).0 == register_and_lane(b).0;
    chart.lanes.chunk_by(same).scan(0, |next, lanes| {
        let first = std::mem::replace(next, *next + lanes.len());
        Some((register_and_lane(&lanes[0]).0, first, lanes.len()))
    })
}

impl RegisterRows {
    pub fn new(chart: RegisterChart) -> Self {
        let transfers = by_step(chart.steps.len(), chart.transfers.iter().map(|it| it.step));
        Self {
            label_width: longest(chart.steps.iter().map(String::as_str)) * SMALL_CHARACTER + 19.0,
            transfers_width: transfers.iter().map(Vec::len).max().unwrap_or(0) as f64
                * TRANSFER_WIDTH,
            peak: chart.pressure.iter().copied().max().unwrap_or(0),
            starts: by_step(chart.steps.len(), chart.ranges.iter().map(|range| range.first_step)),
            registers_before: (registers(&chart).enumerate())
                .flat_map(|(index, (_, _, lanes))| std::iter::repeat_n(index, lanes))
                .collect(),
            transfers,
            chart,
        }
    }

    fn lanes_left(&self) -> f64 {
        self.label_width + PRESSURE_WIDTH + self.transfers_width
    }

    /// The width of everything but the lanes themselves.
    fn fixed_width(&self) -> f64 {
        self.lanes_left()
            + self.registers_before.last().map_or(0, |last| last + 1) as f64 * REGISTER_GAP
    }

    fn lane_width(&self, room: f64) -> f64 {
        let share = (room - self.fixed_width()) / self.chart.lanes.len().max(1) as f64;
        // A register of one lane must still have room for its name.
        let is_scalar = self.chart.lanes.last().filter(|it| register_and_lane(it).1.is_empty());
        let name = is_scalar.map_or(0.0, |it| it.len() as f64 * SMALL_CHARACTER);
        share.floor().clamp(LANE_WIDTHS.0, LANE_WIDTHS.1).max(name)
    }

    fn across(&self, first_lane: usize, lanes: usize, frame: &Frame) -> String {
        let width = self.lane_width(frame.width);
        let gaps =
            self.registers_before.get(first_lane).copied().unwrap_or(0) as f64 * REGISTER_GAP;
        let left = self.lanes_left() + gaps + first_lane as f64 * width;
        format!("left:{left:.1}px;width:{}px", lanes as f64 * width)
    }

    fn template(&self) -> String {
        format!("grid-template-columns:{:.1}px {PRESSURE_WIDTH}px auto", self.label_width)
    }

    /// A range runs from the middle of the word that writes it to the middle of the last that reads it.
    fn range(&self, range: &LiveRange, frame: &Frame) -> Html {
        let top = (f64::from(range.first_step) + 0.5) * ROW_HEIGHT;
        let height = f64::from(range.last_step.saturating_sub(range.first_step)) * ROW_HEIGHT;
        let across = self.across(range.lane as usize, 1, frame);
        let name =
            |names: &[String], index: u32| names.get(index as usize).cloned().unwrap_or_default();
        let (first, last) =
            (name(&self.chart.steps, range.first_step), name(&self.chart.steps, range.last_step));
        html! {
            <span
                class={classes!("range", frame.marks.classes(range.origin))}
                ~style={format!("{across};top:{top}px;height:{}px", height.max(ROW_HEIGHT / 2.0))}
                data-origin={origin_attribute(range.origin)}
                data-title={format!("{} in {}", range.name, name(&self.chart.lanes, range.lane))}
                data-help={format!("Live from word {first} to word {last}.")}
            />
        }
    }
}

fn transfer(transfer: &Transfer, frame: &Frame) -> Html {
    let (sign, help) = match transfer.kind {
        TransferKind::Spill => ("S", "A spill: a value goes to memory for want of a register."),
        TransferKind::Fill => ("F", "A fill: a spilled value comes back from memory."),
    };
    html! {
        <span
            class={classes!("transfer", frame.marks.light(transfer.origin))}
            data-origin={origin_attribute(transfer.origin)}
            data-help={help}
        >{sign}</span>
    }
}

impl RowSource for RegisterRows {
    fn row_count(&self) -> usize {
        self.chart.steps.len()
    }

    fn row_height(&self) -> f64 {
        ROW_HEIGHT
    }

    fn width(&self, room: f64) -> f64 {
        (self.fixed_width() + self.chart.lanes.len() as f64 * LANE_WIDTHS.0).max(room)
    }

    fn origins(&self, row: usize) -> Vec<OriginId> {
        let transfers = self.transfers[row].iter().map(|&index| self.chart.transfers[index].origin);
        distinct(
            transfers.chain(self.starts[row].iter().map(|&index| self.chart.ranges[index].origin)),
        )
    }

    fn text(&self, row: usize) -> String {
        let lane = |range: &LiveRange| self.chart.lanes.get(range.lane as usize).cloned();
        let ranges = self.starts[row].iter().map(|&index| &self.chart.ranges[index]);
        let mut words: Vec<_> =
            ranges.flat_map(|it| [Some(it.name.clone()), lane(it)]).flatten().collect();
        words.extend(self.transfers[row].iter().map(|&at| match self.chart.transfers[at].kind {
            TransferKind::Spill => "spill".into(),
            TransferKind::Fill => "fill".into(),
        }));
        words.join(" ")
    }

    fn file(&self) -> (&'static str, String) {
        ("txt", self.chart.text())
    }

    fn header(&self, frame: &Frame) -> Html {
        html! {
            <div class="lanes" ~style={self.template()}>
                <span class="step" data-help="The number of the instruction, as in the schedule.">{"#"}</span>
                <span data-help="The scalars that are live after each word.">{"live"}</span>
                for (name, first, lanes) in registers(&self.chart) {
                    <span class="register" data-help="A register. Each bar below it is a value, from its write to its last read." ~style={self.across(first, lanes, frame)}>{name}</span>
                }
                for (index, name) in self.chart.lanes.iter().enumerate() {
                    <span class="lane" data-help="A lane of the register above. It holds one scalar." ~style={self.across(index, 1, frame)}>{register_and_lane(name).1}</span>
                }
            </div>
        }
    }

    fn row(&self, row: usize, frame: &Frame) -> Html {
        let live = self.chart.pressure.get(row).copied().unwrap_or(0);
        let share = f64::from(live) / f64::from(self.peak.max(1));
        let transfers =
            self.transfers[row].iter().map(|&at| transfer(&self.chart.transfers[at], frame));
        html! {
            <div class="moment" ~style={self.template()}>
                <span class="step">{&self.chart.steps[row]}</span>
                <span
                    class={classes!("pressure", (live == self.peak && live > 0).then_some("peak"))}
                    ~style={format!("--share:{share:.3}")}
                >{live}</span>
                <span>{for transfers}</span>
            </div>
        }
    }

    fn overlay(&self, frame: &Frame) -> Html {
        let on_screen = |range: &&LiveRange| {
            (range.first_step as usize) < frame.rows.end
                && range.last_step as usize >= frame.rows.start
        };
        html! {
            <>
                for (_, first, lanes) in registers(&self.chart) {
                    <span class="register-column" ~style={self.across(first, lanes, frame)} />
                }
                {for self.chart.ranges.iter().filter(on_screen).map(|range| self.range(range, frame))}
            </>
        }
    }

    fn caption(&self) -> Html {
        if self.chart.ranges.is_empty() {
            return html! { <span>{"no value needs one"}</span> };
        }
        html! { <span>{format!("peak {} of {}", self.peak, counted(self.chart.capacity, "scalar"))}</span> }
    }
}
