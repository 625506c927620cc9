//! What a stage's code uses of its chip, and the ways that control can take through it.

use smallvec::SmallVec;
use view::Gauge;

#[derive(Default)]
pub struct Budget {
    /// The resources besides words and registers.
    pub resources: Vec<Gauge>,
    pub steps: Vec<Step>,
    /// Lookups in textures and buffers.
    pub fetches: u32,
    /// Those whose coordinate passes through a register, and so has the registers' precision.
    pub rounded_fetches: u32,
    /// It computes in fp16.
    pub is_half: bool,
    /// The registers that the wavefronts of one SIMD share, on a chip that hides latency so.
    pub shared_registers: Option<u32>,
}

/// A word, or a clause of them.
pub struct Step {
    pub words: u32,
    /// Nothing if the program ends here.
    pub next: SmallVec<[usize; 2]>,
}

pub fn gauge(label: &'static str, used: u32, limit: u32, help: &'static str) -> Gauge {
    Gauge { label: label.into(), used, limit: Some(limit), help: help.into() }
}

impl Budget {
    /// The words on the shortest and the longest path, going round no loop twice.
    pub fn paths(&self) -> [u32; 2] {
        // A jump back stands for a jump past the last of those that go to the same place.
        let mut loop_ends = vec![0; self.steps.len()];
        for (at, step) in self.steps.iter().enumerate() {
            step.next.iter().filter(|&&next| next <= at).for_each(|&next| loop_ends[next] = at + 1);
        }
        let mut rest = vec![[0; 2]; self.steps.len()];
        for (at, step) in self.steps.iter().enumerate().rev() {
            let forward =
                step.next.iter().map(|&next| if next <= at { loop_ends[next] } else { next });
            let ways = forward.map(|next| rest.get(next).copied().unwrap_or_default());
            let extremes = ways.reduce(|a: [u32; 2], b| [a[0].min(b[0]), a[1].max(b[1])]);
            rest[at] = extremes.unwrap_or_default().map(|words| words + step.words);
        }
        rest.first().copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(steps: &[(u32, &[usize])]) -> [u32; 2] {
        let steps = steps.iter().map(|&(words, next)| Step { words, next: next.into() }).collect();
        Budget { steps, ..Budget::default() }.paths()
    }

    #[test]
    fn a_path_takes_one_arm_and_goes_round_a_loop_once() {
        assert_eq!(paths(&[(1, &[1, 2]), (10, &[3]), (5, &[3]), (1, &[])]), [7, 12]);
        // A loop that may break at its top, and continue from its middle.
        assert_eq!(paths(&[(1, &[1, 4]), (2, &[2, 3]), (40, &[0]), (8, &[0]), (1, &[])]), [2, 44]);
    }
}
