//! The passes between selection and scheduling, one in each file.

mod branches;
mod coalesce;
mod hoist;
mod if_convert;
mod invert_loops;
mod remove_dead;
mod sink_stores;

use base::trace::Step;
pub use if_convert::IF_CONVERT;

use crate::ir::Program;

/// Loops are inverted after hoisting, which leaves less of their test to copy.
pub const OPTIMIZE: &[Step<Program>] = &[
    Step::Once(branches::SIMPLIFY_BRANCHES),
    Step::Once(remove_dead::REMOVE_DEAD),
    Step::Once(coalesce::COALESCE),
    Step::Once(branches::SIMPLIFY_BRANCHES),
    Step::Once(IF_CONVERT),
    Step::Once(hoist::HOIST_INVARIANTS),
    Step::Once(invert_loops::INVERT_LOOPS),
    Step::Once(sink_stores::SINK_STORES),
];
