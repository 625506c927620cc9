//! The chart of live ranges, from reads and writes alone.

use base::trace::Origin;
use cranelift_entity::EntityRef;
use view::{LiveRange, RegisterChart, Transfer};

use super::{Flow, Place};

impl Flow {
    pub fn chart(&self) -> RegisterChart {
        let mut chart = RegisterChart { capacity: self.register_lanes, ..RegisterChart::default() };
        let lanes = || (0..self.register_lanes as usize).map(Place::new);
        // For each lane: its last writer, and the range that is still growing.
        let mut writers: Vec<Option<Origin>> = vec![None; lanes().len()];
        let mut open: Vec<Option<usize>> = vec![None; lanes().len()];
        let sets = self.live(&|_| true).into_iter().zip(self.written_before());
        for ((number, step), ([before, after], written)) in (0..).zip(&self.steps).zip(sets) {
            let range = |lane: Place, writer: Option<Origin>| LiveRange {
                lane: lane.as_u32(),
                first_step: number,
                last_step: number,
                name: (self.place_name)(lane),
                origin: writer.map(Origin::id),
            };
            for lane in lanes().filter(|&lane| before.contains(lane) && written.contains(lane)) {
                let index = *open[lane.index()].get_or_insert_with(|| {
                    chart.ranges.push(range(lane, writers[lane.index()]));
                    chart.ranges.len() - 1
                });
                chart.ranges[index].last_step = number;
            }
            for effect in &step.effects {
                let origin = Some(effect.origin);
                if let Some(lane) = effect.sink.place().filter(|it| it.index() < open.len()) {
                    (writers[lane.index()], open[lane.index()]) =
                        (origin, Some(chart.ranges.len()));
                    chart.ranges.push(range(lane, origin));
                }
                let transfer =
                    |kind| Transfer { step: number, kind, origin: origin.map(Origin::id) };
                chart.transfers.extend(effect.transfer.map(transfer));
            }
            lanes().filter(|&lane| !after.contains(lane)).for_each(|it| open[it.index()] = None);
            chart.steps.push(step.label.clone());
            chart.pressure.push(open.iter().flatten().count() as u32);
        }
        chart.transfers.dedup();
        self.name_lanes(&mut chart);
        chart
    }

    /// Keeps only the lanes that are used.
    fn name_lanes(&self, chart: &mut RegisterChart) {
        let mut used: Vec<u32> = chart.ranges.iter().map(|range| range.lane).collect();
        used.sort_unstable();
        used.dedup();
        for range in &mut chart.ranges {
            range.lane = used.partition_point(|&lane| lane < range.lane) as u32;
        }
        chart.lanes = used.into_iter().map(|it| (self.place_name)(Place::from_u32(it))).collect();
    }
}
