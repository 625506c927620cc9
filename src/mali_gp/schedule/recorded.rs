//! What is kept of a scheduled block, so that other schedules can be tried for it afterwards.

use backend::schedule::{OpId, Placer, Problem, RecordedBlock};

use super::graph::Graph;
use super::memory::FixedScalars;
use super::placer::WordPlacer;
use super::problem::problem;
use super::table::{Limits, ReservationTable};

pub struct Recorded {
    pub graph: Graph,
    /// The order in which the compiler offered the operations to the list scheduler.
    pub order: Vec<OpId>,
    pub limits: Limits,
    pub fixed_scalars: Option<FixedScalars>,
}

impl Recorded {
    pub fn word_placer(&self) -> WordPlacer<'_> {
        let table = ReservationTable::new(self.limits, self.fixed_scalars.clone());
        WordPlacer::new(&self.graph, &self.order, table)
    }
}

impl RecordedBlock for Recorded {
    fn problem(&self) -> Problem {
        problem(&self.graph)
    }

    fn placer(&self) -> Box<dyn Placer + '_> {
        Box::new(self.word_placer())
    }
}
