//! Orders in which to offer a block's tasks to the list scheduler, and a bound on what any can reach.

use super::graph::Task;
use crate::backend::mali_gp::isa::Opcode;

/// The tasks by rising key, except that none comes before a predecessor. A store follows its
/// last predecessor at once, whatever its key.
pub fn by_key(tasks: &[Task], mut keys: Vec<i32>) -> Vec<u32> {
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
    order.sort_unstable_by_key(|&task| (keys[task as usize], task));
    order
}

pub fn source_keys(tasks: &[Task]) -> Vec<i32> {
    (0..tasks.len() as i32).collect()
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
pub fn depth_first_keys(tasks: &[Task], heights: &[i32]) -> Vec<i32> {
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
    keys
}

/// What the arithmetic of one word has taken, in a schedule that ignores ports and distances' maxima.
#[derive(Clone, Copy, Default)]
struct Load {
    multipliers: u8,
    adders: u8,
    adder_opcode: Option<Opcode>,
}

/// Pushes the tasks of a schedule as late as the units allow, the last first, and gives each one's
/// distance from the end. Unlike heights, these deadlines know that tasks compete for units.
pub fn deadlines(tasks: &[Task], starts: &[u32]) -> Vec<i32> {
    let mut order: Vec<usize> = (0..tasks.len()).collect();
    order.sort_unstable_by_key(|&task| std::cmp::Reverse((starts[task], task)));
    let mut loads = vec![Load::default(); 4 * tasks.len() + 4];
    let mut distances = vec![0; tasks.len()];
    for number in order {
        let task = &tasks[number];
        let (slots, opcode) = (task.kind.multiplier_slots(), task.kind.adder_opcode());
        let after =
            task.successors.iter().map(|it| distances[it.to as usize] + usize::from(it.distance));
        let mut distance = after.max().unwrap_or(0).max(slots.len().saturating_sub(1));
        let fits = |distance: usize| {
            let Load { adders, adder_opcode, .. } = loads[distance];
            (opcode.is_none() || adders == 0 || (adders == 1 && adder_opcode == opcode))
                && slots
                    .iter()
                    .enumerate()
                    .all(|(step, it)| loads[distance - step].multipliers + it <= 2)
        };
        while !fits(distance) {
            distance += 1;
        }
        slots.iter().enumerate().for_each(|(step, it)| loads[distance - step].multipliers += it);
        if opcode.is_some() {
            loads[distance].adders += 1;
            loads[distance].adder_opcode = opcode;
        }
        distances[number] = distance;
    }
    distances.into_iter().map(|distance| distance as i32).collect()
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
    let mut bound = critical_path;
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
