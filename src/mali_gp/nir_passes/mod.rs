//! The passes that prepare NIR for the GP.

mod sine;
mod viewport;

use base::trace::Step;
use nir::{Shader, passes};

/// What these leave to fold is folded in gpir, where each lane stands alone.
pub const STEPS: &[Step<Shader>] = &[
    Step::Once(passes::varyings::LOWER_NOPERSPECTIVE),
    Step::Once(passes::INT_TO_FLOAT),
    Step::Once(passes::BOOL_TO_FLOAT),
    Step::Once(sine::PASS),
    Step::Once(viewport::PASS),
    Step::Once(passes::FROM_SSA),
];
