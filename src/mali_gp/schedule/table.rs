//! The reservation table: the words of a block so far, and where each value is. Changes to it can
//! be rolled back.

use backend::schedule::OpId;
use cranelift_entity::EntityRef;

use super::graph::Source;
use super::memory::FixedScalars;
use super::word::{Refusal, Slot, Word};
use crate::isa::{REGISTERS, Unit};

/// A location is a place where a value can be stored. Those below this number are register
/// components, and the rest are scalars of memory.
pub const FIRST_SPILL_LOCATION: usize = 4 * REGISTERS;
const NEVER: u32 = u32::MAX;

/// What a block may use besides its words.
#[derive(Clone, Copy)]
pub struct Limits {
    /// A bit for each register component.
    pub lanes: u64,
    /// Spills take vec4s downwards from below this one, and at most `spill_slots` of them.
    pub spill_ceiling: usize,
    pub spill_slots: usize,
    /// Whether an input may read what port 0 fetched a word earlier.
    pub reads_earlier_port: bool,
    /// The word in which the stores of the block before have all landed.
    pub settled: usize,
}

impl Limits {
    /// The vec4 and lane of a location in memory.
    pub fn spill_place(&self, location: usize) -> (u16, u8) {
        let index = location - FIRST_SPILL_LOCATION;
        ((self.spill_ceiling - 1 - index / 4) as u16, (index % 4) as u8)
    }
}

/// A value's time in a register component or a temporary.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub location: u16,
    pub stored: u32,
    pub last_fetch: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ValueState {
    /// How many of its readers are not placed yet.
    pub uses: u32,
    /// How many moves have kept it in flight for want of a location.
    pub carries: u32,
    pub storage: Option<Storage>,
}

#[derive(Clone, Copy, Debug)]
pub struct LocationState {
    /// The first word that may store to it.
    pub free_from: u32,
    /// The rank of its value's next reader, if it has a value.
    pub wanted_at: Option<u32>,
}

impl LocationState {
    pub const FREE: LocationState = LocationState { free_from: 0, wanted_at: None };
    const RESERVED: LocationState = LocationState { free_from: NEVER, wanted_at: None };

    pub fn occupied(wanted_at: u32) -> Self {
        Self { free_from: NEVER, wanted_at: Some(wanted_at) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// How many values are computed and still have readers.
    pub live: usize,
    /// How many of those have no location, and can be read only by forwarding.
    pub in_flight: usize,
    /// The words up to the last that holds something.
    pub length: usize,
    /// The word in which all stores to variables and arrays have landed.
    pub settled: usize,
}

/// A table that remembers what each change overwrote.
#[derive(Clone, Debug)]
pub struct Journal<T> {
    items: Vec<T>,
    overwritten: Vec<(usize, T)>,
}

impl<T: Copy> Journal<T> {
    fn new() -> Self {
        Self { items: Vec::new(), overwritten: Vec::new() }
    }

    fn refill(&mut self, items: impl Iterator<Item = T>) {
        self.items.clear();
        self.items.extend(items);
        self.overwritten.clear();
    }

    /// Adds items, which are never taken back, until there are `length`.
    pub fn extend_to(&mut self, length: usize, item: T) {
        if self.items.len() < length {
            self.items.resize(length, item);
        }
    }

    pub fn change(&mut self, index: usize) -> &mut T {
        self.overwritten.push((index, self.items[index]));
        &mut self.items[index]
    }

    fn roll_back(&mut self, changes: usize) {
        for (index, item) in self.overwritten.drain(changes..).rev() {
            self.items[index] = item;
        }
    }
}

impl<T> std::ops::Deref for Journal<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

#[derive(Clone, Copy)]
pub struct Checkpoint {
    changes: [usize; 3],
    counts: Counts,
}

pub struct ReservationTable {
    pub words: Journal<Word>,
    /// The state of each operation's result.
    values: Journal<ValueState>,
    pub locations: Journal<LocationState>,
    pub counts: Counts,
    pub limits: Limits,
    /// It is present when the layout is Mesa's, or memory is too small to give each word a vec4 of
    /// its own choosing.
    pub fixed_scalars: Option<FixedScalars>,
}

impl ReservationTable {
    pub fn new(limits: Limits, fixed_scalars: Option<FixedScalars>) -> Self {
        let (words, values, locations) = (Journal::new(), Journal::new(), Journal::new());
        Self { words, values, locations, counts: Counts::default(), limits, fixed_scalars }
    }

    /// Starts a block of this many operations.
    pub fn clear(&mut self, operations: usize) {
        let lanes = self.limits.lanes;
        let location = |lane| {
            if lanes >> lane & 1 != 0 { LocationState::FREE } else { LocationState::RESERVED }
        };
        self.words.refill(std::iter::empty());
        self.values.refill(std::iter::repeat_n(ValueState::default(), operations));
        self.locations.refill((0..FIRST_SPILL_LOCATION).map(location));
        self.counts = Counts { settled: self.limits.settled, ..Counts::default() };
    }

    pub fn value(&self, operation: OpId) -> &ValueState {
        &self.values[operation.index()]
    }

    pub fn change_value(&mut self, operation: OpId) -> &mut ValueState {
        self.values.change(operation.index())
    }

    /// Where each operation's result is stored, if it is.
    pub fn storages(&self) -> impl Iterator<Item = Option<Storage>> {
        self.values.iter().map(|value| value.storage)
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let changes = [
            self.words.overwritten.len(),
            self.values.overwritten.len(),
            self.locations.overwritten.len(),
        ];
        Checkpoint { changes, counts: self.counts }
    }

    pub fn roll_back(
        &mut self,
        Checkpoint { changes: [words, values, locations], counts }: Checkpoint,
    ) {
        self.words.roll_back(words);
        self.values.roll_back(values);
        self.locations.roll_back(locations);
        self.counts = counts;
    }

    /// Makes all changes so far final.
    pub fn commit(&mut self) {
        self.words.overwritten.clear();
        self.values.overwritten.clear();
        self.locations.overwritten.clear();
    }

    /// Keeps the changes only if they succeed.
    pub fn attempt<T>(
        &mut self,
        changes: impl FnOnce(&mut Self) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let checkpoint = self.checkpoint();
        changes(self).inspect_err(|_| self.roll_back(checkpoint))
    }

    /// Gives a free unit something to do.
    pub fn fill(&mut self, at: usize, unit: Unit, slot: Slot, result: Option<Source>) {
        let word = self.words.change(at);
        word.slots[unit as usize] = Some(slot);
        word.results[unit as usize] = result;
        self.counts.length = self.counts.length.max(at + 1);
    }
}
