//! What the scheduler knows of values as it goes: their channels, and how many are live in each.

use cranelift_entity::EntityRef;

use super::graph::{Graph, Node, ValueFacts};
use super::group::ANY_CHANNEL;
use crate::ir::{Inst, Program, Value};

#[derive(Clone, Copy, Default)]
struct State {
    channel: Option<u8>,
    is_live: bool,
    /// How many instructions have yet to read it.
    readers: u32,
    /// The stamp of the group that wrote it last.
    written_in: u32,
}

pub struct Tracker<'a> {
    program: &'a Program,
    states: Vec<State>,
    /// For each virtual register number, the channels that its values have taken.
    taken: Vec<u8>,
    live: [u32; 4],
    /// A clock that advances with each group, and by more than one between clauses.
    stamp: u32,
}

/// The part of a tracker that one block can change.
#[derive(Clone)]
pub struct Checkpoint {
    /// The state of each value that the block touches, and the channels taken in its register.
    states: Vec<(State, u8)>,
    live: [u32; 4],
    stamp: u32,
}

impl<'a> Tracker<'a> {
    /// Gives channels to the values that are there before any instruction writes them.
    pub fn new(program: &'a Program, insts: &[Inst], facts: &ValueFacts) -> Self {
        let states =
            facts.readers.iter().map(|&readers| State { readers, ..State::default() }).collect();
        let taken = vec![0; program.numbers as usize];
        let mut tracker = Self { program, states, taken, live: [0; 4], stamp: 2 };
        let mut early: Vec<Value> = program.preloads.iter().map(|preload| preload.0).collect();
        let mut is_written = vec![false; program.values.len()];
        for inst in insts {
            inst.for_each_read(|value, _| {
                if !program[value].is_constant()
                    && !std::mem::replace(&mut is_written[value.index()], true)
                {
                    early.push(value);
                }
            });
            inst.for_each_write(|value, _| {
                is_written[value.index()] = true;
                tracker.pin(value);
            });
        }
        early.iter().for_each(|&value| tracker.pin(value));
        early.into_iter().for_each(|value| tracker.define_anywhere(value));
        tracker
    }

    fn pin(&mut self, value: Value) {
        if self.program[value].pinned {
            self.set_channel(value, self.program[value].channel);
        }
    }

    fn set_channel(&mut self, value: Value, channel: u8) {
        self.states[value.index()].channel = Some(channel);
        self.taken[self.program[value].number as usize] |= 1 << channel;
    }

    pub fn channel(&self, value: Value) -> Option<u8> {
        self.states[value.index()].channel
    }

    pub fn allowed_channels(&self, value: Value) -> u8 {
        match self.channel(value) {
            Some(channel) => 1 << channel,
            None => ANY_CHANNEL & !self.taken[self.program[value].number as usize],
        }
    }

    /// The channels, emptiest first.
    pub fn preference(&self) -> [u8; 4] {
        let keys = [0, 1, 2, 3].map(|channel| self.live[channel] << 2 | channel as u32);
        let mut channels = [0; 4];
        for (channel, key) in (0..).zip(keys) {
            channels[keys.iter().filter(|&&other| other < key).count()] = channel;
        }
        channels
    }

    pub fn live(&self) -> u32 {
        self.live.iter().sum()
    }

    /// The registers that the live values need, at the least.
    pub fn registers(&self) -> u32 {
        self.live.into_iter().max().unwrap_or(0)
    }

    /// How many more values are live after the node than before it.
    pub fn growth(&self, node: &Node) -> i32 {
        let born = node.writes.iter().filter(|value| !self.states[value.index()].is_live).count();
        let dying =
            node.reads.iter().filter(|value| self.states[value.index()].readers == 1).count();
        born as i32 - dying as i32
    }

    pub fn is_forwarded(&self, value: Value) -> bool {
        self.states[value.index()].written_in + 1 == self.stamp
    }

    pub fn end_group(&mut self) {
        self.stamp += 1;
    }

    pub fn read(&mut self, value: Value) {
        let state = &mut self.states[value.index()];
        state.readers -= 1;
        if let (0, true, Some(channel)) = (state.readers, state.is_live, state.channel) {
            state.is_live = false;
            self.live[usize::from(channel)] -= 1;
        }
    }

    pub fn define(&mut self, value: Value, channel: u8) {
        self.set_channel(value, channel);
        let state = &mut self.states[value.index()];
        if state.readers > 0 && !state.is_live {
            state.is_live = true;
            self.live[usize::from(channel)] += 1;
        }
    }

    /// Notes that the open group writes the value, so that the next can read it from PV or PS.
    pub fn forward(&mut self, value: Value) {
        self.states[value.index()].written_in = self.stamp;
    }

    /// Defines the result of a fetch or a preload, whose selectors reach any channel. It gets the
    /// emptiest channel, and among equals the one that selection proposed.
    pub fn define_anywhere(&mut self, value: Value) {
        let (allowed, proposed) = (self.allowed_channels(value), self.program[value].channel);
        let channels = (0..4).filter(|channel| allowed >> channel & 1 != 0);
        let channel =
            channels.min_by_key(|&channel| (self.live[usize::from(channel)], channel != proposed));
        self.define(value, channel.unwrap_or(proposed));
    }

    pub fn save(&self, graph: &Graph) -> Checkpoint {
        let state = |value: Value| {
            (self.states[value.index()], self.taken[self.program[value].number as usize])
        };
        Checkpoint {
            states: graph.touched.iter().copied().map(state).collect(),
            live: self.live,
            stamp: self.stamp,
        }
    }

    pub fn restore(&mut self, graph: &Graph, checkpoint: &Checkpoint) {
        for (&value, &(state, taken)) in graph.touched.iter().zip(&checkpoint.states) {
            self.states[value.index()] = state;
            self.taken[self.program[value].number as usize] = taken;
        }
        self.live = checkpoint.live;
        // The clock never goes back, or an old result would look forwarded.
        self.stamp = self.stamp.max(checkpoint.stamp);
    }
}
