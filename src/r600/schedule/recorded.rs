//! What is kept of a scheduled block, so that other schedules can be tried for it afterwards.

use std::ops::Range;
use std::sync::Arc;

use backend::schedule::{OpMap, Placer, Problem, RecordedBlock};
use base::trace::Settings;

use super::graph::{Graph, ValueFacts};
use super::placer::{GroupPlacer, NonAlu};
use super::priority::{Analysis, Ranking, Strategy};
use super::problem::problem;
use super::tracker::{Checkpoint, Tracker};
use crate::ir::{Inst, Program};

/// The input of one run of the schedule pass, which all its blocks share.
pub struct PassInput {
    /// Its instructions have been moved to `insts`.
    pub program: Program,
    pub insts: Vec<Inst>,
    pub facts: ValueFacts,
    pub settings: Settings,
}

pub struct Recorded {
    pub input: Arc<PassInput>,
    /// The block's instructions among those of the input.
    pub body: Range<usize>,
    pub strategy: Strategy,
    /// The schedule that the strategy refined, as the group of each node.
    pub earlier: OpMap<u32>,
    pub start: Checkpoint,
    pub non_alu: Vec<NonAlu>,
}

impl Recorded {
    fn graph(&self) -> Graph<'_> {
        let PassInput { program, insts, facts, settings } = &*self.input;
        Graph::new(program, facts, &insts[self.body.clone()], self.body.start as u32, settings)
    }

    fn ranking(&self, graph: &Graph) -> Ranking {
        Ranking::new(&Analysis::new(&self.input.program, graph), self.strategy, &self.earlier)
    }

    pub fn group_placer(&self) -> GroupPlacer<'_> {
        let PassInput { program, insts, facts, .. } = &*self.input;
        let graph = self.graph();
        let mut ranking = self.ranking(&graph);
        ranking.is_held.values_mut().for_each(|is_held| *is_held = false);
        GroupPlacer {
            program,
            graph,
            strategy: self.strategy,
            ranking,
            tracker: Tracker::new(program, insts, facts),
            start: &self.start,
            non_alu: &self.non_alu,
        }
    }
}

impl RecordedBlock for Recorded {
    fn problem(&self) -> Problem {
        let graph = self.graph();
        problem(&self.input.program, &graph, self.strategy, &self.ranking(&graph))
    }

    fn placer(&self) -> Box<dyn Placer + '_> {
        Box::new(self.group_placer())
    }
}
