//! The exact search: branch and bound over every way of giving the operations fewer words.
//!
//! A branch is cut when it misses a deadline or overfills a unit or port, which no choice of lanes
//! or moves could mend. When only the placer refuses it, the search goes on without the placer. If
//! that reaches the end, another choice of lanes or moves might have worked, and nothing is proved.

use view::Sort;
use view::schedule::{Place, Proof};

use super::check::Checker;
use super::timing::Time;
use super::{Assignment, Edge, OpId, OpMap, Placer, Plan, Port, Problem, Timing, UnitClass};

/// These limits bound the recursion, which takes two calls for each operation and each word.
const MAX_OPERATIONS: usize = 64;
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
pub(super) fn search(checker: Checker, bound: u32, words: u32, steps: u32) -> SearchResult {
    let timing = checker.problem.timing();
    let mut best = SearchResult { places: None, words, steps: 0, proof: Proof::MeetsBound };
    if words > bound && (checker.order.len() > MAX_OPERATIONS || words > MAX_WORDS) {
        return SearchResult { proof: Proof::TooLarge, ..best };
    }
    let mut search = Search::new(checker, timing, steps);
    while best.words > bound && best.proof == Proof::MeetsBound {
        (search.target, search.is_doubtful) = (best.words - 1, false);
        let outcome = search.open_word(0, Rules::Real);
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    /// A schedule must satisfy both the problem and the placer.
    Real,
    /// A schedule need satisfy only the problem.
    Relaxed,
}

struct Search<'a> {
    problem: &'a Problem,
    order: &'a [OpId],
    placer: Box<dyn Placer + 'a>,
    timing: Timing,
    inputs: OpMap<Vec<Edge>>,
    /// The operations, starting with the one whose last word must come soonest.
    by_deadline: Vec<OpId>,
    /// The most words that a schedule may have.
    target: u32,
    steps_left: u32,
    assignments: Vec<Assignment>,
    times: OpMap<Option<Time>>,
    /// The places and the length of a schedule that meets the target.
    found: Option<(Vec<Option<Place>>, u32)>,
    /// Whether some schedule of `target` words was refused by the placer alone.
    is_doubtful: bool,
}

/// Each operation's edges from operations that have slots. A path through operations without slots
/// becomes one edge, since the search does not place those.
fn edges_between_slots(problem: &Problem) -> OpMap<Vec<Edge>> {
    let mut inputs = OpMap::<Vec<Edge>>::new();
    for op in problem.graph.nodes() {
        let mut own = Vec::new();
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
    fn new(checker: Checker<'a>, timing: Timing, steps_left: u32) -> Self {
        let Checker { problem, order, placer } = checker;
        let mut by_deadline = order.to_vec();
        by_deadline.order_by_key(|&op| {
            i64::from(problem.operations[op].occupancy.span) - i64::from(timing.height(op))
        });
        Self {
            problem,
            order,
            placer,
            timing,
            inputs: edges_between_slots(problem),
            by_deadline,
            target: 0,
            steps_left,
            assignments: Vec::new(),
            times: problem.graph.table(|_| None),
            found: None,
            is_doubtful: false,
        }
    }

    /// Whether the assignments so far can be completed from this word on.
    fn open_word(&mut self, word: u32, rules: Rules) -> Result<bool, OutOfSteps> {
        if word < self.target && self.problem.units.iter().all(|it| self.has_room_ahead(it, word)) {
            self.fill_word(word, 0, rules)
        } else {
            Ok(false)
        }
    }

    /// As `open_word`, where the word may still take the operations from `first` on in the order.
    fn fill_word(&mut self, word: u32, first: usize, rules: Rules) -> Result<bool, OutOfSteps> {
        for (position, &op) in self.order.iter().enumerate().skip(first) {
            if self.times[op].is_some() {
                continue;
            }
            let deadline = self.timing.deadline(op, self.target);
            if let Some(time) = self.time_in(op, word).filter(|&time| time <= deadline) {
                self.steps_left = self.steps_left.checked_sub(1).ok_or(OutOfSteps)?;
                self.assignments.push(Assignment { op, word, column: None });
                self.times[op] = Some(time);
                let outcome = self.check_and_continue(word, position + 1, rules);
                self.assignments.pop();
                self.times[op] = None;
                if outcome? {
                    return Ok(true);
                }
            }
            if deadline.word() <= word as i32 {
                return Ok(false);
            }
        }
        self.open_word(word + 1, rules)
    }

    /// Checks the last assignment, and goes on filling its word from position `next` in the order.
    fn check_and_continue(
        &mut self,
        word: u32,
        next: usize,
        rules: Rules,
    ) -> Result<bool, OutOfSteps> {
        let Problem { units, ports, .. } = self.problem;
        if !(units.iter().all(|unit| self.has_room(unit, word))
            && ports.iter().all(|port| self.can_supply(port, word)))
        {
            return Ok(false);
        }
        let is_whole = self.assignments.len() == self.order.len();
        if rules == Rules::Relaxed {
            return Ok(is_whole || self.fill_word(word, next, rules)?);
        }
        match self.placer.place(Plan { assignments: &self.assignments, is_whole }) {
            Ok(_) if !is_whole => self.fill_word(word, next, rules),
            Ok(placed) if placed.words <= self.target => {
                self.found = Some((placed.places(self.problem, &self.assignments), placed.words));
                Ok(true)
            }
            _ => {
                self.is_doubtful =
                    self.is_doubtful || is_whole || self.fill_word(word, next, Rules::Relaxed)?;
                Ok(false)
            }
        }
    }

    /// When in the word the operation could run, if its predecessors allow that word.
    fn time_in(&self, op: OpId, word: u32) -> Option<Time> {
        let mut time = Time::start_of(word as i32);
        for edge in &self.inputs[op] {
            time = time.max(self.times[edge.from]?.after(edge.distance, edge.gap));
        }
        let time = time.round_up(self.problem.operations[op].occupancy.stages);
        (time.word() == word as i32).then_some(time)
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

    /// Whether, for each later word, the operations that must be over by then fit the unit.
    fn has_room_ahead(&self, unit: &UnitClass, word: u32) -> bool {
        let mut slots = 0;
        for &op in self.by_deadline.iter().filter(|&&op| self.times[op].is_none()) {
            slots += unit.total_slots(op);
            let span = self.problem.operations[op].occupancy.span;
            let end = self.target + span - self.timing.height(op);
            if slots > unit.per_word * end.saturating_sub(word) {
                return false;
            }
        }
        true
    }

    fn can_supply(&self, port: &Port, word: u32) -> bool {
        if !port.is_local {
            return true;
        }
        let is_here = |op: OpId| self.times[op].is_some_and(|it| it.word() == word as i32);
        let mut items = smallvec::SmallVec::<[u64; 16]>::new();
        for &(op, item) in &port.needs {
            if is_here(op) && !items.contains(&item) {
                items.push(item);
            }
        }
        items.len() as u32 <= port.per_word
    }
}
