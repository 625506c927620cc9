//! The exact search: branch and bound over every way of giving the operations fewer words.
//!
//! A branch is cut when it misses a deadline or overfills a unit or port, which no choice of lanes
//! or moves could mend. The placer is slow, so it sees only whole schedules. When it refuses one, the
//! search backs up to the first assignment that it refuses. Another choice of lanes or moves might
//! have worked, so nothing is proved then.

use smallvec::SmallVec;
use view::schedule::{Place, Proof};
use view::{DependenceKind, Sort};

use super::timing::Time;
use super::{Assignment, Edge, OpId, OpMap, Placer, Plan, Problem, Timing, UnitClass};

/// These limits bound the recursion, which takes two calls for each operation and each word.
pub const MAX_SEARCHED: usize = 128;
const MAX_WORDS: u32 = 128;

#[derive(Clone, Debug, PartialEq)]
pub struct SearchResult {
    /// The best schedule, if it is shorter than the compiler's.
    pub places: Option<Vec<Option<Place>>>,
    pub words: u32,
    pub steps: u32,
    pub proof: Proof,
}

/// Looks for the shortest schedule with fewer than `words` words. None has fewer than `bound`.
/// `order` has the operations with slots, each after its predecessors, in the order to try them.
pub fn search(
    problem: &Problem,
    order: &[OpId],
    placer: &mut dyn Placer,
    (bound, words): (u32, u32),
    steps: u32,
) -> SearchResult {
    let mut best = SearchResult { places: None, words, steps: 0, proof: Proof::MeetsBound };
    if words > bound && (order.len() > MAX_SEARCHED || words > MAX_WORDS) {
        return SearchResult { proof: Proof::TooLarge, ..best };
    }
    let mut search = Search::new(problem, order, placer, steps);
    while best.words > bound && best.proof == Proof::MeetsBound {
        search.aim_at(best.words - 1);
        let outcome = search.open_word(0);
        match (outcome, search.found.take()) {
            (_, Some((places, words))) => (best.places, best.words) = (Some(places), words),
            (Err(OutOfSteps), _) => best.proof = Proof::OutOfSteps,
            _ if search.is_doubtful => best.proof = Proof::Unbeaten,
            _ => best.proof = Proof::Exhausted,
        }
    }
    SearchResult { steps: steps - search.steps_left, ..best }
}

struct OutOfSteps;

struct Search<'a> {
    problem: &'a Problem,
    order: &'a [OpId],
    placer: &'a mut dyn Placer,
    timing: Timing,
    inputs: OpMap<SmallVec<[Edge; 4]>>,
    /// What each operation needs in its own word: the index of a port, and an item.
    items: OpMap<SmallVec<[(usize, u64); 2]>>,
    /// For each unit, the operations that need it, with their slots and how many words must follow
    /// their last. Those with most come first.
    users: Vec<Vec<(OpId, u32, u32)>>,
    /// The most words that a schedule may have.
    target: u32,
    deadlines: OpMap<Time>,
    steps_left: u32,
    assignments: Vec<Assignment>,
    times: OpMap<Option<Time>>,
    /// The places and the length of a schedule that meets the target.
    found: Option<(Vec<Option<Place>>, u32)>,
    /// Whether some schedule of `target` words was refused by the placer alone.
    is_doubtful: bool,
    /// While the search backs up, how many assignments the placer accepted.
    accepted: Option<usize>,
}

/// Each operation's edges from operations that have slots. A path through operations without slots
/// becomes one edge, since the search does not place those.
fn edges_between_slots(problem: &Problem) -> OpMap<SmallVec<[Edge; 4]>> {
    let mut inputs = OpMap::<SmallVec<[Edge; 4]>>::with_capacity(problem.operations.len());
    for op in problem.graph.nodes() {
        let mut own = SmallVec::<[Edge; 4]>::new();
        for edge in problem.graph.edges_to(op) {
            if problem.operations[edge.from].has_slot() {
                own.push(*edge);
            } else {
                let joined = |it: &Edge| Edge { distance: it.distance + edge.distance, ..*it };
                own.extend(inputs[edge.from].iter().map(joined));
            }
        }
        own.order_by_key(|edge| (edge.from, u32::MAX - edge.distance));
        own.dedup_by_key(|edge| edge.from);
        inputs.push(own);
    }
    inputs
}

impl<'a> Search<'a> {
    fn new(
        problem: &'a Problem,
        order: &'a [OpId],
        placer: &'a mut dyn Placer,
        steps_left: u32,
    ) -> Self {
        let timing = problem.timing();
        let after = |op| timing.height(op) - problem.operations[op].occupancy.span;
        let mut by_deadline = order.to_vec();
        by_deadline.order_by_key(|&op| u32::MAX - after(op));
        let users = problem.units.iter().map(|unit| {
            let all = by_deadline.iter().map(|&op| (op, unit.total_slots(op), after(op)));
            all.filter(|&(_, slots, _)| slots > 0).collect()
        });
        let mut items = problem.graph.table(|_| SmallVec::new());
        for (index, port) in problem.ports.iter().enumerate().filter(|(_, port)| port.is_local) {
            port.needs.iter().for_each(|&(op, item)| items[op].push((index, item)));
        }
        Self {
            problem,
            order,
            placer,
            users: users.collect(),
            timing,
            inputs: edges_between_slots(problem),
            items,
            target: 0,
            deadlines: OpMap::new(),
            steps_left,
            assignments: Vec::with_capacity(order.len()),
            times: problem.graph.table(|_| None),
            found: None,
            is_doubtful: false,
            accepted: None,
        }
    }

    fn aim_at(&mut self, target: u32) {
        (self.target, self.is_doubtful) = (target, false);
        self.deadlines = self.problem.graph.table(|op| self.timing.deadline(op, target));
    }

    fn spend(&mut self, steps: u32) -> Result<(), OutOfSteps> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.unwrap_or(0);
        left.map(drop).ok_or(OutOfSteps)
    }

    /// Whether the assignments so far can be completed from this word on.
    fn open_word(&mut self, word: u32) -> Result<bool, OutOfSteps> {
        if word < self.target && self.has_room_ahead(word) {
            self.fill_word(word, 0)
        } else {
            Ok(false)
        }
    }

    /// As `open_word`, where the word may still take the operations from `first` on in the order.
    fn fill_word(&mut self, word: u32, first: usize) -> Result<bool, OutOfSteps> {
        for (position, &op) in self.order.iter().enumerate().skip(first) {
            if self.times[op].is_some() {
                continue;
            }
            let deadline = self.deadlines[op];
            if let Some(time) = self.time_in(op, word).filter(|&time| time <= deadline) {
                self.spend(1)?;
                self.assignments.push(Assignment { op, word, column: None });
                self.times[op] = Some(time);
                let outcome = self.check_and_continue(op, word, position + 1);
                self.assignments.pop();
                self.times[op] = None;
                if outcome? {
                    return Ok(true);
                }
                self.accepted = self.accepted.filter(|&it| it < self.assignments.len());
                if self.accepted.is_some() {
                    return Ok(false);
                }
            }
            if deadline.word() <= word as i32 {
                return Ok(false);
            }
        }
        self.open_word(word + 1)
    }

    /// Checks the last assignment, and goes on filling its word from position `next` in the order.
    fn check_and_continue(&mut self, op: OpId, word: u32, next: usize) -> Result<bool, OutOfSteps> {
        let mut units = self.problem.units.iter().filter(|unit| !unit.demands[op].is_empty());
        if !units.all(|unit| self.has_room(unit, word)) || !self.can_supply(op, word) {
            return Ok(false);
        }
        if self.assignments.len() < self.order.len() {
            return self.fill_word(word, next);
        }
        let rejection =
            match self.placer.place(Plan { assignments: &self.assignments, is_whole: true }) {
                Ok(placed) if placed.words <= self.target => {
                    self.found =
                        Some((placed.places(self.problem, &self.assignments), placed.words));
                    return Ok(true);
                }
                outcome => outcome.err(),
            };
        self.is_doubtful = true;
        // Laying a schedule out counts as a step for each operation.
        self.spend(self.order.len() as u32)?;
        self.accepted = rejection.and_then(|it| self.first_refused(it.op));
        Ok(false)
    }

    /// The assignment that makes the placer refuse a part of the schedule. It is that of the
    /// operation which was blamed, or a later one in the same word.
    fn first_refused(&mut self, blamed: OpId) -> Option<usize> {
        let start = self.assignments.iter().position(|it| it.op == blamed)?;
        let end = self.assignments.partition_point(|it| it.word <= self.assignments[start].word);
        (start..end).find(|&last| {
            let assignments = &self.assignments[..=last];
            self.placer.place(Plan { assignments, is_whole: false }).is_err()
        })
    }

    /// When in the word the operation could run, if its predecessors allow that word.
    fn time_in(&self, op: OpId, word: u32) -> Option<Time> {
        let mut time = Time::start_of(word as i32);
        for edge in &self.inputs[op] {
            time = time.max(self.times[edge.from]?.after(edge.distance, edge.gap));
        }
        let time = time.round_up(self.problem.operations[op].occupancy.stages);
        (time.word() == word as i32 && !self.joins_broken_chain(op, word)).then_some(time)
    }

    /// Whether the operation would be fused with a link whose own chain began in an earlier word.
    fn joins_broken_chain(&self, op: OpId, word: u32) -> bool {
        let is_link = |it: &&Edge| it.distance == 0 && it.kind == DependenceKind::ReadAfterWrite;
        let links = |op: OpId| self.inputs[op].iter().filter(is_link).map(|edge| edge.from);
        let is_here = |op: OpId| self.times[op].is_some_and(|it| it.word() == word as i32);
        self.problem.fuses && links(op).any(|link| is_here(link) && !links(link).all(is_here))
    }

    /// Whether the assignments so far fit the unit, in `word` and in the three words after it.
    fn has_room(&self, unit: &UnitClass, word: u32) -> bool {
        let mut loads = [0; 4];
        for it in self.assignments.iter().rev().take_while(|it| it.word + 4 > word) {
            let demands = unit.demands[it.op].iter().skip((word - it.word) as usize);
            loads.iter_mut().zip(demands).for_each(|(load, &slots)| *load += u32::from(slots));
        }
        loads.into_iter().all(|load| load <= unit.per_word)
    }

    /// Whether, for each later word, the operations that must be over by then fit the units.
    fn has_room_ahead(&self, word: u32) -> bool {
        self.problem.units.iter().zip(&self.users).all(|(unit, users)| {
            let mut needed = 0;
            users.iter().filter(|it| self.times[it.0].is_none()).all(|&(_, slots, after)| {
                needed += slots;
                needed <= unit.per_word * self.target.saturating_sub(word + after)
            })
        })
    }

    /// Whether the ports that the operation uses can give `word` all its items.
    fn can_supply(&self, op: OpId, word: u32) -> bool {
        self.items[op].iter().all(|&(port, _)| {
            let mut distinct = SmallVec::<[u64; 16]>::new();
            for it in self.assignments.iter().rev().take_while(|it| it.word == word) {
                for &(_, item) in self.items[it.op].iter().filter(|it| it.0 == port) {
                    if !distinct.contains(&item) {
                        distinct.push(item);
                    }
                }
            }
            distinct.len() as u32 <= self.problem.ports[port].per_word
        })
    }
}
