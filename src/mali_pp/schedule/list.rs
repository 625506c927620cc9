//! The list scheduler: fills one word after another, from the top of a block.
//!
//! The first operation of the base order that is not yet placed is the *head*. Only the head may
//! push values out of registers. A later operation may go ahead of it if that leaves room for every
//! operation in between.

use std::cmp::Reverse;

use backend::schedule::{OpId, OpMap};
use base::trace::Observer;
use cranelift_entity::SecondaryMap;
use view::{Decision, OriginId, Rule, Sort};

use super::evict::NextUses;
use super::fit::Goal;
use super::graph::{Graph, Use, ValueId};
use super::order::Order;
use super::pressure::{Pressure, Remaining};
use super::state::State;
use super::word::{Refusal, Word, Work};
use crate::ir::Op;
use crate::isa::Unit;
use crate::regalloc::{LaneSet, Request};

/// How far past the head the scheduler looks, which keeps its time linear.
const WINDOW: usize = 48;
/// After this many evictions, or words without an operation, the registers count as too few for
/// the head.
const STALL_LIMIT: u32 = 200;

/// How far past the head an operation may have a spilled operand fetched.
const FETCH_AHEAD: usize = 8;
/// The uses of a value that are weighed when choosing what to evict.
const USES_CONSIDERED: usize = 16;
/// A value with a copy on the stack is cheap to evict again, so it may go a little past the
/// capacity.
const FILL_ALLOWANCE: Pressure = Pressure { lanes: 6, halves: 2 };

const LOOKAHEAD_PRESSURE: &Rule = &Rule::new(
    "register-pressure",
    "Starting it this early would leave too few registers for the operations before it.",
);

/// One way of scheduling a block.
#[derive(Clone, Copy)]
pub struct Strategy<'a> {
    pub order: &'a Order,
    /// Without priorities, operations are tried in order.
    pub priorities: Option<&'a OpMap<u32>>,
    /// How far the pressure may rise by running ahead.
    pub capacity: Pressure,
    pub registers: u8,
    /// The head evicts as soon as it finds no room, not only when nothing else can be done.
    pub evicts_early: bool,
    pub one_per_word: bool,
}

#[derive(Clone)]
pub struct Schedule {
    pub words: Vec<Word>,
    pub stack_slots: u32,
    /// They are kept only for an observer.
    pub evictions: Vec<Eviction>,
}

/// A value that was spilled while this word was open, and the others that were in registers.
#[derive(Clone)]
pub struct Eviction {
    pub word: u32,
    pub value: ValueId,
    pub competitors: Vec<ValueId>,
    pub next_uses: NextUses,
}

impl Schedule {
    /// The number of words. A word cannot both stop and branch, so an empty one may have to follow.
    pub fn length(&self, graph: &Graph) -> u32 {
        let branches = |word: &Word| {
            let work = word.in_unit(Unit::Branch).map(|index| word.entries[index].work);
            matches!(work, Some(Work::Part(part)) if graph.parts[part].op != Op::Discard)
        };
        let needs_stop = graph.stops && self.words.last().is_none_or(branches);
        self.words.len() as u32 + u32::from(needs_stop)
    }

    /// The operations in the order in which they were placed.
    pub fn sequence(&self, graph: &Graph) -> Vec<OpId> {
        let entries = self.words.iter().flat_map(|word| &word.entries);
        let mut sequence = Vec::from_iter(entries.filter_map(|entry| match entry.work {
            Work::Part(part) => Some(graph.parts[part].operation),
            _ => None,
        }));
        sequence.dedup();
        sequence
    }

    /// The number of spills and fills.
    pub fn transfers(&self) -> usize {
        self.words.iter().map(Word::transfers).sum()
    }
}

#[derive(Clone, Copy)]
struct Progress {
    /// How many of its predecessors are not placed.
    waiting: u32,
    is_placed: bool,
    /// The last word that refused it.
    refused_by: Option<u32>,
    /// The last word for which the observer heard that it is ready.
    reported_in: Option<u32>,
}

#[derive(Clone, Copy)]
struct Candidate {
    priority: i32,
    position: usize,
    /// The highest pressure among the operations before it in the order.
    peak: Pressure,
}

pub struct Scheduler<'a> {
    graph: &'a Graph,
    strategy: Strategy<'a>,
    observer: &'a mut Observer,
    pub state: State<'a>,
    operations: OpMap<Progress>,
    /// For each value, how many of its first operations are all placed.
    first_pending: SecondaryMap<ValueId, usize>,
    /// The head's position in the order.
    head: usize,
    pub word: Word,
    /// The values of the open word's operations, and the pressure after them.
    touched: Vec<ValueId>,
    pressure: Pressure,
    candidates: Vec<Candidate>,
    /// These two count from the last time that an operation was placed.
    evictions: u32,
    idle_words: u32,
    spills: Vec<Eviction>,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        graph: &'a Graph,
        remaining: &Remaining,
        strategy: Strategy<'a>,
        observer: &'a mut Observer,
    ) -> Self {
        let progress = |operation| Progress {
            waiting: graph.dependences.edges_to(operation).len() as u32,
            is_placed: false,
            refused_by: None,
            reported_in: None,
        };
        let state = State::new(graph, remaining, strategy.registers);
        Scheduler {
            graph,
            strategy,
            observer,
            pressure: state.pressure(),
            state,
            operations: graph.dependences.table(progress),
            first_pending: SecondaryMap::new(),
            head: 0,
            word: Word::default(),
            touched: Vec::new(),
            candidates: Vec::new(),
            evictions: 0,
            idle_words: 0,
            spills: Vec::new(),
        }
    }

    /// Schedules what is left. Fails only if there are too few registers for some single operation.
    pub fn finish(mut self) -> Option<Schedule> {
        while let Some(goal) = self.next_goal() {
            if !(self.place_best_candidate() || self.force(goal)) {
                self.idle_words += 1;
                if self.word.entries.is_empty() || self.idle_words > STALL_LIMIT {
                    return None;
                }
                self.close_word();
            }
        }
        if !self.word.entries.is_empty() {
            self.close_word();
        }
        let stack_slots = self.state.stack_size();
        Some(Schedule { stack_slots, words: self.state.words, evictions: self.spills })
    }

    /// The words so far, with the open one last.
    pub fn unfinished(mut self) -> Schedule {
        let stack_slots = self.state.stack_size();
        self.state.words.push(self.word);
        Schedule { stack_slots, words: self.state.words, evictions: self.spills }
    }

    pub fn word_number(&self) -> u32 {
        self.state.words.len() as u32
    }

    /// The next goal is the head. After the last operation it is to reload each spilled value that
    /// later blocks need, and then to place the terminator.
    pub fn next_goal(&self) -> Option<Goal> {
        if let Some(&operation) = self.strategy.order.operations.get(self.head) {
            return Some(Goal::Operation(operation));
        }
        let is_spilled = |&&value: &&ValueId| {
            let location = self.state.values[value];
            location.place.is_none() && location.stacked.is_some() && !self.word.touches(value)
        };
        let spilled = self.state.live_out.iter().find(is_spilled);
        let restore = spilled.map(|&value| Goal::Fetch(Use { value, lanes: 0 }));
        let terminator =
            self.graph.terminator.filter(|operation| !self.operations[*operation].is_placed);
        restore.or(terminator.map(Goal::Operation))
    }

    fn change(&self, operation: OpId) -> Pressure {
        let is_held = |value: ValueId| {
            self.state.values[value].place.is_some()
                || (self.touched.contains(&value) && self.state.values[value].stacked.is_none())
        };
        self.state.remaining.change(self.graph, &self.graph.operations[operation], is_held)
    }

    /// The ready operations in the window that the open word has not refused, best first.
    fn find_candidates(&mut self) {
        let Strategy { order, priorities, .. } = self.strategy;
        let (mut pressure, mut peak) = (self.pressure, self.pressure);
        self.candidates.clear();
        let (word, ahead) = (self.word_number(), order.operations.iter().zip(&order.changes));
        for (position, (&operation, &change)) in ahead.enumerate().skip(self.head).take(WINDOW) {
            let Progress { waiting, is_placed, refused_by, .. } = self.operations[operation];
            if is_placed {
                continue;
            }
            if waiting == 0 && refused_by != Some(word) {
                let priority = priorities.map_or(-(position as i32), |it| it[operation] as i32);
                self.candidates.push(Candidate { priority, position, peak });
            }
            pressure += change;
            peak = peak.max(pressure);
        }
        self.candidates.order_by_key(|it| Reverse(it.priority));
    }

    /// Whether an operation would leave room for those that it overtakes.
    fn may_overtake(&self, operation: OpId, peak: Pressure) -> bool {
        let capacity = self.strategy.capacity;
        (peak + Pressure::of_registers(1)).fits(capacity) || {
            let change = self.change(operation);
            !change.grows() || (peak + change).fits(capacity)
        }
    }

    fn place_best_candidate(&mut self) -> bool {
        self.find_candidates();
        if self.observer.is_attached() {
            self.report_candidates();
        }
        for index in 0..self.candidates.len() {
            let Candidate { position, peak, .. } = self.candidates[index];
            let (operation, word) = (self.strategy.order.operations[position], self.word_number());
            // An attempt tests the units too, but here the test can save the dearer one of pressure.
            let has_units = self.state.check_units(&self.word, operation);
            if has_units.is_ok() && position != self.head && !self.may_overtake(operation, peak) {
                self.report_refusal(operation, LOOKAHEAD_PRESSURE);
                continue;
            }
            let Err(refusal) = has_units.and_then(|()| self.attempt(Goal::Operation(operation)))
            else {
                return true;
            };
            self.operations[operation].refused_by = Some(word);
            self.report_refusal(operation, refusal.rule());
            if let Refusal::Absent(used) = refusal
                && self.evictions == 0
                && (self.state.is_varying(used.value) || position <= self.head + FETCH_AHEAD)
                && (self.pressure + Pressure::of(used.lanes)).fits(self.strategy.capacity)
                && self.attempt(Goal::Fetch(used)).is_ok()
            {
                return true;
            }
        }
        false
    }

    /// Puts the goal in the open word if it fits there. It evicts nothing but idle varyings.
    pub fn attempt(&mut self, goal: Goal) -> Result<(), Refusal> {
        let change = match goal {
            Goal::Operation(_) if self.strategy.one_per_word && self.word.has_part() => {
                return Err(Refusal::OnePerWord);
            }
            Goal::Operation(operation) => self.change(operation),
            Goal::Fetch(used) => Pressure::of(self.state.values[used.value].live),
        };
        while let Err(refusal) = self.state.fit(&mut self.word, goal) {
            let is_needed = |value| match goal {
                Goal::Operation(operation) => {
                    self.graph.operations[operation].touches.iter().any(|it| it.value == value)
                }
                Goal::Fetch(_) => false,
            };
            match refusal {
                Refusal::NoRoom(..) if self.state.drop_idle_varyings(&self.word, is_needed) => {}
                // A varying that was loaded without some lanes is loaded afresh.
                Refusal::Absent(used) if self.may_load_afresh(used.value, goal) => {
                    self.evictions += u32::from(self.state.values[used.value].is_prefetched);
                    self.state.release(used.value);
                }
                _ => return Err(refusal),
            }
        }
        self.pressure += change;
        if let Goal::Operation(operation) = goal {
            self.mark_placed(operation);
        }
        Ok(())
    }

    /// Only the head may take away what another operation waits for, or two could take turns for
    /// ever.
    fn may_load_afresh(&self, value: ValueId, goal: Goal) -> bool {
        let location = self.state.values[value];
        let is_head = matches!((goal, self.next_goal()), (Goal::Operation(a), Some(Goal::Operation(b))) if a == b);
        self.state.is_varying(value)
            && location.place.is_some()
            && !self.word.touches(value)
            && (is_head || !location.is_prefetched)
    }

    fn mark_placed(&mut self, id: OpId) {
        let operation = &self.graph.operations[id];
        let word = self.word_number();
        self.report(id, |node| Decision::Chosen { node, word });
        self.operations[id].is_placed = true;
        self.graph.dependences.successors(id).for_each(|next| self.operations[next].waiting -= 1);
        for &Use { value, .. } in &operation.touches {
            self.touched.push(value);
            let rest = self.graph.values[value].operations[self.first_pending[value]..].iter();
            self.first_pending[value] +=
                rest.take_while(|it| self.operations[**it].is_placed).count();
        }
        let order = &self.strategy.order.operations;
        while order.get(self.head).is_some_and(|operation| self.operations[*operation].is_placed) {
            self.head += 1;
        }
        (self.evictions, self.idle_words) = (0, 0);
    }

    /// Places the goal or fetches one of its operands, evicting if need be. Fails if it must wait
    /// for the next word.
    fn force(&mut self, goal: Goal) -> bool {
        let may_evict = self.word.entries.is_empty() || self.strategy.evicts_early;
        loop {
            let outcome = self.attempt(goal);
            if let (Goal::Operation(operation), Err(refusal)) = (goal, outcome) {
                self.report_refusal(operation, refusal.rule());
            }
            let outcome = match outcome {
                Err(Refusal::Absent(used)) => self.attempt(Goal::Fetch(used)),
                outcome => outcome,
            };
            let Err(Refusal::NoRoom(request, busy)) = outcome else { return outcome.is_ok() };
            if !may_evict || !self.make_room(request, busy) {
                return false;
            }
            // An evicted value may have to be back in its register before the terminator.
            if matches!(goal, Goal::Operation(operation) if self.graph.terminator == Some(operation))
            {
                return true;
            }
        }
    }

    /// Evicts what stands in the way of a request, if anything can go.
    pub fn make_room(&mut self, request: Request, busy: LaneSet) -> bool {
        if self.evictions >= STALL_LIMIT {
            return false;
        }
        self.evictions += 1;
        let victims = self.state.victims(&self.word, (request, busy), |it| self.next_uses(it));
        victims.is_some_and(|victims| victims.into_iter().all(|value| self.evict(value)))
    }

    fn next_uses(&self, value: ValueId) -> NextUses {
        let order = self.strategy.order;
        let operations = &self.graph.values[value].operations[self.first_pending[value]..];
        let pending = operations.iter().filter(|operation| !self.operations[**operation].is_placed);
        let positions = pending.take(USES_CONSIDERED).map(|operation| order.positions[*operation]);
        let (next, uses) = positions
            .fold((order.operations.len() as u32, 0), |(next, uses), position| {
                (next.min(position), uses + 1)
            });
        NextUses { distance: next - self.head as u32, uses }
    }

    /// A spill that this word loads anyway stays in a register if it is needed again and there is
    /// room.
    fn keep_loaded_spill(&mut self) {
        if self.word.stack_slot.is_none() {
            return;
        }
        for index in 0..self.touched.len() {
            let value = self.touched[index];
            let slot = self.state.values[value].stacked.map(|stacked| stacked.slot);
            if slot != self.word.stack_slot {
                continue;
            }
            let (lanes, next_uses) = (self.state.remaining.live(value), self.next_uses(value));
            let peak =
                self.peak_until(self.head + next_uses.distance as usize) + Pressure::of(lanes);
            if next_uses.uses > 0 && peak.fits(self.strategy.capacity + FILL_ALLOWANCE) {
                _ = self.attempt(Goal::Fetch(Use { value, lanes }));
            }
        }
    }

    /// The highest pressure up to a position, if the rest goes in order.
    fn peak_until(&self, end: usize) -> Pressure {
        let order = self.strategy.order;
        let pending = (self.head..end.min(self.head + WINDOW))
            .filter(|&it| !self.operations[order.operations[it]].is_placed);
        let rise = |(pressure, peak): (Pressure, Pressure), position: usize| {
            let pressure = pressure + order.changes[position];
            (pressure, peak.max(pressure))
        };
        pending.fold((self.pressure, self.pressure), rise).1
    }

    fn evict(&mut self, value: ValueId) -> bool {
        let (is_spill, before) = (self.state.needs_store(value), self.state.pressure());
        while !self.state.evict(value) {
            if !self.word.entries.is_empty() {
                return false;
            }
            let word = self.word_number();
            self.observer.report(|| Decision::Closed { word });
            self.state.close(Word::default(), &[]);
        }
        self.pressure += self.state.pressure() - before;
        if is_spill && self.observer.is_attached() {
            let competitors = self.state.in_registers.to_vec();
            let next_uses = self.next_uses(value);
            self.spills.push(Eviction { word: self.word_number(), value, competitors, next_uses });
        }
        true
    }

    pub fn close_word(&mut self) {
        self.keep_loaded_spill();
        let (word, number) = (std::mem::take(&mut self.word), self.word_number());
        for entry in &word.entries {
            if let (Work::Part(part), Some(unit)) = (entry.work, entry.unit) {
                let node = || self.graph.parts[part].origin.id();
                self.observer.report(|| Decision::Placed {
                    node: node(),
                    word: number,
                    slot: unit as u32,
                });
            }
        }
        self.observer.report(|| Decision::Closed { word: number });
        self.state.close(word, &self.touched);
        self.touched.clear();
        self.pressure = self.state.pressure();
    }

    /// Reports about each part of an operation.
    fn report(&mut self, operation: OpId, decision: impl Fn(OriginId) -> Decision) {
        if self.observer.is_attached() {
            for part in self.graph.operations[operation].parts() {
                let node = self.graph.parts[part].origin.id();
                self.observer.report(|| decision(node));
            }
        }
    }

    fn report_candidates(&mut self) {
        let word = self.word_number();
        for index in 0..self.candidates.len() {
            let Candidate { priority, position, .. } = self.candidates[index];
            let operation = self.strategy.order.operations[position];
            if self.operations[operation].reported_in.replace(word) != Some(word) {
                self.report(operation, |node| Decision::Ready { node, word, priority });
            }
        }
    }

    fn report_refusal(&mut self, operation: OpId, rule: &Rule) {
        let word = self.word_number();
        self.report(operation, |node| Decision::Refused {
            node,
            word,
            slot: None,
            rule: rule.clone(),
        });
    }
}
