//! Where every value is between two words.

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use super::graph::{Graph, Value, ValueId};
use super::pressure::{Pressure, Remaining};
use super::word::{Stacked, Word, Work};
use crate::ir::Place;
use crate::isa::IDENTITY;
use crate::regalloc::LaneSet;

#[derive(Clone, Copy, Default)]
pub struct Location {
    pub place: Option<Place>,
    /// The lanes that have room at `place`. Only a varying may hold fewer than are live.
    pub held: u8,
    /// The lanes that something has yet to touch.
    pub live: u8,
    /// A copy on the stack that is up to date.
    pub stacked: Option<Stacked>,
    /// The word that last wrote its register.
    pub since: u32,
    /// Whether it was loaded ahead for an operation that has yet to read it.
    pub is_prefetched: bool,
}

/// A stack slot for spills.
#[derive(Clone, Copy, Default)]
struct Slot {
    values: u32,
    /// The last word that could read it.
    last_word: usize,
    stored_by: usize,
}

pub struct State<'a> {
    pub graph: &'a Graph,
    /// It is counted down as operations join the open word. The other fields describe the start of
    /// that word.
    pub remaining: Remaining,
    pub values: PrimaryMap<ValueId, Location>,
    pub in_registers: SmallVec<[ValueId; 24]>,
    pub busy: LaneSet,
    /// The lanes that values must be in when the block ends.
    pub reserved: LaneSet,
    pub words: Vec<Word>,
    /// The values that later blocks need in fixed places.
    pub live_out: Vec<ValueId>,
    slots: Vec<Slot>,
    /// Slots that have lost their last value, though a shared store may have given them another.
    vacated: Vec<usize>,
    registers: u8,
}

impl<'a> State<'a> {
    pub fn new(graph: &'a Graph, remaining: &Remaining, registers: u8) -> Self {
        let at_start = graph.values.iter().map(|(id, value)| {
            let (place, live) = (value.entry_place, remaining.live(id));
            let stacked = value.slot.map(|slot| Stacked { slot, lanes: IDENTITY });
            Location {
                place,
                held: place.map_or(0, |_| live),
                live,
                stacked,
                ..Location::default()
            }
        });
        let such_that = |test: fn(&Value) -> bool| {
            graph.values.keys().filter(move |&id| test(&graph.values[id]))
        };
        let mut state = Self {
            graph,
            remaining: remaining.clone(),
            values: at_start.collect(),
            in_registers: such_that(|value| value.entry_place.is_some()).collect(),
            busy: LaneSet::default(),
            reserved: LaneSet::default(),
            words: Vec::new(),
            live_out: such_that(|value| value.fixed.is_some()).collect(),
            slots: Vec::new(),
            vacated: Vec::new(),
            registers,
        };
        state.update_lanes();
        state
    }

    pub fn lanes_of(&self, value: ValueId) -> LaneSet {
        let Location { place, held, .. } = self.values[value];
        place.map_or(LaneSet::default(), |place| LaneSet::at(place, held))
    }

    fn update_lanes(&mut self) {
        self.in_registers.retain(|value| self.values[*value].place.is_some());
        let absent = LaneSet::from_register(self.registers);
        self.busy =
            self.in_registers.iter().fold(absent, |busy, &value| busy | self.lanes_of(value));
        let fixed = self.live_out.iter().filter_map(|&value| {
            Some(LaneSet::at(self.graph.values[value].fixed?, self.values[value].live))
        });
        self.reserved = fixed.fold(LaneSet::default(), |all, lanes| all | lanes);
    }

    pub fn is_varying(&self, value: ValueId) -> bool {
        self.graph.values[value].reload.is_some()
    }

    /// The pressure of the values that cannot simply be dropped.
    pub fn pressure(&self) -> Pressure {
        let kept = self
            .in_registers
            .iter()
            .filter(|&&it| !self.is_varying(it) || self.values[it].is_prefetched);
        kept.fold(Pressure::default(), |sum, &value| sum + Pressure::of(self.values[value].held))
    }

    /// Takes a value out of its register.
    pub fn release(&mut self, value: ValueId) {
        let location = &mut self.values[value];
        (location.place, location.held, location.is_prefetched) = (None, 0, false);
        self.update_lanes();
    }

    /// A slot that a store in `word` may overwrite.
    pub fn take_slot(&mut self, word: usize) -> u32 {
        let is_free =
            |&slot: &usize| self.slots[slot].values == 0 && self.slots[slot].last_word <= word;
        let free =
            self.vacated.iter().position(is_free).map(|index| self.vacated.swap_remove(index));
        let slot = free.unwrap_or(self.slots.len());
        self.slots.resize(self.slots.len().max(slot + 1), Slot::default());
        self.slots[slot].stored_by = word;
        self.graph.first_free_slot + slot as u32
    }

    /// Whether nothing has been stored in the slot since this word.
    pub fn is_last_store(&self, slot: u32, word: usize) -> bool {
        self.slots[(slot - self.graph.first_free_slot) as usize].stored_by == word
    }

    pub fn keep_stacked(&mut self, value: ValueId, stacked: Stacked) {
        self.slots[(stacked.slot - self.graph.first_free_slot) as usize].values += 1;
        self.values[value].stacked = Some(stacked);
    }

    pub fn stack_size(&self) -> u32 {
        self.graph.first_free_slot + self.slots.len() as u32
    }

    fn forget_stacked(&mut self, value: ValueId) {
        if let Some(Stacked { slot, .. }) = self.values[value].stacked.take()
            && let Some(index) = slot.checked_sub(self.graph.first_free_slot)
        {
            let slot = &mut self.slots[index as usize];
            (slot.values, slot.last_word) = (slot.values - 1, self.words.len());
            self.vacated.extend((slot.values == 0).then_some(index as usize));
        }
    }

    /// Ends a word. `touched` are the values of its operations.
    pub fn close(&mut self, word: Word, touched: &[ValueId]) {
        for entry in &word.entries {
            let Some(value) = entry.write.map(|write| write.value) else { continue };
            if let Some((place, held)) = entry.allocated {
                (self.values[value].place, self.values[value].held) = (Some(place), held);
                self.in_registers.push(value);
            }
            self.values[value].since = self.words.len() as u32;
            match entry.work {
                Work::Part(_) | Work::Save(..) => self.forget_stacked(value),
                _ => self.values[value].is_prefetched = true,
            }
        }
        for &value in touched {
            let location = &mut self.values[value];
            location.live = self.remaining.live(value);
            location.held &= location.live;
            if location.held == 0 {
                location.place = None;
            }
            location.is_prefetched = false;
            if location.live == 0 {
                self.forget_stacked(value);
            }
        }
        self.words.push(word);
        self.update_lanes();
    }
}
