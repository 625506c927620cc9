//! Builds the register chart from a back end's live ranges.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use base::trace::Origin;
use view::{LiveRange, RegisterChart, Transfer, TransferKind};

/// How the chart identifies a value.
#[derive(Clone, Default)]
pub struct ValueLabel {
    pub name: String,
    pub origin: Option<Origin>,
}

/// A chart under construction. A lane is any number that the back end gives to one scalar of
/// storage; the finished chart shows the lanes that are used, in the order of those numbers.
///
/// A back end that knows its live ranges adds all steps and then calls [`Self::add_range`]. One that
/// only knows reads and writes reports each step with [`Self::trace_step`].
pub struct ChartBuilder {
    chart: RegisterChart,
    shown_lanes: BTreeSet<u32>,
    /// The last value that a traced step wrote to each lane.
    last_written: BTreeMap<u32, ValueLabel>,
    /// For each lane that is live after the last traced step, the index of its range.
    open_ranges: BTreeMap<u32, usize>,
}

impl ChartBuilder {
    /// `capacity` is the number of scalars that the register file holds.
    pub fn new(capacity: u32) -> Self {
        Self {
            chart: RegisterChart { capacity, ..RegisterChart::default() },
            shown_lanes: BTreeSet::new(),
            last_written: BTreeMap::new(),
            open_ranges: BTreeMap::new(),
        }
    }

    /// Appends a step, and returns its number.
    pub fn add_step(&mut self, label: String) -> u32 {
        self.chart.steps.push(label);
        self.chart.pressure.push(0);
        self.chart.steps.len() as u32 - 1
    }

    pub fn add_transfer(&mut self, step: u32, kind: TransferKind, origin: Option<Origin>) {
        self.chart.transfers.push(Transfer { step, kind, origin: origin.map(Origin::id) });
    }

    /// Adds a value that occupies a register lane from the step that writes it to its last reader.
    pub fn add_range(&mut self, lane: u32, steps: RangeInclusive<u32>, value: ValueLabel) {
        let held = *steps.start()..*steps.end();
        held.clone().for_each(|step| self.chart.pressure[step as usize] += 1);
        self.push_range(lane, steps, held, value);
    }

    /// Adds a value that is forwarded outside the register file, and so adds no pressure.
    pub fn add_forwarded(&mut self, lane: u32, steps: RangeInclusive<u32>, value: ValueLabel) {
        self.push_range(lane, steps, 0..0, value);
    }

    /// Appends a step, and starts, extends and ends ranges as its liveness requires.
    ///
    /// `live_before` lists the lanes that are live on entry, each with the label to use if no earlier
    /// step has written it.
    pub fn trace_step(
        &mut self,
        label: String,
        live_before: impl Iterator<Item = (u32, ValueLabel)>,
        writes: impl Iterator<Item = (u32, ValueLabel)>,
        is_live_after: impl Fn(u32) -> bool,
    ) -> u32 {
        let step = self.add_step(label);
        for (lane, unwritten) in live_before {
            if let Some(&range) = self.open_ranges.get(&lane) {
                self.chart.ranges[range].last_step = step;
            } else {
                // The value arrives by a jump, over steps in which the lane was not live.
                let value = self.last_written.get(&lane).cloned().unwrap_or(unwritten);
                self.open_range(lane, step, value);
            }
        }
        for (lane, value) in writes {
            self.last_written.insert(lane, value.clone());
            self.open_range(lane, step, value);
        }
        self.open_ranges.retain(|&lane, _| is_live_after(lane));
        self.open_ranges.values().for_each(|&range| self.chart.ranges[range].held.end = step + 1);
        self.chart.pressure[step as usize] = self.open_ranges.len() as u32;
        step
    }

    /// Shows these lanes even if they hold no value.
    pub fn show_lanes(&mut self, lanes: impl Iterator<Item = u32>) {
        self.shown_lanes.extend(lanes);
    }

    pub fn finish(mut self, lane_name: impl Fn(u32) -> String) -> RegisterChart {
        let lanes = Vec::from_iter(self.shown_lanes);
        for range in &mut self.chart.ranges {
            range.lane = lanes.partition_point(|&lane| lane < range.lane) as u32;
        }
        RegisterChart { lanes: lanes.into_iter().map(lane_name).collect(), ..self.chart }
    }

    fn open_range(&mut self, lane: u32, step: u32, value: ValueLabel) {
        self.open_ranges.insert(lane, self.chart.ranges.len());
        self.push_range(lane, step..=step, step..step, value);
    }

    fn push_range(
        &mut self,
        lane: u32,
        steps: RangeInclusive<u32>,
        held: Range<u32>,
        value: ValueLabel,
    ) {
        let (first_step, last_step) = steps.into_inner();
        let (name, origin) = (value.name, value.origin.map(Origin::id));
        self.chart.ranges.push(LiveRange { lane, first_step, last_step, held, name, origin });
        self.shown_lanes.insert(lane);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(name: &str) -> ValueLabel {
        ValueLabel { name: name.into(), origin: None }
    }

    fn ranges(chart: &RegisterChart) -> Vec<String> {
        let text = |range: &LiveRange| {
            let lane = &chart.lanes[range.lane as usize];
            format!("{} in {lane} {}-{}", range.name, range.first_step, range.last_step)
        };
        chart.ranges.iter().map(text).collect()
    }

    #[test]
    fn only_used_lanes_are_shown_and_forwarding_adds_no_pressure() {
        let mut builder = ChartBuilder::new(8);
        for step in 0..4 {
            builder.add_step(step.to_string());
        }
        builder.add_range(7, 0..=2, label("a"));
        builder.add_range(2, 1..=3, label("b"));
        builder.add_forwarded(20, 0..=2, label("c"));
        let chart = builder.finish(|lane| format!("r{lane}"));
        assert_eq!(chart.lanes, ["r2", "r7", "r20"]);
        assert_eq!(ranges(&chart), ["a in r7 0-2", "b in r2 1-3", "c in r20 0-2"]);
        assert_eq!(chart.pressure, [1, 2, 1, 0]);
    }

    #[test]
    fn a_traced_value_that_is_jumped_to_resumes_under_its_name() {
        let mut builder = ChartBuilder::new(4);
        // Step 1 jumps over step 2, to the value's reader.
        let steps = [(false, true), (true, true), (false, false), (true, false)];
        for (step, (before, after)) in steps.into_iter().enumerate() {
            let live = before.then(|| (0, label("unwritten")));
            let written = (step == 0).then(|| (0, label("a")));
            builder.trace_step(step.to_string(), live.into_iter(), written.into_iter(), |_| after);
        }
        let chart = builder.finish(|lane| format!("r{lane}"));
        assert_eq!(ranges(&chart), ["a in r0 0-1", "a in r0 3-3"]);
        assert_eq!(chart.pressure, [1, 1, 0, 0]);
    }
}
