//! The passes over gpir, up to scheduling.

mod addresses;
mod dead_code;
mod factor;
mod hoist_outputs;
mod legalize;
mod localize;
mod simplify;
mod thread_jumps;
mod variables;

use base::trace::Step;

use crate::ir::Program;

pub const STEPS: &[Step<Program>] = &[
    Step::Once(thread_jumps::PASS),
    Step::Once(simplify::PASS),
    Step::Once(dead_code::PASS),
    Step::Once(factor::PASS),
    Step::Once(hoist_outputs::PASS),
    Step::Once(localize::PASS),
    Step::Once(variables::PASS),
    Step::Once(legalize::PASS),
    Step::Once(addresses::PASS),
];
