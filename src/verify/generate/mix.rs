//! Chooses how large a program is, and which kinds of statement it has.
//!
//! A program with every feature seldom repeats any of them, and takes long to reduce. So programs
//! may also be small and leave features out, as in the swarm testing of Groce and others.

use crate::random::Random;

#[derive(Clone, Copy)]
pub(super) enum Statement {
    Declaration,
    Aggregate,
    Branch,
    Loop,
    Call,
    Jump,
    Switch,
}

#[derive(Clone, Copy)]
pub(super) struct Mix {
    pub is_small: bool,
    /// How deeply expressions nest.
    pub depth: u32,
    /// Whether most variables and indices are integers.
    pub prefers_integers: bool,
    /// A bit for each [`Statement`].
    statements: u32,
}

impl Mix {
    pub const EVERYTHING: Self =
        Self { is_small: false, depth: 3, prefers_integers: false, statements: u32::MAX };

    pub fn small(random: &mut Random) -> Self {
        Self {
            is_small: true,
            depth: random.below(3),
            prefers_integers: random.below(2) == 0,
            statements: random.below(u32::MAX),
        }
    }

    pub fn has(self, statement: Statement) -> bool {
        self.statements >> statement as u32 & 1 != 0
    }
}
