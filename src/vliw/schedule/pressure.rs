//! Keeps the scheduler from needing more registers than there are.
//!
//! Spilling has made the block fit in program order. An operation may overtake others only if the
//! rest would still fit in that order, as in Dijkstra's banker's algorithm. So a way on always exists.

use backend::schedule::OpId;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Inst, Lifetimes};

/// What one register holds, from a write or the block's start to the next write.
#[derive(Clone, Default)]
struct Value {
    /// The positions of its readers that have not been issued, in order.
    readers: Vec<usize>,
    outlives_readers: bool,
}

#[derive(Clone)]
pub struct Pressure {
    /// The registers that are taken now.
    current: u32,
    /// The instructions that are left, each with the registers that will be taken after it.
    levels: Vec<(usize, u32)>,
    values: Vec<Value>,
    /// For each instruction, the values that it reads and whether it has a result.
    effects: Vec<(SmallVec<[usize; 4]>, bool)>,
}

impl Pressure {
    /// The block starts at position `start` of the lifetimes, and `levels` is their pressure from there.
    pub fn new(insts: &[Inst], (lifetimes, start): (&Lifetimes, u32), levels: &[u32]) -> Self {
        let (mut values, mut effects) = (Vec::<Value>::new(), Vec::new());
        let mut held = FxHashMap::default();
        for (position, Inst { operation, .. }) in insts.iter().enumerate() {
            // A guarded write may leave the old value, which counts as reading it.
            let kept = operation.dest.filter(|_| operation.guard.is_some());
            let mut read = SmallVec::new();
            for register in operation.reads().chain(kept) {
                let value = *held.entry(register).or_insert(values.len());
                values.resize(values.len().max(value + 1), Value::default());
                if !read.contains(&value) {
                    read.push(value);
                    values[value].readers.push(position);
                    values[value].outlives_readers = operation.dest != Some(register)
                        && lifetimes.is_live_before(register, start + position as u32 + 1);
                }
            }
            operation.dest.into_iter().for_each(|dest| _ = held.remove(&dest));
            effects.push((read, operation.dest.is_some()));
        }
        let levels: Vec<_> = levels.iter().copied().take(insts.len()).enumerate().collect();
        let mut pressure = Self { current: 0, levels, values, effects };
        if let Some(&(first, level)) = pressure.levels.first() {
            let freed = pressure.freed(first).len() as u32;
            pressure.current = (level + freed).saturating_sub(pressure.effects[first].1.into());
        }
        pressure
    }

    pub fn peak(&self) -> u32 {
        self.levels.iter().map(|it| it.1).max().unwrap_or(0)
    }

    /// For each value of which an instruction is the last reader, the reader before it, if any.
    fn freed(&self, position: usize) -> SmallVec<[Option<usize>; 4]> {
        let values = self.effects[position].0.iter().map(|&it| &self.values[it]);
        let ending =
            values.filter(|it| !it.outlives_readers && it.readers.last() == Some(&position));
        ending.map(|it| it.readers.iter().rev().nth(1).copied()).collect()
    }

    /// The level now, and after each instruction that is overtaken, if `op` were issued next.
    fn levels_with(&self, op: OpId) -> impl Iterator<Item = u32> {
        let (freed, taken) = (self.freed(op.index()), u32::from(self.effects[op.index()].1));
        let overtaken = self.levels.iter().take_while(move |it| it.0 < op.index());
        let levels =
            [(None, self.current)].into_iter().chain(overtaken.map(|it| (Some(it.0), it.1)));
        levels.map(move |(after, level)| {
            (level + taken).saturating_sub(freed.iter().filter(|&&it| it <= after).count() as u32)
        })
    }

    pub fn allows(&self, op: OpId, limit: u32) -> bool {
        self.levels[0].0 == op.index() || self.levels_with(op).all(|level| level <= limit)
    }

    pub fn issue(&mut self, op: OpId) {
        let levels: Vec<u32> = self.levels_with(op).collect();
        let (_, own) = self.levels.remove(levels.len() - 1);
        // In program order the level is known exactly, even after a result that nothing reads.
        self.current = if levels.len() == 1 { own } else { levels[0] };
        self.levels.iter_mut().zip(&levels[1..]).for_each(|(it, &level)| it.1 = level);
        for &value in &self.effects[op.index()].0 {
            self.values[value].readers.retain(|&reader| reader != op.index());
        }
    }
}
