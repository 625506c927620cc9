//! Saves a result that is about to vanish: by a register, else by a move, else by a temporary.
//!
//! The store is added to the word that computed the value, two words back, so only values that
//! turn out to need a register get one.

use super::board::{Board, FIRST_SPILL_HOME, HomeState, Stay};
use super::graph::{Source, Task, TaskInput};
use super::route::Request;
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
struct Due {
    value: usize,
    node: NodeId,
    /// The rank of its next reader.
    wanted_at: u32,
}

impl Board {
    /// Saves every value that word `at` is the last to see. `rank` is that of a task still to be placed.
    pub fn rescue_due_values(
        &mut self,
        tasks: &[Task],
        at: usize,
        rank: impl Fn(usize) -> Option<u32>,
    ) -> Result<(), Refusal> {
        // The result of complex1 cannot be stored, so it has the first claim on a move.
        for unit in [Unit::Mul0, Unit::Mul1, Unit::Add0, Unit::Add1, Unit::Pass] {
            let Some(value) = self.due(at, unit) else { continue };
            let ranks = tasks[value].successors.iter().filter_map(|it| rank(it.to as usize));
            let wanted_at = ranks.min().unwrap_or(0);
            self.rescue(Due { value, node: tasks[value].node, wanted_at }, at)?;
        }
        Ok(())
    }

    /// The value that `unit` had two words before `at`, if nothing would hold it afterwards.
    fn due(&self, at: usize, unit: Unit) -> Option<usize> {
        let result = self.words[at.checked_sub(2)?].results[unit as usize];
        let Some(Source::Value(value)) = result else { return None };
        let state = &self.values[value as usize];
        let repeats =
            |at: usize| self.words[at].results[..Unit::Complex as usize].contains(&result);
        let is_safe = state.uses == 0 || state.stay.is_some() || repeats(at - 1) || repeats(at);
        (!is_safe).then_some(value as usize)
    }

    fn rescue(&mut self, due: Due, at: usize) -> Result<(), Refusal> {
        if self.store_in_register(due, at - 2).is_some() {
            return Ok(());
        }
        let is_tired = self.values[due.value].carries >= CARRIES_BEFORE_SPILL;
        if is_tired && !self.has_free_register() && self.spill(due, at - 2).is_ok() {
            return Ok(());
        }
        let source = Source::Value(due.value as u32);
        let input = TaskInput { source, negate: false, node: due.node };
        for at in [at - 1, at] {
            let request = Request { input, at, floor: 0, may_read_complex: true };
            if self.add_move(request, false).is_ok() {
                self.values.change(due.value).carries += 1;
                return Ok(());
            }
        }
        if self.has_free_register() { Err(rules::IN_FLIGHT) } else { self.spill(due, at - 2) }
    }

    fn has_free_register(&self) -> bool {
        let is_free =
            |lane: usize| self.room.lanes >> lane & 1 != 0 && self.homes[lane].wanted_at.is_none();
        (0..FIRST_SPILL_HOME).any(is_free)
    }

    fn store_in_register(&mut self, due: Due, at: usize) -> Option<()> {
        let word = &self.words[at];
        let unit = word.storable(Source::Value(due.value as u32))?;
        let mut best = None;
        for (register, homes) in self.homes[..FIRST_SPILL_HOME].chunks(4).enumerate() {
            let distances =
                homes.iter().filter_map(|home| Some(home.wanted_at?.abs_diff(due.wanted_at)));
            let affinity =
                distances.min().map_or(EMPTY_REGISTER_COST, |it| it.min(DISTANCE_COST_LIMIT));
            for (lane, home) in homes.iter().enumerate() {
                let destination = Destination::Register(register as u8);
                if home.free_from as usize <= at && word.can_store(destination, lane as u8) {
                    let opens_store = word.destinations[lane / 2].is_none();
                    let choice =
                        (affinity + NEW_STORE_COST * u32::from(opens_store), 4 * register + lane);
                    best = Some(best.map_or(choice, |best| choice.min(best)));
                }
            }
        }
        let (_, home) = best?;
        self.settle(due, at, home, Store { unit, node: due.node, role: Role::Carry });
        Some(())
    }

    fn spill(&mut self, due: Due, at: usize) -> Result<(), Refusal> {
        let unit =
            self.words[at].storable(Source::Value(due.value as u32)).ok_or(rules::IN_FLIGHT)?;
        let wanted_homes = self.homes.len() / 4 + 1;
        let homes = (4 * wanted_homes).min(FIRST_SPILL_HOME + 4 * self.room.spill_slots);
        let home = (FIRST_SPILL_HOME..homes).find(|&home| {
            let (word, (slot, lane)) = (&self.words[at], self.room.spill_place(home));
            self.homes.get(home).is_none_or(|it| it.free_from as usize <= at)
                && word.can_store(Destination::Temporary, lane)
                && word.store_address.is_none_or(|it| it == address_of(slot))
        });
        let home = home.ok_or(rules::IN_FLIGHT)?;
        let source = address_of(self.room.spill_place(home).0);
        let input = TaskInput { source, negate: false, node: due.node };
        let request = Request { input, at, floor: 0, may_read_complex: true };
        self.set_store_address(request, Role::Spill, due.node)?;
        self.homes.extend_to((home + 1).next_multiple_of(4), HomeState::FREE);
        self.settle(due, at, home, Store { unit, node: due.node, role: Role::Spill });
        Ok(())
    }

    fn settle(&mut self, due: Due, at: usize, home: usize, store: Store) {
        let destination = match home {
            ..FIRST_SPILL_HOME => Destination::Register((home / 4) as u8),
            _ => Destination::Temporary,
        };
        self.words.change(at).add_store(destination, (home % 4) as u8, store);
        *self.homes.change(home) = HomeState::occupied(due.wanted_at);
        let stay = Stay { home: home as u16, stored: at as u32, last_fetch: at as u32 };
        self.values.change(due.value).stay = Some(stay);
        self.counts.homeless -= 1;
    }
}

fn address_of(slot: u16) -> Source {
    Source::Constant(f32::from(slot).to_bits())
}
