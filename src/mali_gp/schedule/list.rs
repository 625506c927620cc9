//! The list scheduler: fills a block's words from first to last, taking tasks in a given order.
//!
//! **Invariant.** When a word is finished, every value that still has a reader has a home (a
//! register component or a temporary), or a copy in this word or the one before on a unit other
//! than `c`. So no value is ever lost, and no finished word is taken back. If the tasks put into a
//! word leave no room to rescue the values that are due, that word alone starts again, rescues first.
//!
//! **Termination.** The order is topological, so the first unplaced task is always ready. Once it
//! has waited [`PATIENCE`] words, no other task is placed. The words that follow then hold only
//! moves, so each can store a due value: to a register, or to memory if none is free. When no value
//! is left in flight, the words are empty, and any task fits an empty word with two empty ones
//! before it, whose moves fetch what its own ports cannot. So each task is placed within
//! [`STALL_LIMIT`] words of becoming the first.
//!
//! A run can still fail in two ways. Memory may be full. Or functions, which claim slots of later
//! words, may leave too few for the due values: never if at most two values are in flight, since no
//! function claims an adder. The search falls back on that limit.

use backend::study::ONE_PER_WORD;
use view::Rule;

use super::board::{Board, Stay};
use super::graph::{Kind, Source, Task};
use super::place::Placement;
use super::word::{Refusal, Word};
use crate::isa::rules;

const PATIENCE: usize = 8;
/// Eleven values in flight reach homes at one every two words or faster, after three carries at most.
const STALL_LIMIT: usize = PATIENCE + 64;
/// How many ranks past the first unplaced task, and how many ready tasks, a word considers.
const WINDOW: usize = 512;
const CANDIDATES: usize = 32;

pub struct Policy {
    /// The tasks, each after its predecessors, from the most urgent.
    pub order: Vec<u32>,
    /// The most values that may be without a home.
    pub in_flight_limit: usize,
    /// Only stores may join a word in which another task starts.
    pub one_per_word: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Ready { task: usize, at: usize, priority: i32 },
    Refused { task: usize, at: usize, rule: &'static Rule },
    Placed { task: usize, at: usize },
    Closed { at: usize },
}

/// A finished block.
pub struct Outcome {
    pub words: Vec<Word>,
    /// By task: its value's home.
    pub stays: Vec<Option<Stay>>,
    /// The word in which its stores have all landed.
    pub settled: usize,
    pub events: Vec<Event>,
}

impl Outcome {
    pub fn of(board: &Board, events: Vec<Event>) -> Self {
        Self {
            words: board.words[..board.counts.length].to_vec(),
            stays: board.values.iter().map(|value| value.stay).collect(),
            settled: board.counts.settled,
            events,
        }
    }
}

#[derive(Clone, Copy)]
struct Progress {
    rank: u32,
    /// Its predecessors that are not placed.
    waiting: u32,
    earliest: u32,
    floor: u32,
    start: Option<u32>,
}

/// Gives up if the block cannot be made shorter than `too_long`.
pub fn run(
    board: &mut Board,
    tasks: &[Task],
    policy: &Policy,
    too_long: usize,
    observe: bool,
) -> Option<Outcome> {
    board.clear(tasks.len());
    let mut run = Run::new(board, tasks, policy, observe);
    let mut at = 0;
    while run.unplaced > 0 {
        // Stores may still go into the two words before this one.
        if run.board.counts.length >= too_long || at > too_long.saturating_add(2) {
            return None;
        }
        run.word(at).ok()?;
        at += 1;
    }
    let Run { board, events, .. } = run;
    (board.counts.length < too_long).then(|| Outcome::of(board, events.unwrap_or_default()))
}

struct Run<'a> {
    board: &'a mut Board,
    tasks: &'a [Task],
    policy: &'a Policy,
    progress: Vec<Progress>,
    /// A bit for each rank whose task has no unplaced predecessor. Fillers and the branch have none.
    ready: Vec<u64>,
    fillers: Vec<usize>,
    /// The rank of the first unplaced task other than those, and the word in which it became first.
    first: usize,
    first_since: usize,
    unplaced: usize,
    /// With this many values live, only the first task of a word may add one.
    live_limit: usize,
    /// The tasks that have been placed since the last commit.
    fresh: Vec<usize>,
    events: Option<Vec<Event>>,
}

impl<'a> Run<'a> {
    fn new(board: &'a mut Board, tasks: &'a [Task], policy: &'a Policy, observe: bool) -> Self {
        let floor = board.room.settled as u32;
        let progress = tasks.iter().map(|task| {
            let must_wait = floor > 0 && task.inputs.iter().any(|input| input.source.is_mutable());
            let earliest = if must_wait { floor } else { 0 };
            Progress { rank: 0, waiting: task.predecessors, earliest, floor, start: None }
        });
        let live_limit = board.room.lanes.count_ones() as usize * 3 / 4 + 2;
        let mut run = Run {
            board,
            tasks,
            policy,
            progress: progress.collect(),
            ready: vec![0; tasks.len().div_ceil(64)],
            fillers: (0..tasks.len()).filter(|&task| tasks[task].is_filler()).collect(),
            first: 0,
            first_since: 0,
            unplaced: tasks.len(),
            live_limit,
            fresh: Vec::with_capacity(16),
            events: observe.then(Vec::new),
        };
        for (rank, &task) in policy.order.iter().enumerate() {
            run.progress[task as usize].rank = rank as u32;
            if tasks[task as usize].predecessors == 0 {
                run.set_ready(task as usize, true);
            }
        }
        run.advance_first(0);
        run
    }

    fn is_listed(&self, task: usize) -> bool {
        !self.tasks[task].is_filler() && self.tasks[task].kind != Kind::Branch
    }

    fn set_ready(&mut self, task: usize, is_ready: bool) {
        let rank = self.progress[task].rank as usize;
        self.ready[rank / 64] &= !(1 << (rank % 64));
        self.ready[rank / 64] |= u64::from(is_ready && self.is_listed(task)) << (rank % 64);
    }

    fn advance_first(&mut self, at: usize) {
        while let Some(&task) = self.policy.order.get(self.first)
            && (self.progress[task as usize].start.is_some() || !self.is_listed(task as usize))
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
        self.board.words.extend_to(at + 4, Word::EMPTY);
        let (checkpoint, events) = (self.board.checkpoint(), self.events.as_ref().map(Vec::len));
        self.fill(at);
        if self.rescue_due_values(at).is_err() {
            self.board.roll_back(checkpoint);
            self.fresh.drain(..).for_each(|task| self.progress[task].start = None);
            self.events.iter_mut().zip(events).for_each(|(events, count)| events.truncate(count));
            self.rescue_due_values(at)?;
            self.fill(at);
        }
        self.release_successors(at);
        self.place_fillers(at);
        if self.unplaced == 1 && self.tasks[self.tasks.len() - 1].kind == Kind::Branch {
            // If everything else is behind it, it need not wait for another round.
            self.try_task(self.tasks.len() - 1, at);
            self.release_successors(at);
        }
        self.record(Event::Closed { at });
        self.board.commit();
        Ok(())
    }

    /// Offers the word to the ready tasks, in order.
    fn fill(&mut self, at: usize) {
        let is_stalled = at > self.first_since + PATIENCE;
        let end = self.ready.len().min((self.first + WINDOW).div_ceil(64));
        let mut considered = 0;
        for chunk in self.first / 64..end {
            let mut ranks = self.ready[chunk];
            while ranks != 0 && considered < CANDIDATES {
                let rank = 64 * chunk + ranks.trailing_zeros() as usize;
                ranks &= ranks - 1;
                let task = self.policy.order[rank] as usize;
                if self.progress[task].earliest as usize > at {
                    self.record(Event::Refused { task, at, rule: rules::DEPENDENCE });
                    continue;
                }
                self.record(Event::Ready { task, at, priority: (self.tasks.len() - rank) as i32 });
                match self.restraint(task, considered, is_stalled) {
                    Some(rule) => self.record(Event::Refused { task, at, rule }),
                    None if self.tasks[task].kind.is_store() => self.try_store(task, at),
                    None => _ = self.try_task(task, at),
                }
                considered += 1;
            }
        }
    }

    /// The compiler's own reason to hold a task back, when `ahead` others have been considered.
    fn restraint(&self, task: usize, ahead: usize, is_stalled: bool) -> Option<Refusal> {
        if is_stalled && self.progress[task].rank as usize != self.first {
            return Some(rules::OLDEST_FIRST);
        }
        let computes = |task: &usize| !self.tasks[*task].kind.is_store();
        if self.policy.one_per_word && computes(&task) && self.fresh.iter().any(computes) {
            return Some(ONE_PER_WORD);
        }
        let counts = self.board.counts;
        let is_crowded = counts.live >= self.live_limit && ahead > 0;
        let is_flooded = counts.homeless >= self.policy.in_flight_limit;
        if !(is_crowded || is_flooded) || !self.tasks[task].kind.has_value() {
            return None;
        }
        let last_reads = || {
            let states = self.tasks[task].values_read().map(|value| &self.board.values[value]);
            states.filter(|state| state.uses == 1)
        };
        if is_flooded && last_reads().all(|state| state.stay.is_some()) {
            return Some(rules::IN_FLIGHT);
        }
        (is_crowded && last_reads().next().is_none()).then_some(rules::REGISTER_PRESSURE)
    }

    fn try_task(&mut self, task: usize, at: usize) -> bool {
        let Progress { earliest, floor, .. } = self.progress[task];
        let placement = Placement {
            number: task,
            task: &self.tasks[task],
            at,
            floor: floor as usize,
            unit: None,
        };
        let result = if at < earliest as usize {
            Err(rules::DEPENDENCE)
        } else {
            self.board.place(placement)
        };
        match result {
            Ok(()) => {
                self.progress[task].start = Some(at as u32);
                self.fresh.push(task);
                self.record(Event::Placed { task, at });
            }
            Err(rule) => self.record(Event::Refused { task, at, rule }),
        }
        result.is_ok()
    }

    /// A store is free in a word that has its value, and cheap in a slot that is already behind.
    fn try_store(&mut self, task: usize, at: usize) {
        if !self.try_attaching(task) && (at == 0 || !self.try_task(task, at - 1)) {
            self.try_task(task, at);
        }
    }

    fn try_attaching(&mut self, task: usize) -> bool {
        let source @ Source::Value(value) = self.tasks[task].inputs[0].source else { return false };
        let Some(start) = self.progress[value as usize].start else { return false };
        let at = start as usize + self.tasks[value as usize].kind.latency() - 1;
        self.board.words[at].storable(source).is_some() && self.try_task(task, at)
    }

    fn rescue_due_values(&mut self, at: usize) -> Result<(), Refusal> {
        let rank = |task: usize| Some(&self.progress[task]).filter(|it| it.start.is_none());
        self.board.rescue_due_values(self.tasks, at, |task| Some(rank(task)?.rank))
    }

    /// Makes the placements final. A store that becomes ready joins its producer's word at once.
    fn release_successors(&mut self, at: usize) {
        let tasks = self.tasks;
        let mut next = 0;
        while let Some(&task) = self.fresh.get(next) {
            next += 1;
            self.unplaced -= 1;
            self.set_ready(task, false);
            let start = self.progress[task].start.unwrap_or_default();
            for edge in &tasks[task].successors {
                let (successor, reached) = (edge.to as usize, start + u32::from(edge.distance));
                let progress = &mut self.progress[successor];
                progress.waiting -= 1;
                progress.earliest = progress.earliest.max(reached);
                if edge.binds_fetches {
                    progress.floor = progress.floor.max(reached);
                }
                if progress.waiting == 0
                    && !(tasks[successor].kind.is_store() && self.try_attaching(successor))
                {
                    self.set_ready(successor, true);
                }
            }
        }
        self.fresh.clear();
        self.advance_first(at);
    }

    /// Fillers take what is left of the word two back, which no other task will want any more.
    fn place_fillers(&mut self, at: usize) {
        let are_last = self.first == self.tasks.len();
        let end = if are_last { at + 1 } else { at.saturating_sub(1) };
        let mut fillers = std::mem::take(&mut self.fillers);
        for word in at.saturating_sub(2)..end {
            let mut refusals = 0;
            fillers.retain(|&task| {
                let is_kept = refusals == CANDIDATES || !self.try_task(task, word);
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
