//! Preserves a result that forwarding is about to lose: in a register if possible, else by a move,
//! else in a temporary.
//!
//! The store is added to the word that computed the value, two words back, so only values that
//! turn out to need a register get one.

use backend::schedule::OpId;

use super::graph::{Graph, OpInput, Source};
use super::route::Request;
use super::table::{FIRST_SPILL_LOCATION, LocationState, ReservationTable, Storage};
use super::word::{Refusal, Role, Store};
use crate::ir::NodeId;
use crate::isa::{Destination, Unit, rules};

/// A value that has been carried this often goes to memory if there is no register for it.
const CARRIES_BEFORE_SPILL: u32 = 2;

/// Costs in choosing a register, in ranks between the readers of its values. Values that are read
/// together should share one, since a word fetches two at most.
const EMPTY_REGISTER_COST: u32 = 8;
const DISTANCE_COST_LIMIT: u32 = 12;
const NEW_STORE_COST: u32 = 4;

/// A value whose last copy is two words back.
#[derive(Clone, Copy)]
struct Expiring {
    value: OpId,
    node: NodeId,
    /// The rank of its next reader.
    wanted_at: u32,
}

impl ReservationTable {
    /// Preserves every value that word `at` is the last to see. `rank` gives the rank of an
    /// operation if that is still to be placed.
    pub fn preserve_expiring_values(
        &mut self,
        graph: &Graph,
        at: usize,
        rank: impl Fn(OpId) -> Option<u32>,
    ) -> Result<(), Refusal> {
        // The result of complex1 cannot be stored, so it has the first claim on a move.
        for unit in [Unit::Mul0, Unit::Mul1, Unit::Add0, Unit::Add1, Unit::Pass] {
            let Some(value) = self.expiring(at, unit) else { continue };
            let ranks = graph.dependences.successors(value).filter_map(&rank);
            let wanted_at = ranks.min().unwrap_or(0);
            self.preserve(Expiring { value, node: graph.operations[value].node, wanted_at }, at)?;
        }
        Ok(())
    }

    /// The value that `unit` had two words before `at`, if nothing would hold it afterwards.
    fn expiring(&self, at: usize, unit: Unit) -> Option<OpId> {
        let result = self.words[at.checked_sub(2)?].results[unit as usize];
        let Some(Source::Value(value)) = result else { return None };
        let state = self.value(value);
        let repeats =
            |at: usize| self.words[at].results[..Unit::Complex as usize].contains(&result);
        let is_safe = state.uses == 0 || state.storage.is_some() || repeats(at - 1) || repeats(at);
        (!is_safe).then_some(value)
    }

    fn preserve(&mut self, expiring: Expiring, at: usize) -> Result<(), Refusal> {
        if self.store_in_register(expiring, at - 2) {
            return Ok(());
        }
        let is_carried_enough = self.value(expiring.value).carries >= CARRIES_BEFORE_SPILL;
        if is_carried_enough && !self.has_free_register() && self.spill(expiring, at - 2).is_ok() {
            return Ok(());
        }
        let source = Source::Value(expiring.value);
        let input = OpInput { source, negate: false, node: expiring.node };
        for at in [at - 1, at] {
            let request = Request { input, at, floor: 0, may_read_complex: true };
            if self.add_move(request, false).is_ok() {
                self.change_value(expiring.value).carries += 1;
                return Ok(());
            }
        }
        if self.has_free_register() { Err(rules::IN_FLIGHT) } else { self.spill(expiring, at - 2) }
    }

    fn has_free_register(&self) -> bool {
        let is_free = |lane: usize| {
            self.limits.lanes >> lane & 1 != 0 && self.locations[lane].wanted_at.is_none()
        };
        (0..FIRST_SPILL_LOCATION).any(is_free)
    }

    /// Returns whether word `at` could store the value to a free register.
    fn store_in_register(&mut self, expiring: Expiring, at: usize) -> bool {
        let word = &self.words[at];
        let Some(unit) = word.storable(Source::Value(expiring.value)) else { return false };
        let mut best = None;
        for (register, locations) in self.locations[..FIRST_SPILL_LOCATION].chunks(4).enumerate() {
            let distances = locations
                .iter()
                .filter_map(|location| Some(location.wanted_at?.abs_diff(expiring.wanted_at)));
            let affinity =
                distances.min().map_or(EMPTY_REGISTER_COST, |it| it.min(DISTANCE_COST_LIMIT));
            for (lane, location) in locations.iter().enumerate() {
                let destination = Destination::Register(register as u8);
                if location.free_from as usize <= at && word.can_store(destination, lane as u8) {
                    let opens_store = word.destinations[lane / 2].is_none();
                    let choice =
                        (affinity + NEW_STORE_COST * u32::from(opens_store), 4 * register + lane);
                    best = Some(best.map_or(choice, |best| choice.min(best)));
                }
            }
        }
        let Some((_, location)) = best else { return false };
        self.store(expiring, at, location, Store { unit, node: expiring.node, role: Role::Carry });
        true
    }

    fn spill(&mut self, expiring: Expiring, at: usize) -> Result<(), Refusal> {
        let unit =
            self.words[at].storable(Source::Value(expiring.value)).ok_or(rules::IN_FLIGHT)?;
        let wanted_locations = self.locations.len() / 4 + 1;
        let locations =
            (4 * wanted_locations).min(FIRST_SPILL_LOCATION + 4 * self.limits.spill_slots);
        let location = (FIRST_SPILL_LOCATION..locations).find(|&location| {
            let (word, (slot, lane)) = (&self.words[at], self.limits.spill_place(location));
            self.locations.get(location).is_none_or(|it| it.free_from as usize <= at)
                && word.can_store(Destination::Temporary, lane)
                && word.store_address.is_none_or(|it| it == address_of(slot))
        });
        let location = location.ok_or(rules::IN_FLIGHT)?;
        let source = address_of(self.limits.spill_place(location).0);
        let input = OpInput { source, negate: false, node: expiring.node };
        let request = Request { input, at, floor: 0, may_read_complex: true };
        self.set_store_address(request, Role::Spill, expiring.node)?;
        self.locations.extend_to((location + 1).next_multiple_of(4), LocationState::FREE);
        self.store(expiring, at, location, Store { unit, node: expiring.node, role: Role::Spill });
        Ok(())
    }

    fn store(&mut self, expiring: Expiring, at: usize, location: usize, store: Store) {
        let destination = match location {
            ..FIRST_SPILL_LOCATION => Destination::Register((location / 4) as u8),
            _ => Destination::Temporary,
        };
        self.words.change(at).add_store(destination, (location % 4) as u8, store);
        *self.locations.change(location) = LocationState::occupied(expiring.wanted_at);
        let storage =
            Storage { location: location as u16, stored: at as u32, last_fetch: at as u32 };
        self.change_value(expiring.value).storage = Some(storage);
        self.counts.in_flight -= 1;
    }
}

fn address_of(slot: u16) -> Source {
    Source::Constant(f32::from(slot).to_bits())
}
