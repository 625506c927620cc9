//! Orders in which to offer a block's tasks to the list scheduler, and a bound on what any can reach.

use super::graph::{Kind, Task};
use crate::isa::Destination;

/// The tasks by rising key, except that none comes before a predecessor. A store follows its
/// last predecessor at once, whatever its key.
fn by_key(tasks: &[Task], mut keys: Vec<i32>) -> Vec<u32> {
    for (key, task) in keys.iter_mut().zip(tasks) {
        if task.kind.is_store() && task.predecessors > 0 {
            *key = i32::MIN;
        }
    }
    for (number, task) in tasks.iter().enumerate() {
        for edge in &task.successors {
            keys[edge.to as usize] = keys[edge.to as usize].max(keys[number]);
        }
    }
    let mut order: Vec<u32> = (0..tasks.len() as u32).collect();
    order.sort_by_key(|&task| (keys[task as usize], task));
    order
}

pub fn source(tasks: &[Task]) -> Vec<u32> {
    by_key(tasks, (0..tasks.len() as i32).collect())
}

pub fn critical_path(tasks: &[Task], heights: &[i32]) -> Vec<u32> {
    by_key(tasks, heights.iter().map(|height| -height).collect())
}

/// By critical path, as if each output were due at a random one of `words` words. That finishes some
/// outputs before others start, so that their last steps do not all compete for the last words.
pub fn staggered(tasks: &[Task], words: usize, noise: &mut Noise) -> Vec<u32> {
    let mut deadlines = vec![0; tasks.len()];
    for (number, task) in tasks.iter().enumerate().rev() {
        let before =
            task.successors.iter().map(|it| deadlines[it.to as usize] - i32::from(it.distance));
        deadlines[number] = before.min().unwrap_or_else(|| noise.below(words));
    }
    by_key(tasks, deadlines)
}

/// A linear congruential generator with a fixed seed, so the code is the same on every run.
#[derive(Default)]
pub struct Noise(u32);

impl Noise {
    fn below(&mut self, limit: usize) -> i32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((self.0 >> 16) as usize % limit) as i32
    }
}

/// For each task, the words from its start to the end of the block, if units were unlimited.
pub fn heights(tasks: &[Task]) -> Vec<i32> {
    let mut heights = vec![1; tasks.len()];
    for (number, task) in tasks.iter().enumerate().rev() {
        for edge in &task.successors {
            heights[number] =
                heights[number].max(heights[edge.to as usize] + i32::from(edge.distance));
        }
    }
    heights
}

/// For each task, the first word in which it could start, if units were unlimited.
fn depths(tasks: &[Task]) -> Vec<i32> {
    let mut depths = vec![0; tasks.len()];
    for (number, task) in tasks.iter().enumerate() {
        for edge in &task.successors {
            let successor = edge.to as usize;
            depths[successor] = depths[successor].max(depths[number] + i32::from(edge.distance));
        }
    }
    depths
}

/// Finishes one result before starting the next, and the deeper input of each task first, which
/// keeps few values live.
pub fn depth_first(tasks: &[Task], heights: &[i32]) -> Vec<u32> {
    let depths = depths(tasks);
    let mut roots: Vec<usize> = (0..tasks.len()).filter(|&task| tasks[task].uses == 0).collect();
    roots.sort_by_key(|&task| (heights[task], std::cmp::Reverse(task)));
    let mut stack: Vec<(usize, bool)> = roots.into_iter().map(|task| (task, false)).collect();
    let (mut keys, mut count) = (vec![-1; tasks.len()], 0);
    while let Some((task, are_inputs_done)) = stack.pop() {
        if are_inputs_done {
            (keys[task], count) = (count, count + 1);
        } else if keys[task] < 0 {
            stack.push((task, true));
            let first_input = stack.len();
            stack.extend(tasks[task].values_read().map(|input| (input, false)));
            stack[first_input..].sort_by_key(|&(input, _)| depths[input]);
        }
    }
    by_key(tasks, keys)
}

/// No schedule has fewer words. The slots that cannot start before some word, or must end some
/// words before the last, need half as many words between.
pub fn lower_bound(tasks: &[Task], heights: &[i32]) -> usize {
    let depths = depths(tasks);
    let critical_path = heights.iter().copied().max().unwrap_or(0) as usize;
    // By unit (multipliers, adders), then by the words that must come before or after.
    let mut before = vec![[0; 2]; critical_path + 3];
    let mut after = before.clone();
    for (number, task) in tasks.iter().enumerate() {
        let mut count = |unit: usize, step: usize, slots: u8| {
            before[depths[number] as usize + step][unit] += usize::from(slots);
            after[(heights[number] as usize).saturating_sub(step + 1)][unit] += usize::from(slots);
        };
        task.kind.multiplier_slots().iter().enumerate().for_each(|(step, &it)| count(0, step, it));
        count(1, 0, task.kind.adder_opcode().is_some().into());
    }
    let mut bound = critical_path.max(store_bound(tasks));
    for (margins, unit) in [(&before, 0), (&before, 1), (&after, 0), (&after, 1)] {
        let mut slots = 0;
        for (margin, counts) in margins.iter().enumerate().rev() {
            slots += counts[unit];
            if slots > 0 {
                bound = bound.max(margin + slots.div_ceil(2));
            }
        }
    }
    bound
}

/// Each store writes one register or varying in a word.
fn store_bound(tasks: &[Task]) -> usize {
    let mut places = [0u32; 2];
    for task in tasks {
        if let Kind::Store { destination, lane } = task.kind {
            places[usize::from(lane / 2)] |= match destination {
                Destination::Register(number) => 1 << number,
                Destination::Varying(number) => 1 << (16 + number),
                Destination::Temporary => 0,
            };
        }
    }
    places[0].count_ones().max(places[1].count_ones()) as usize
}
