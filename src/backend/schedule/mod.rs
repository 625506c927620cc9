//! What the schedulers share, and the questions that a scheduled block can be asked.
//!
//! Every scheduler builds a [`DependenceGraph`], takes its heights from [`Timing`] and compares its
//! results with [`lower_bound`]. How it fills words is its own business. For a small block that misses
//! the bound, it may ask the exact search to [`shorten`] its schedule.
//!
//! When a compilation is observed, the schedule pass also leaves a [`BlockScheduler`] for each
//! block. For that a back end gives a [`Problem`], which holds only what every schedule must
//! respect, and a [`Placer`], which lays out a given schedule under the scheduler's real placement
//! rules. Bounds and proofs rest on the problem alone. A schedule is legal only if the placer
//! accepts it too.

mod block;
mod bounds;
mod check;
mod graph;
pub mod modulo;
mod plan;
mod problem;
mod recorder;
mod search;
mod shorten;
#[cfg(test)]
mod tests;
mod timing;
mod windows;

pub use block::{BlockScheduler, RecordedBlock};
pub use bounds::{Demand, Resource, lower_bound};
pub use check::{Accepted, DEPENDENCE};
pub use graph::{DependenceGraph, Edge, OpId, OpMap};
pub use modulo::LoopScheduler;
pub use plan::{Assignment, Placed, Placer, Plan, Rejection};
pub use problem::{Operation, Port, Problem, UnitClass};
pub use recorder::{Recorder, Rescheduled};
pub use search::{MAX_SEARCHED, SearchResult};
pub use shorten::{SEARCHED_PRIORITY, report_searched, shorten};
pub use timing::{Occupancy, Timing};
use view::Rule;

pub const ONE_PER_WORD: &Rule =
    &Rule::new("one-per-word", "The baseline schedule gives each operation a word of its own.");
