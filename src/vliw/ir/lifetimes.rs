//! Where each register holds a value that is still needed.
//!
//! Liveness is found one register at a time, by walking back from each read until every path has
//! met a write (Appel's path exploration). That takes time in the size of the answer alone.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use view::Sort;

use super::Program;
use crate::isa::{Register, basic_blocks, successors};

/// Word `w` reads at point `2w`, and its results take their registers from point `2w + 1`.
pub struct Lifetimes {
    /// For each register, its points as ranges that are sorted and do not touch.
    pub ranges: SecondaryMap<Register, Vec<Range<u32>>>,
    /// For each register, the points at which it is read, in order.
    pub reads: SecondaryMap<Register, Vec<u32>>,
    points: u32,
}

impl Lifetimes {
    pub fn new(program: &Program) -> Self {
        let (words, machine) = (program.words(), program.timing());
        let blocks = basic_blocks(&words, machine.branch_delay);
        let block_of = |word: usize| blocks.partition_point(|block| block.end <= word);
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            for next in successors(&words, machine.branch_delay, block.end - 1) {
                predecessors[block_of(next)].push(index);
            }
        }
        let mut ranges = SecondaryMap::<Register, Vec<Range<u32>>>::new();
        let mut reads = SecondaryMap::<Register, Vec<u32>>::new();
        let mut kills = SecondaryMap::<Register, Vec<u32>>::new();
        for (at, word) in words.iter().enumerate() {
            let point = 2 * at as u32;
            for operation in word.iter().map(|it| it.operation) {
                operation.reads().for_each(|it| reads[it].push(point));
                operation.kills().into_iter().for_each(|it| kills[it].push(point + 1));
                let Some(dest) = operation.dest else { continue };
                // A result needs its register until it has arrived, even if nothing reads it.
                let mut reached = vec![at];
                ranges[dest].push(point + 1..point + 2);
                for _ in 1..machine.latency(operation.class()) {
                    let next =
                        reached.iter().flat_map(|&it| successors(&words, machine.branch_delay, it));
                    reached = next.collect();
                    reached.order();
                    reached.dedup();
                    ranges[dest].extend(reached.iter().map(|&it| 2 * it as u32..2 * it as u32 + 2));
                }
            }
        }
        let mut live_out = vec![None; blocks.len()];
        for (register, points) in reads.iter() {
            let mut ends: Vec<u32> = points.iter().map(|point| point + 1).collect();
            while let Some(end) = ends.pop() {
                let block = block_of((end as usize - 1) / 2);
                let start = 2 * blocks[block].start as u32;
                let earlier = &kills[register][..kills[register].partition_point(|&it| it < end)];
                let kill = earlier.last().filter(|&&it| it > start);
                ranges[register].push(*kill.unwrap_or(&start)..end);
                for &before in predecessors[block].iter().filter(|_| kill.is_none()) {
                    if live_out[before].replace(register) != Some(register) {
                        ends.push(2 * blocks[before].end as u32);
                    }
                }
            }
            // Merging at once keeps a long lifetime from taking a range for each block.
            normalise(&mut ranges[register]);
        }
        ranges.values_mut().for_each(normalise);
        Self { ranges, reads, points: 2 * words.len() as u32 }
    }

    /// Whether the register's value is needed when the word starts.
    pub fn is_live_before(&self, register: Register, word: u32) -> bool {
        let ranges = &self.ranges[register];
        let next = ranges.get(ranges.partition_point(|range| range.end <= 2 * word));
        next.is_some_and(|range| range.start <= 2 * word)
    }

    /// Makes `into` live wherever `from` was.
    pub fn merge(&mut self, into: Register, from: Register) {
        let moved = std::mem::take(&mut self.ranges[from]);
        self.ranges[into].extend(moved);
        normalise(&mut self.ranges[into]);
    }

    /// How many registers are taken after each word.
    pub fn pressure(&self) -> Vec<u32> {
        let mut changes = vec![0i32; self.points as usize + 1];
        for range in self.ranges.values().flatten() {
            changes[range.start as usize] += 1;
            changes[range.end as usize] -= 1;
        }
        let levels = changes.into_iter().scan(0, |level, change| {
            *level += change;
            Some(*level as u32)
        });
        levels.skip(1).step_by(2).collect()
    }
}

fn normalise(ranges: &mut Vec<Range<u32>>) {
    ranges.order_by_key(|range| range.start);
    ranges.dedup_by(|later, kept| {
        let touches = later.start <= kept.end;
        if touches {
            kept.end = kept.end.max(later.end);
        }
        touches
    });
}
