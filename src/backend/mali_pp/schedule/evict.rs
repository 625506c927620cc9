//! Makes room in the register file, by dropping or spilling the values that are needed last.
//!
//! The store unit is nearly always idle, so a spill goes back into a word that is already closed,
//! and costs no word of its own.

use smallvec::SmallVec;

use super::graph::{Use, ValueId};
use super::state::State;
use super::word::{Entry, Stacked, Word, Work};
use crate::backend::mali_pp::isa::{REGISTERS, Unit, UnitSet};
use crate::backend::mali_pp::regalloc::{LaneSet, Request};

pub type Victims = SmallVec<[ValueId; 4]>;

impl State<'_> {
    /// The cheapest values in one register whose going would let `request` be met, among those
    /// that the open word leaves alone. `distance` says how soon each is needed again.
    pub fn victims(
        &self,
        word: &Word,
        (request, busy): (Request, LaneSet),
        distance: impl Fn(ValueId) -> u32,
    ) -> Option<Victims> {
        let idle = self.residents.iter().filter(|&&value| !word.touches(value));
        let mut costs: SmallVec<[(u32, ValueId); 24]> = idle
            .map(|&value| ((self.effort(value) << 20) / (distance(value) + 1), value))
            .collect();
        costs.sort_unstable();
        let in_register = |register: u8| {
            let mut busy = busy | LaneSet::outside(register);
            let wanted = match request.home {
                Some(home) => LaneSet::at(home, request.lanes),
                None => LaneSet::of(register, if request.in_order { request.lanes } else { 15 }),
            };
            let (mut total, mut victims) = (0, Victims::new());
            let in_the_way = wanted & busy & LaneSet::of(register, 15);
            for &(cost, value) in
                costs.iter().filter(|it| !(self.lanes_of(it.1) & in_the_way).is_empty())
            {
                victims.push(value);
                (total, busy) = (total + cost, busy - self.lanes_of(value));
                if request.place(busy, LaneSet::default()).is_some() {
                    return Some((total, victims));
                }
            }
            None
        };
        let best = (0..REGISTERS).filter_map(in_register).min_by_key(|(total, _)| *total);
        // The word's own results may be what is in the way; any room lets them lie elsewhere.
        let any = || {
            costs.first().filter(|_| word.entries.is_empty()).map(|it| Victims::from_elem(it.1, 1))
        };
        best.map(|(_, victims)| victims).or_else(any)
    }

    /// What it takes to put a value away and get it back.
    fn effort(&self, value: ValueId) -> u32 {
        match self.values[value].stacked {
            _ if self.is_varying(value) => 1,
            _ if self.graph.values[value].home.is_some() => 8,
            Some(_) => 2,
            None => 4,
        }
    }

    pub fn needs_store(&self, value: ValueId) -> bool {
        !self.is_varying(value) && self.values[value].stacked.is_none()
    }

    /// Takes a value out of its register. Fails if it must be stored and no closed word has room.
    pub fn evict(&mut self, value: ValueId) -> bool {
        let whereabouts = self.values[value];
        if let Some(place) = whereabouts.place.filter(|_| self.needs_store(value)) {
            let has_room = |word: &Word| {
                word.in_unit(Unit::Store).is_none() && word.combined != Some(place.register)
            };
            let mut since_written = (whereabouts.since as usize..self.words.len()).rev();
            let Some(index) = since_written.find(|&index| has_room(&self.words[index])) else {
                return false;
            };
            let stacked = Stacked { slot: self.take_slot(index as u32), place };
            let work = Work::Spill(Use { value, lanes: whereabouts.held }, stacked);
            let store = Entry::new(work, UnitSet::of(Unit::Store), None);
            self.words[index].entries.push(Entry { unit: Some(Unit::Store), ..store });
            self.values[value].stacked = Some(stacked);
        }
        self.release(value);
        true
    }

    /// Drops the varyings that are only being kept in case they are read again.
    pub fn drop_idle_varyings(&mut self, word: &Word, keep: impl Fn(ValueId) -> bool) -> bool {
        let is_idle = |&value: &ValueId| {
            self.is_varying(value)
                && !self.values[value].awaited
                && !word.touches(value)
                && !keep(value)
        };
        let idle: Victims = self.residents.iter().copied().filter(is_idle).collect();
        idle.iter().for_each(|&value| self.release(value));
        !idle.is_empty()
    }
}
