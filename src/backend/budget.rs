//! The resources that a stage's code uses, and the paths that control can take through it.

use smallvec::SmallVec;
use view::Gauge;

#[derive(Default)]
pub struct Budget {
    /// The resources besides words and registers.
    pub resources: Vec<Gauge>,
    pub control_flow: Vec<ControlNode>,
    /// The number of lookups in textures and buffers.
    pub fetches: u32,
    /// The number of lookups whose coordinate is rounded because it passes through a register.
    pub rounded_fetches: u32,
    /// Whether the processor computes in fp16.
    pub is_half: bool,
    /// The size of the register file that the wavefronts of one SIMD share, if the chip hides
    /// latency by switching wavefronts.
    pub shared_registers: Option<u32>,
}

/// A node of the control-flow graph: one word, or a clause of words.
pub struct ControlNode {
    pub words: u32,
    /// The indices of its successors. The list is empty if the program ends here.
    pub next: SmallVec<[usize; 2]>,
}

pub fn gauge(label: &'static str, used: u32, limit: u32, help: &'static str) -> Gauge {
    Gauge { label: label.into(), used, limit: Some(limit), help: help.into() }
}

impl Budget {
    /// The number of words on the shortest and on the longest path. Each loop counts once.
    pub fn paths(&self) -> [u32; 2] {
        // A backward jump counts as a jump to the loop's exit, which follows the last jump to that
        // header.
        let mut loop_ends = vec![0; self.control_flow.len()];
        for (at, node) in self.control_flow.iter().enumerate() {
            node.next.iter().filter(|&&next| next <= at).for_each(|&next| loop_ends[next] = at + 1);
        }
        let mut rest = vec![[0; 2]; self.control_flow.len()];
        for (at, node) in self.control_flow.iter().enumerate().rev() {
            let forward =
                node.next.iter().map(|&next| if next <= at { loop_ends[next] } else { next });
            // Running off the end, like having no successor, ends the program.
            let ways = forward.map(|next| rest.get(next).copied().unwrap_or([0, 0]));
            let extremes = ways.reduce(|a: [u32; 2], b| [a[0].min(b[0]), a[1].max(b[1])]);
            rest[at] = extremes.unwrap_or_default().map(|words| words + node.words);
        }
        rest.first().copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(control_flow: &[(u32, &[usize])]) -> [u32; 2] {
        let control_flow = control_flow
            .iter()
            .map(|&(words, next)| ControlNode { words, next: next.into() })
            .collect();
        Budget { control_flow, ..Budget::default() }.paths()
    }

    #[test]
    fn a_path_takes_one_arm_and_goes_round_a_loop_once() {
        assert_eq!(paths(&[(1, &[1, 2]), (10, &[3]), (5, &[3]), (1, &[])]), [7, 12]);
        // A loop that may break at its top, and continue from its middle.
        assert_eq!(paths(&[(1, &[1, 4]), (2, &[2, 3]), (40, &[0]), (8, &[0]), (1, &[])]), [2, 44]);
    }
}
