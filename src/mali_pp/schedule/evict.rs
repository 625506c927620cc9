//! Makes room in the register file, by dropping or spilling the values that are needed last.
//!
//! The store unit is nearly always idle, so a spill goes back into a word that is already closed,
//! and costs no word of its own.

use nir::mask_lanes;
use smallvec::SmallVec;
use view::{Rule, Sort, counted};

use super::graph::ValueId;
use super::state::State;
use super::word::{Spill, Stacked, Word};
use crate::isa::{REGISTERS, Unit, rules};
use crate::regalloc::{LaneSet, Request};

/// How many closed words are searched for a store.
const LOOK_BACK: usize = 64;

/// The cost of a store, where each later use costs one. Uses are cheap because they often share a
/// fill.
const STORE_EFFORT: u32 = 4;

pub type Victims = SmallVec<[ValueId; 4]>;

/// How soon and how often a value is needed again.
#[derive(Clone, Copy)]
pub struct NextUses {
    /// How far its next operation is from the head, in the order.
    pub distance: u32,
    pub uses: u32,
}

impl NextUses {
    /// Says why a value with these uses was the one to be spilled.
    pub fn reason(&self) -> Rule {
        let next = match (self.uses, self.distance) {
            (0, _) => "This one is not read again in its block.".to_owned(),
            (_, 0) => {
                "This one is read by the very next operation, but no other would do.".to_owned()
            }
            (_, distance) => {
                format!("This one is not read for another {}.", counted(distance, "operation"))
            }
        };
        rules::REGISTERS_FULL.with_detail(&format!(
            "Of the values that could make room, those go that are read least often and latest. {next}"
        ))
    }
}

impl State<'_> {
    /// The cheapest values in one register whose eviction would let `request` be met, among those
    /// that the open word leaves alone.
    pub fn victims(
        &self,
        word: &Word,
        (request, busy): (Request, LaneSet),
        next_uses: impl Fn(ValueId) -> NextUses,
    ) -> Option<Victims> {
        let idle = self.in_registers.iter().filter(|&&value| !word.touches(value));
        let mut costs: SmallVec<[(u32, ValueId); 24]> =
            idle.map(|&value| (self.cost(value, next_uses(value)), value)).collect();
        costs.order();
        let in_register = |register: u8| {
            let mut busy = busy | LaneSet::outside(register);
            let wanted = match request.fixed {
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

    /// The transfers that evicting a value would cause, over the time for which its lanes are
    /// gained.
    fn cost(&self, value: ValueId, NextUses { distance, uses }: NextUses) -> u32 {
        let store = STORE_EFFORT * u32::from(self.needs_store(value));
        let restore = 2 * STORE_EFFORT * u32::from(self.graph.values[value].fixed.is_some());
        let effort = if self.is_varying(value) { 1 } else { 1 + store + restore + uses };
        // What the head itself needs goes last.
        if distance == 0 { effort << 20 } else { (effort << 12) / (distance + 4) }
    }

    pub fn needs_store(&self, value: ValueId) -> bool {
        !self.is_varying(value) && self.values[value].stacked.is_none()
    }

    /// Takes a value out of its register. Fails if it must be stored and no closed word has room.
    pub fn evict(&mut self, value: ValueId) -> bool {
        let location = self.values[value];
        if self.needs_store(value)
            && let Some(place) = location.place
        {
            let since = location.since as usize;
            let Some(spill) = self.store_of(place.register, since) else { return false };
            for lane in mask_lanes(location.held) {
                spill.lanes[usize::from(place.lanes[usize::from(lane)])] = Some((value, lane));
            }
            let slot = spill.slot;
            self.keep_stacked(value, Stacked { slot, lanes: place.lanes });
        }
        self.release(value);
        true
    }

    /// A store of `register` in word `since` or later: one that is there already, or a new one.
    fn store_of(&mut self, register: u8, since: usize) -> Option<&mut Spill> {
        let mut recent = (since..self.words.len()).rev().take(LOOK_BACK);
        let is_shared = |&index: &usize| {
            self.words[index]
                .spill
                .is_some_and(|it| it.register == register && self.is_last_store(it.slot, index))
        };
        let has_room = |word: &Word| {
            word.spill.is_none()
                && word.in_unit(Unit::Store).is_none()
                && word.combined != Some(register)
        };
        let shared = recent.clone().find(is_shared);
        let index = shared.or_else(|| recent.find(|&index| has_room(&self.words[index])))?;
        if shared.is_none() {
            let slot = self.take_slot(index);
            self.words[index].spill = Some(Spill { slot, register, lanes: [None; 4] });
        }
        self.words[index].spill.as_mut()
    }

    /// Drops the varyings that are only being kept in case they are read again.
    pub fn drop_idle_varyings(&mut self, word: &Word, keep: impl Fn(ValueId) -> bool) -> bool {
        let is_idle = |&value: &ValueId| {
            self.is_varying(value)
                && !self.values[value].is_prefetched
                && !word.touches(value)
                && !keep(value)
        };
        let idle: Victims = self.in_registers.iter().copied().filter(is_idle).collect();
        idle.iter().for_each(|&value| self.release(value));
        !idle.is_empty()
    }
}
