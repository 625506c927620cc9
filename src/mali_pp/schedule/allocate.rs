//! Finds lanes for a word's results, stage by stage: a lane that one stage reads for the last time
//! can take a result of that same stage.

use super::graph::{Use, ValueId};
use super::state::State;
use super::word::{Entry, Refusal, Route, Word, Work};
use crate::ir::Place;
use crate::isa::Unit;
use crate::regalloc::{LaneSet, Request};

impl State<'_> {
    pub fn allocate(&self, word: &mut Word) -> Result<(), Refusal> {
        let mut stages = 0u8;
        for entry in &mut word.entries {
            (entry.allocated, entry.forwards) = (None, false);
            stages |= 1 << entry.stage();
        }
        for adder in [Unit::VectorAdd, Unit::ScalarAdd] {
            if let Some(index) = self.forwarding_multiplier(word, adder) {
                word.entries[index].forwards = true;
            }
        }
        let mut busy = self.busy;
        word.combined = None;
        for stage in (1..=Unit::Combine.stage()).filter(|stage| stages >> stage & 1 != 0) {
            for entry in word.entries.iter().filter(|entry| entry.stage() == stage) {
                busy = entry
                    .registers_read()
                    .fold(busy, |busy, used| busy - self.freed(word, used, stage));
            }
            for index in 0..word.entries.len() {
                if word.entries[index].stage() == stage {
                    self.allocate_result(word, index, &mut busy)?;
                }
            }
        }
        Ok(())
    }

    /// The entry whose whole result only `adder` reads, as its first operand.
    fn forwarding_multiplier(&self, word: &Word, adder: Unit) -> Option<usize> {
        let index = word.in_unit(adder.forwarder()?)?;
        let (multiply, add) = (&word.entries[index], &word.entries[word.in_unit(adder)?]);
        let (Work::Part(_), Work::Part(part)) = (multiply.work, add.work) else { return None };
        let Use { value, lanes } = multiply.write?;
        let reads =
            add.routes.map(|route| matches!(route, Route::Register(it) if it.value == value));
        let is_first = reads == [true, false]
            || (reads == [false, true] && self.graph.parts[part].is_commutative);
        let is_private = is_first
            && self.remaining.live(value) == 0
            && add.lanes_touched(value) & !lanes == 0
            && !add.writes(value)
            && word.entries.iter().filter(|entry| entry.lanes_touched(value) != 0).count() == 2;
        is_private.then_some(index)
    }

    fn place_in(&self, word: &Word, value: ValueId) -> Option<Place> {
        let writers = word.entries.iter().filter(|entry| entry.writes(value));
        let mut new_places = writers.filter_map(|entry| Some(entry.allocated?.0));
        self.values[value].place.or_else(|| new_places.next())
    }

    pub fn lanes_in(&self, word: &Word, used: Use) -> LaneSet {
        self.place_in(word, used.value).map_or(LaneSet::default(), |it| LaneSet::at(it, used.lanes))
    }

    /// The lanes that a read at `stage` is the last to need.
    fn freed(&self, word: &Word, Use { value, lanes }: Use, stage: u8) -> LaneSet {
        let mut lanes = lanes & !self.remaining.live(value);
        if lanes == 0 {
            return LaneSet::default();
        }
        let comes_later = |entry: &&Entry| {
            entry.stage() > stage || (entry.stage() == stage && entry.writes(value))
        };
        for entry in word.entries.iter().filter(comes_later) {
            lanes &= !entry.lanes_touched(value);
        }
        self.lanes_in(word, Use { value, lanes })
    }

    /// The lanes that the store and the branch read. A store takes its whole register.
    fn read_beside_combiner(&self, word: &Word) -> LaneSet {
        let mut lanes = LaneSet::default();
        for entry in
            word.entries.iter().filter(|it| matches!(it.unit, Some(Unit::Store | Unit::Branch)))
        {
            entry.registers_read().for_each(|used| lanes |= self.lanes_in(word, used));
            if let (Some(Unit::Store), Route::Register(data)) = (entry.unit, entry.routes[0])
                && let Some(place) = self.place_in(word, data.value)
            {
                lanes |= LaneSet::of(place.register, 15);
            }
        }
        lanes
    }

    fn allocate_result(
        &self,
        word: &mut Word,
        index: usize,
        busy: &mut LaneSet,
    ) -> Result<(), Refusal> {
        let entry = word.entries[index];
        let Some(write) = entry.write.filter(|_| !entry.forwards) else { return Ok(()) };
        let is_combined = entry.unit == Some(Unit::Combine);
        let forbidden =
            if is_combined { self.read_beside_combiner(word) } else { LaneSet::default() };
        let rare = if self.graph.is_like_mesa {
            self.lanes_mesa_avoids(word, index)
        } else {
            LaneSet::default()
        };
        if self.place_in(word, write.value).is_none() {
            let value = &self.graph.values[write.value];
            // A vector that is written in parts gets all its lanes with the first.
            let is_part = matches!(entry.work, Work::Part(_));
            let lanes = if is_part { self.values[write.value].live } else { write.lanes };
            let request = Request { lanes, in_order: value.in_order, fixed: value.fixed };
            let place = request.place(*busy | forbidden | rare, self.reserved);
            let place = place.ok_or(Refusal::NoRoom(request, *busy | forbidden | rare))?;
            word.entries[index].allocated = Some((place, lanes));
            *busy |= LaneSet::at(place, lanes);
        }
        if !(self.lanes_in(word, write) & rare).is_empty() {
            return Err(Refusal::NotLikeMesa);
        }
        if is_combined {
            word.combined = self.place_in(word, write.value).map(|place| place.register);
            if !(self.lanes_in(word, write) & forbidden).is_empty() {
                return Err(Refusal::CombinerResult);
            }
        }
        Ok(())
    }
}
