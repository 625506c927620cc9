//! The passes that prepare NIR for the GP.

mod sine;
mod viewport;

use base::trace::Step;
use nir::{Shader, passes};

/// No NIR clean-up follows these passes. Constants are folded in gpir, where every lane is a
/// separate node.
pub const STEPS: &[Step<Shader>] = &[
    Step::Once(passes::varyings::LOWER_NOPERSPECTIVE),
    Step::Once(passes::INT_TO_FLOAT),
    Step::Once(passes::BOOL_TO_FLOAT),
    Step::Once(passes::KEEP_ZERO_SIGNS),
    Step::Once(sine::PASS),
    Step::Once(viewport::PASS),
    Step::Once(passes::FROM_SSA),
];
