//! The list scheduler: fills a block's words from first to last, taking operations in a given
//! order.
//!
//! **Invariant.** When a word is finished, every value that still has a reader has a location (a
//! register component or a temporary), or a copy in this word or the one before on a unit other
//! than `c`. So no value is ever lost, and no finished word is taken back. If the operations put
//! into a word leave no room to preserve the values that expire, that word alone starts again, and
//! preserves those first.
//!
//! **Termination.** The order is topological, so the first unplaced operation is always ready. Once
//! it has waited [`MAX_WAIT`] words, no other operation is placed. The words that follow then hold
//! only moves, so each can store an expiring value: to a register, or to memory if none is free.
//! When no value is left in flight, the words are empty, and any operation fits an empty word with
//! two empty ones before it, whose moves fetch what its own ports cannot. So each operation is
//! placed within [`STALL_LIMIT`] words of becoming the first.
//!
//! A run can still fail in two ways. Memory may be full. Or functions, which claim slots of later
//! words, may leave too few for the expiring values: never if at most two values are in flight,
//! since no function claims an adder. The search falls back on that limit.

use backend::schedule::{ONE_PER_WORD, OpId, OpMap};
use view::Rule;

use super::graph::{Graph, Kind, Source};
use super::place::Placement;
use super::table::{ReservationTable, Storage};
use super::word::{Refusal, Word};
use crate::isa::rules;

const MAX_WAIT: usize = 8;
/// Eleven values in flight reach locations at one every two words or faster, after three carries at
/// most.
const STALL_LIMIT: usize = MAX_WAIT + 64;
/// How many ranks past the first unplaced operation, and how many ready operations, a word
/// considers.
const WINDOW: usize = 512;
const CANDIDATES: usize = 32;

pub struct Policy {
    /// The operations, each after its predecessors, from the most urgent.
    pub order: Vec<OpId>,
    /// The most values that may be without a location.
    pub in_flight_limit: usize,
    /// Only stores may join a word in which another operation starts.
    pub one_per_word: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Ready { operation: OpId, at: usize, priority: i32 },
    Refused { operation: OpId, at: usize, rule: &'static Rule },
    Placed { operation: OpId, at: usize },
    Closed { at: usize },
}

/// A finished block.
pub struct Schedule {
    pub words: Vec<Word>,
    /// Where each operation's result is stored, if it is.
    pub storages: OpMap<Option<Storage>>,
    /// The word in which its stores have all landed.
    pub settled: usize,
    pub events: Vec<Event>,
}

impl Schedule {
    pub fn of(table: &ReservationTable, events: Vec<Event>) -> Self {
        Self {
            words: table.words[..table.counts.length].to_vec(),
            storages: table.storages().collect(),
            settled: table.counts.settled,
            events,
        }
    }
}

#[derive(Clone, Copy)]
struct Progress {
    rank: u32,
    /// How many of its edges come from operations that are not placed.
    waiting: u32,
    earliest: u32,
    /// The first word that may fetch its mutable sources.
    floor: u32,
    start: Option<u32>,
}

/// Gives up if the block cannot be made shorter than `too_long`.
pub fn run(
    table: &mut ReservationTable,
    graph: &Graph,
    policy: &Policy,
    too_long: usize,
    observe: bool,
) -> Option<Schedule> {
    table.clear(graph.operations.len());
    let mut run = Run::new(table, graph, policy, observe);
    let mut at = 0;
    while run.unplaced > 0 {
        // Stores may still go into the two words before this one.
        if run.table.counts.length >= too_long || at > too_long.saturating_add(2) {
            return None;
        }
        run.word(at).ok()?;
        at += 1;
    }
    let Run { table, events, .. } = run;
    (table.counts.length < too_long).then(|| Schedule::of(table, events.unwrap_or_default()))
}

struct Run<'a> {
    table: &'a mut ReservationTable,
    graph: &'a Graph,
    policy: &'a Policy,
    progress: OpMap<Progress>,
    /// A bit for each rank whose operation has no unplaced predecessor. Fillers and the branch have
    /// none.
    ready: Vec<u64>,
    fillers: Vec<OpId>,
    /// The rank of the first unplaced operation other than those, and the word in which it became
    /// first.
    first: usize,
    first_since: usize,
    unplaced: usize,
    /// With this many values live, only the first operation of a word may add one.
    live_limit: usize,
    /// The operations that have been placed since the last commit.
    fresh: Vec<OpId>,
    events: Option<Vec<Event>>,
}

impl<'a> Run<'a> {
    fn new(
        table: &'a mut ReservationTable,
        graph: &'a Graph,
        policy: &'a Policy,
        observe: bool,
    ) -> Self {
        let floor = table.limits.settled as u32;
        let operations = &graph.operations;
        let progress = operations.iter().map(|(id, operation)| {
            let must_wait =
                floor > 0 && operation.inputs.iter().any(|input| input.source.is_mutable());
            let earliest = if must_wait { floor } else { 0 };
            Progress {
                rank: 0,
                waiting: graph.dependences.edges_to(id).len() as u32,
                earliest,
                floor,
                start: None,
            }
        });
        let live_limit = table.limits.lanes.count_ones() as usize * 3 / 4 + 2;
        let mut run = Run {
            table,
            graph,
            policy,
            progress: progress.collect(),
            ready: vec![0; operations.len().div_ceil(64)],
            fillers: operations.keys().filter(|&id| graph.is_filler(id)).collect(),
            first: 0,
            first_since: 0,
            unplaced: operations.len(),
            live_limit,
            fresh: Vec::with_capacity(16),
            events: observe.then(Vec::new),
        };
        for (rank, &operation) in policy.order.iter().enumerate() {
            run.progress[operation].rank = rank as u32;
            if run.progress[operation].waiting == 0 {
                run.set_ready(operation, true);
            }
        }
        run.advance_first(0);
        run
    }

    fn is_listed(&self, operation: OpId) -> bool {
        !self.graph.is_filler(operation) && self.graph.operations[operation].kind != Kind::Branch
    }

    fn set_ready(&mut self, operation: OpId, is_ready: bool) {
        let rank = self.progress[operation].rank as usize;
        self.ready[rank / 64] &= !(1 << (rank % 64));
        self.ready[rank / 64] |= u64::from(is_ready && self.is_listed(operation)) << (rank % 64);
    }

    fn advance_first(&mut self, at: usize) {
        while let Some(&operation) = self.policy.order.get(self.first)
            && (self.progress[operation].start.is_some() || !self.is_listed(operation))
        {
            (self.first, self.first_since) = (self.first + 1, at);
        }
    }

    fn record(&mut self, event: Event) {
        if let Some(events) = &mut self.events {
            events.push(event);
        }
    }

    fn word(&mut self, at: usize) -> Result<(), Refusal> {
        if at > self.first_since + STALL_LIMIT {
            return Err(rules::REGISTERS_FULL);
        }
        self.table.words.extend_to(at + 4, Word::EMPTY);
        let (checkpoint, events) = (self.table.checkpoint(), self.events.as_ref().map(Vec::len));
        self.fill(at);
        if self.preserve_expiring_values(at).is_err() {
            self.table.roll_back(checkpoint);
            self.fresh.drain(..).for_each(|operation| self.progress[operation].start = None);
            self.events.iter_mut().zip(events).for_each(|(events, count)| events.truncate(count));
            self.preserve_expiring_values(at)?;
            self.fill(at);
        }
        self.release_successors(at);
        self.place_fillers(at);
        if self.unplaced == 1
            && let Some(branch) = self.graph.branch()
        {
            // If everything else is behind it, it need not wait for another round.
            self.try_operation(branch, at);
            self.release_successors(at);
        }
        self.record(Event::Closed { at });
        self.table.commit();
        Ok(())
    }

    /// Offers the word to the ready operations, in order.
    fn fill(&mut self, at: usize) {
        let is_stalled = at > self.first_since + MAX_WAIT;
        let end = self.ready.len().min((self.first + WINDOW).div_ceil(64));
        let mut considered = 0;
        for chunk in self.first / 64..end {
            let mut ranks = self.ready[chunk];
            while ranks != 0 && considered < CANDIDATES {
                let rank = 64 * chunk + ranks.trailing_zeros() as usize;
                ranks &= ranks - 1;
                let operation = self.policy.order[rank];
                if self.progress[operation].earliest as usize > at {
                    self.record(Event::Refused { operation, at, rule: rules::DEPENDENCE });
                    continue;
                }
                self.record(Event::Ready {
                    operation,
                    at,
                    priority: (self.graph.operations.len() - rank) as i32,
                });
                match self.reason_to_defer(operation, considered, is_stalled) {
                    Some(rule) => self.record(Event::Refused { operation, at, rule }),
                    None if self.graph.operations[operation].kind.is_store() => {
                        self.try_store(operation, at)
                    }
                    None => _ = self.try_operation(operation, at),
                }
                considered += 1;
            }
        }
    }

    /// The compiler's own reason to hold an operation back, when `ahead` others have been
    /// considered.
    fn reason_to_defer(&self, operation: OpId, ahead: usize, is_stalled: bool) -> Option<Refusal> {
        if is_stalled && self.progress[operation].rank as usize != self.first {
            return Some(rules::OLDEST_FIRST);
        }
        let computes = |operation: &OpId| !self.graph.operations[*operation].kind.is_store();
        if self.policy.one_per_word && computes(&operation) && self.fresh.iter().any(computes) {
            return Some(ONE_PER_WORD);
        }
        let counts = self.table.counts;
        let has_too_many_live = counts.live >= self.live_limit && ahead > 0;
        let has_too_many_in_flight = counts.in_flight >= self.policy.in_flight_limit;
        if !(has_too_many_live || has_too_many_in_flight)
            || !self.graph.operations[operation].kind.has_value()
        {
            return None;
        }
        let last_reads = || {
            let states =
                self.graph.operations[operation].values_read().map(|value| self.table.value(value));
            states.filter(|state| state.uses == 1)
        };
        if has_too_many_in_flight && last_reads().all(|state| state.storage.is_some()) {
            return Some(rules::IN_FLIGHT);
        }
        (has_too_many_live && last_reads().next().is_none()).then_some(rules::REGISTER_PRESSURE)
    }

    fn try_operation(&mut self, operation: OpId, at: usize) -> bool {
        let Progress { earliest, floor, .. } = self.progress[operation];
        let placement = Placement {
            id: operation,
            operation: &self.graph.operations[operation],
            at,
            floor: floor as usize,
            unit: None,
        };
        let result = if at < earliest as usize {
            Err(rules::DEPENDENCE)
        } else {
            self.table.place(placement)
        };
        match result {
            Ok(()) => {
                self.progress[operation].start = Some(at as u32);
                self.fresh.push(operation);
                self.record(Event::Placed { operation, at });
            }
            Err(rule) => self.record(Event::Refused { operation, at, rule }),
        }
        result.is_ok()
    }

    /// A store is free in a word that has its value, and cheap in a slot that is already behind.
    fn try_store(&mut self, operation: OpId, at: usize) {
        if !self.try_attaching(operation) && (at == 0 || !self.try_operation(operation, at - 1)) {
            self.try_operation(operation, at);
        }
    }

    fn try_attaching(&mut self, operation: OpId) -> bool {
        let source @ Source::Value(value) = self.graph.operations[operation].inputs[0].source
        else {
            return false;
        };
        let Some(start) = self.progress[value].start else { return false };
        let at = start as usize + self.graph.operations[value].kind.latency() - 1;
        self.table.words[at].storable(source).is_some() && self.try_operation(operation, at)
    }

    fn preserve_expiring_values(&mut self, at: usize) -> Result<(), Refusal> {
        self.table.preserve_expiring_values(self.graph, at, |operation| {
            let Progress { start, rank, .. } = self.progress[operation];
            start.is_none().then_some(rank)
        })
    }

    /// Makes the placements final. A store that becomes ready joins its producer's word at once.
    fn release_successors(&mut self, at: usize) {
        let graph = self.graph;
        let mut next = 0;
        while let Some(&operation) = self.fresh.get(next) {
            next += 1;
            self.unplaced -= 1;
            self.set_ready(operation, false);
            let start = self.progress[operation].start.expect("a fresh operation has been placed");
            for edge in graph.dependences.edges_from(operation) {
                let (successor, reached) = (edge.to, start + edge.distance);
                let progress = &mut self.progress[successor];
                progress.waiting -= 1;
                progress.earliest = progress.earliest.max(reached);
                if graph.binds_fetches(edge) {
                    progress.floor = progress.floor.max(reached);
                }
                if progress.waiting == 0
                    && !(graph.operations[successor].kind.is_store()
                        && self.try_attaching(successor))
                {
                    self.set_ready(successor, true);
                }
            }
        }
        self.fresh.clear();
        self.advance_first(at);
    }

    /// Fillers take what is left of the word two back, which no other operation will want any more.
    fn place_fillers(&mut self, at: usize) {
        let are_last = self.first == self.graph.operations.len();
        let end = if are_last { at + 1 } else { at.saturating_sub(1) };
        let mut fillers = std::mem::take(&mut self.fillers);
        for word in at.saturating_sub(2)..end {
            let mut refusals = 0;
            fillers.retain(|&operation| {
                let is_kept = refusals == CANDIDATES || !self.try_operation(operation, word);
                refusals = CANDIDATES.min(refusals + usize::from(is_kept));
                is_kept
            });
        }
        self.fillers = fillers;
        if are_last && !self.fresh.is_empty() {
            self.first_since = at;
        }
        self.release_successors(at);
    }
}
