//! The register chart of imported code, from its reads and writes alone.

use view::RegisterChart;

use super::{Flow, Place};
use crate::chart::{ChartBuilder, ValueLabel};

impl Flow {
    pub fn chart(&self) -> RegisterChart {
        let mut builder = ChartBuilder::new(self.register_lanes);
        let labelled = |place: Place, origin| {
            (place.as_u32(), ValueLabel { name: (self.place_name)(place), origin })
        };
        let sets = self.liveness(&|_| true).into_iter().zip(self.written_before());
        for (instruction, (live, written)) in self.instructions.iter().zip(sets) {
            let holding = (0..self.register_lanes)
                .map(Place::from_u32)
                .filter(|&lane| live.before.contains(lane) && written.contains(lane));
            let writes = instruction.effects.iter().filter_map(|effect| {
                let lane = effect.sink.place().filter(|it| it.as_u32() < self.register_lanes)?;
                Some(labelled(lane, Some(effect.origin)))
            });
            let step = builder.trace_step(
                instruction.label.clone(),
                holding.map(|lane| labelled(lane, None)),
                writes,
                |lane| live.after.contains(Place::from_u32(lane)),
            );
            for effect in &instruction.effects {
                if let Some(kind) = effect.transfer {
                    builder.add_transfer(step, kind, Some(effect.origin));
                }
            }
        }
        let mut chart = builder.finish(|lane| (self.place_name)(Place::from_u32(lane)));
        // An operation has an effect for each lane, but is one spill or fill.
        chart.transfers.dedup();
        chart
    }
}
