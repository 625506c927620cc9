//! What is kept of a scheduled block, so that other schedules can be tried for it afterwards.

use std::sync::Arc;

use backend::schedule::{Placer, Problem, RecordedBlock};

use super::graph::Graph;
use super::list::Schedule;
use super::placer::WordPlacer;
use super::pressure::Remaining;
use super::problem::problem;
use super::search::Trial;

pub struct Recorded {
    pub graph: Arc<Graph>,
    /// The trial that scheduled the block, and its result.
    pub trial: Trial,
    pub compilers: Schedule,
}

impl Recorded {
    pub fn word_placer(&self) -> WordPlacer<'_> {
        WordPlacer {
            graph: &self.graph,
            remaining: Remaining::new(&self.graph),
            // A given schedule may share words even where the compiler's baseline did not.
            strategy: self.trial.strategy(false),
            compilers: &self.compilers,
        }
    }
}

impl RecordedBlock for Recorded {
    fn problem(&self) -> Problem {
        problem(&self.graph, self.trial.priority)
    }

    fn placer(&self) -> Box<dyn Placer + '_> {
        Box::new(self.word_placer())
    }
}
