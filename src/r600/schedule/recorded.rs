//! What is kept of a scheduled block, so that other schedules can be tried for it afterwards.

use std::ops::Range;
use std::sync::Arc;

use backend::schedule::{
    OpMap, Placed, Placer, Plan, Problem, RecordedBlock, Rejection, SEARCHED_PRIORITY,
};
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
    /// Whether the exact search shortened the strategy's schedule.
    pub is_searched: bool,
}

impl Recorded {
    fn graph(&self) -> Graph<'_> {
        let PassInput { program, insts, facts, settings } = &*self.input;
        Graph::new(program, facts, &insts[self.body.clone()], self.body.start as u32, settings)
    }

    fn ranking(&self, graph: &Graph) -> Ranking {
        Ranking::new(&Analysis::new(&self.input.program, graph), self.strategy, &self.earlier)
    }

    pub fn rebuild(&self) -> Rebuilt<'_> {
        let PassInput { program, insts, facts, .. } = &*self.input;
        let graph = self.graph();
        let ranking = self.ranking(&graph).without_holding();
        Rebuilt { recorded: self, graph, ranking, tracker: Tracker::new(program, insts, facts) }
    }
}

/// What a placer for a recorded block works on.
pub struct Rebuilt<'a> {
    recorded: &'a Recorded,
    graph: Graph<'a>,
    ranking: Ranking,
    tracker: Tracker<'a>,
}

impl<'p> Rebuilt<'p> {
    pub fn placer(&mut self) -> GroupPlacer<'_, 'p> {
        let Self { recorded, graph, ranking, tracker } = self;
        let Recorded { input, strategy, start, non_alu, .. } = *recorded;
        GroupPlacer {
            program: &input.program,
            graph,
            strategy: *strategy,
            ranking,
            tracker,
            start,
            non_alu,
        }
    }
}

impl Placer for Rebuilt<'_> {
    fn place(&mut self, plan: Plan) -> Result<Placed, Rejection> {
        self.placer().place(plan)
    }
}

impl RecordedBlock for Recorded {
    fn problem(&self) -> Problem {
        let graph = self.graph();
        let problem = problem(&self.input.program, &graph, self.strategy, &self.ranking(&graph));
        if self.is_searched {
            Problem { priority_help: SEARCHED_PRIORITY, ..problem }
        } else {
            problem
        }
    }

    fn placer(&self) -> Box<dyn Placer + '_> {
        Box::new(self.rebuild())
    }
}
