//! The questions that a scheduled block can be asked after its compilation is over.

use std::sync::{Arc, OnceLock};

use view::OriginId;
use view::schedule::{Bound, Place};

use super::check::Checker;
use super::recorder::{Replacement, Restart};
use super::windows::combined_bound;
use super::{Accepted, OpId, Placer, Problem, Rejection, Rescheduled, SearchResult, search};

/// What a back end keeps of a block that it has scheduled. It owns all that it needs.
pub trait RecordedBlock: Send + Sync {
    fn problem(&self) -> Problem;
    /// A placer that starts from the state in which the scheduler met the block.
    fn placer(&self) -> Box<dyn Placer + '_>;

    /// Whether the block is known to be the whole body of a loop.
    fn repeats(&self) -> bool {
        false
    }
}

/// The scheduler of one block, as the schedule pass left it.
///
/// A schedule is given as one optional place for each operation, in the order of their ids.
#[derive(Clone)]
pub struct BlockScheduler {
    pub(super) number: u32,
    pub(super) words: u32,
    /// The operations in the order in which the scheduler took them.
    pub(super) chosen: Vec<OriginId>,
    pub(super) block: Arc<dyn RecordedBlock>,
    pub(super) restart: Arc<Restart>,
    /// Most blocks are never asked about, so this is built on demand.
    pub(super) description: OnceLock<Description>,
}

#[derive(Clone)]
pub(super) struct Description {
    problem: Problem,
    /// The operations that have slots, in the scheduler's order. Each is after its predecessors.
    order: Vec<OpId>,
    bounds: OnceLock<Vec<Bound>>,
}

impl BlockScheduler {
    /// The block's number, as in [`view::Decision::Block`].
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The length of the compiler's own schedule.
    pub fn words(&self) -> u32 {
        self.words
    }

    pub fn repeats(&self) -> bool {
        self.block.repeats()
    }

    pub fn problem(&self) -> &Problem {
        &self.description().problem
    }

    /// The problem's [bounds](Problem::bounds), and after them the combined bound if it is higher.
    pub fn bounds(&self) -> &[Bound] {
        let Description { problem, bounds, .. } = self.description();
        bounds.get_or_init(|| {
            let timing = problem.timing();
            let mut bounds = problem.bounds(&timing);
            bounds.extend(combined_bound(problem, &timing, bounds[0].words));
            bounds
        })
    }

    /// No schedule of the block has fewer words.
    pub fn lower_bound(&self) -> u32 {
        self.bounds().iter().fold(0, |highest, bound| highest.max(bound.words))
    }

    /// Tells whether a schedule is legal as far as it goes, and if not, the first rule that it
    /// breaks.
    pub fn check(&self, places: &[Option<Place>]) -> Result<Accepted, Rejection> {
        self.checker().check(places)
    }

    /// The nearby places that one operation could take while the others stay where they are.
    pub fn legal_places(&self, places: &[Option<Place>], op: OpId) -> Vec<Place> {
        self.checker().legal_places(places, op)
    }

    /// Looks for a shorter schedule than the compiler's, in at most so many steps.
    pub fn search(&self, steps: u32) -> SearchResult {
        let Checker { problem, order, mut placer } = self.checker();
        search::search(problem, order, &mut *placer, (self.lower_bound(), self.words), steps)
    }

    /// Runs the stage's last passes again, from scheduling on, with this schedule for the block. A
    /// schedule that leaves operations out is completed first, if that is easy.
    pub fn compile_with(&self, places: &[Option<Place>]) -> Rescheduled {
        let (block, digest) = (self.number, self.problem().digest());
        self.restart.run(Replacement::Block { block, digest, places: places.to_vec() })
    }

    pub(super) fn checker(&self) -> Checker<'_> {
        let Description { problem, order, .. } = self.description();
        Checker { problem, order, placer: self.block.placer() }
    }

    fn description(&self) -> &Description {
        self.description.get_or_init(|| {
            let problem = self.block.problem();
            let by_origin = problem.by_origin();
            let chosen = self.chosen.iter().filter_map(|origin| by_origin.get(origin).copied());
            let mut order: Vec<_> =
                chosen.filter(|&op| problem.operations[op].has_slot()).collect();
            // An operation of several parts is reported once for each.
            order.dedup();
            Description { problem, order, bounds: OnceLock::new() }
        })
    }
}
