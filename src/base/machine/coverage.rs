//! Which ways a comparison, a clamp or an index has gone, and which it has yet to go.

/// The elements of an array that are told apart. Higher indices wrap around.
const ELEMENTS: u32 = 256;

/// A place at which the operands decide what a program does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// A branch, a discard or a select. Its operands say nothing.
    Branch,
    Comparison {
        is_integer: bool,
    },
    /// A minimum or a maximum, where only the side matters.
    Clamp,
    /// The first operand is the index.
    Index {
        length: u32,
    },
}

/// The outcomes that a [`Choice`] has had.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConditionCoverage {
    pub choice: Choice,
    /// Whether the condition was ever false, and whether it was ever true.
    pub truths: [bool; 2],
    /// A bit for each element that was indexed, or for each [`Region`] that the operands were in.
    regions: [u64; 4],
    /// The pair of operands that came closest to each other in one thread: the one that the trace
    /// records, or else the lowest-numbered that ran it.
    pub nearest: [f64; 2],
    /// Where that thread comes in this order of preference.
    rank: usize,
}

/// Where the first operand lies, as seen from the second.
#[derive(Clone, Copy)]
enum Region {
    FarBelow,
    JustBelow,
    Equal,
    JustAbove,
    FarAbove,
}

/// An outcome that has not occurred, and a difference between the operands that would give it.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    region: u32,
    pub gap: f64,
}

impl ConditionCoverage {
    pub fn new(choice: Choice, rank: usize, holds: bool, operands: [f64; 2]) -> Self {
        let truths = [!holds, holds];
        let mut coverage = Self { choice, truths, regions: [0; 4], nearest: operands, rank };
        let (gap, near) = (coverage.gap(), 1.5 * coverage.step());
        let region = match choice {
            Choice::Index { .. } => (operands[0] as i64).rem_euclid(ELEMENTS.into()) as usize,
            _ if gap < -near => Region::FarBelow as usize,
            _ if gap < 0.0 => Region::JustBelow as usize,
            _ if gap > near => Region::FarAbove as usize,
            _ if gap > 0.0 => Region::JustAbove as usize,
            _ if gap == 0.0 => Region::Equal as usize,
            _ => return coverage,
        };
        coverage.regions[region / 64] = 1 << (region % 64);
        coverage
    }

    /// The difference between the operands, where they came closest.
    pub fn gap(&self) -> f64 {
        self.nearest[0] - self.nearest[1]
    }

    /// The smallest distance from equality that is worth trying. Rounding in fp16 cannot cross it.
    fn step(&self) -> f64 {
        match self.choice {
            Choice::Comparison { is_integer: true } => 1.0,
            _ => self.nearest[0].abs().min(self.nearest[1].abs()).max(0.25) / 128.0,
        }
    }

    /// Adds the outcomes of `other`, and returns whether any of them was new and wanted.
    pub fn add_outcomes(&mut self, other: &Self) -> bool {
        let is_new = self.goals().any(|goal| other.has_reached(goal));
        let before = self.truths;
        self.include(other);
        self.truths != before || is_new
    }

    fn include(&mut self, other: &Self) {
        self.regions.iter_mut().zip(other.regions).for_each(|(own, other)| *own |= other);
        self.truths = [0, 1].map(|side| self.truths[side] | other.truths[side]);
    }

    /// Adds a later execution in the same run.
    pub(super) fn add_execution(&mut self, other: &Self) {
        self.include(other);
        if (other.rank, other.gap().abs()) < (self.rank, self.gap().abs()) {
            (self.rank, self.nearest) = (other.rank, other.nearest);
        }
    }

    pub fn has_reached(&self, Goal { region, .. }: Goal) -> bool {
        self.regions[region as usize / 64] >> (region % 64) & 1 != 0
    }

    pub fn goals(&self) -> impl Iterator<Item = Goal> + '_ {
        use Region::*;
        let (regions, elements): (&[Region], u32) = match self.choice {
            Choice::Branch => (&[], 0),
            Choice::Comparison { .. } => (&[Equal, FarBelow, FarAbove, JustBelow, JustAbove], 0),
            Choice::Clamp => (&[FarBelow, FarAbove], 0),
            Choice::Index { length } => (&[], length.min(ELEMENTS)),
        };
        let around = regions.iter().map(|&region| {
            let step = self.step();
            let far = (self.gap().abs() / 4.0).max(if step == 1.0 { 3.0 } else { 16.0 * step });
            Goal { region: region as u32, gap: [-far, -step, 0.0, step, far][region as usize] }
        });
        let last_first = (0..elements).rev().map(|region| Goal { region, gap: region.into() });
        around.chain(last_first).filter(|&goal| !self.has_reached(goal))
    }
}
