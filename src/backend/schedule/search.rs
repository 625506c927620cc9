//! The exact search: branch and bound over every way of giving the operations fewer words.
//!
//! A branch is cut when it misses a deadline or overfills a unit or port, which no choice of lanes
//! or moves could mend. The placer is slow, so it sees only whole schedules. When it refuses one, the
//! search backs up to the first assignment that it refuses. Another choice of lanes or moves might
//! have worked, so nothing is proved then.

use smallvec::SmallVec;
use view::Sort;
use view::schedule::{Place, Proof};

use super::timing::Time;
use super::{Assignment, Edge, OpId, OpMap, Placed, Placer, Plan, Problem, Timing, UnitClass};

/// These limits bound the recursion, which takes two calls for each operation and each word. The
/// first is also the number of bits in [`Positions`].
pub const MAX_SEARCHED: usize = 128;
const MAX_WORDS: u32 = 128;

pub struct SearchResult {
    /// The best schedule and its layout, if it is shorter than the compiler's.
    pub(super) shorter: Option<(Vec<Assignment>, Placed)>,
    pub words: u32,
    pub steps: u32,
    pub proof: Proof,
}

impl SearchResult {
    /// The place of each operation, if a shorter schedule was found.
    pub fn places(&self, problem: &Problem) -> Option<Vec<Option<Place>>> {
        self.shorter.as_ref().map(|(plan, placed)| placed.places(problem, plan))
    }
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
    let mut best = SearchResult { shorter: None, words, steps: 0, proof: Proof::MeetsBound };
    if words <= bound {
        return best;
    }
    if order.len() > MAX_SEARCHED || words > MAX_WORDS {
        return SearchResult { proof: Proof::TooLarge, ..best };
    }
    let mut search = Search::new(problem, order, placer, steps);
    while best.words > bound && best.proof == Proof::MeetsBound {
        search.aim_at(best.words - 1);
        let outcome = search.open_word(0);
        match (outcome, search.found.take()) {
            (_, Some(found)) => (best.words, best.shorter) = (found.1.words, Some(found)),
            (Err(OutOfSteps), _) => best.proof = Proof::OutOfSteps,
            _ if search.is_doubtful => best.proof = Proof::Unbeaten,
            _ => best.proof = Proof::Exhausted,
        }
    }
    SearchResult { steps: steps - search.steps_left, ..best }
}

struct OutOfSteps;

/// A set of operations, with a bit for each position in the order.
type Positions = u128;

/// What stays the same for an operation throughout the search.
#[derive(Clone, Default)]
struct Facts {
    inputs: SmallVec<[Edge; 4]>,
    /// The operations that it waits for, and those that wait for it.
    before: Positions,
    after: Positions,
    /// What it needs in its own word: the index of a port, and an item.
    items: SmallVec<[(usize, u64); 2]>,
    /// How many words must follow its last.
    margin: usize,
}

/// The state of one class of units.
struct Load {
    /// The slots that are taken in each word.
    taken: Vec<u32>,
    /// For each margin, the slots that the unassigned operations with that margin need.
    pending: Vec<u32>,
}

struct Search<'a> {
    problem: &'a Problem,
    order: &'a [OpId],
    placer: &'a mut dyn Placer,
    timing: Timing,
    facts: OpMap<Facts>,
    /// The most words that a schedule may have.
    target: u32,
    deadlines: OpMap<Time>,
    /// For each word, the operations that can stand no later.
    due: Vec<Positions>,
    steps_left: u32,
    assignments: Vec<Assignment>,
    times: OpMap<Option<Time>>,
    unassigned: Positions,
    /// The operations whose predecessors are all assigned.
    released: Positions,
    loads: Vec<Load>,
    /// A schedule that meets the target.
    found: Option<(Vec<Assignment>, Placed)>,
    /// Whether some schedule of `target` words was refused by the placer alone.
    is_doubtful: bool,
    /// While the search backs up, how many assignments the placer accepted.
    accepted: Option<usize>,
}

fn members(mut set: Positions) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        position
    })
}

fn such_that(order: &[OpId], test: impl Fn(OpId) -> bool) -> Positions {
    order.iter().rfold(0, |set, &op| set << 1 | Positions::from(test(op)))
}

fn facts(problem: &Problem, order: &[OpId], timing: &Timing) -> OpMap<Facts> {
    let mut facts = problem.graph.table(|_| Facts::default());
    let mut bits = problem.graph.table(|_| 0);
    order.iter().enumerate().for_each(|(position, &op)| bits[op] = 1 << position);
    for op in problem.graph.nodes() {
        // A path through operations without slots becomes one edge, since those are not placed.
        let mut inputs = SmallVec::<[Edge; 4]>::new();
        for edge in problem.graph.edges_to(op) {
            if problem.operations[edge.from].has_slot() {
                inputs.push(*edge);
            } else {
                let joined = |it: &Edge| Edge { distance: it.distance + edge.distance, ..*it };
                inputs.extend(facts[edge.from].inputs.iter().map(joined));
            }
        }
        inputs.order_by_key(|edge| (edge.from, u32::MAX - edge.distance));
        inputs.dedup_by_key(|edge| edge.from);
        inputs.iter().for_each(|edge| facts[edge.from].after |= bits[op]);
        let before = inputs.iter().fold(0, |before, edge| before | bits[edge.from]);
        let margin = (timing.height(op) - problem.operations[op].occupancy.span) as usize;
        facts[op] = Facts { inputs, before, margin, ..Facts::default() };
    }
    for (index, port) in problem.ports.iter().enumerate().filter(|(_, port)| port.is_local) {
        port.needs.iter().for_each(|&(op, item)| facts[op].items.push((index, item)));
    }
    facts
}

impl<'a> Search<'a> {
    fn new(
        problem: &'a Problem,
        order: &'a [OpId],
        placer: &'a mut dyn Placer,
        steps_left: u32,
    ) -> Self {
        let timing = problem.timing();
        let facts = facts(problem, order, &timing);
        let load = |unit: &UnitClass| {
            let mut pending = vec![0; timing.length() as usize + 1];
            order.iter().for_each(|&op| pending[facts[op].margin] += unit.total_slots(op));
            Load { taken: Vec::new(), pending }
        };
        let loads = problem.units.iter().map(load).collect();
        Self {
            problem,
            order,
            placer,
            target: 0,
            deadlines: OpMap::new(),
            due: Vec::new(),
            steps_left,
            assignments: Vec::with_capacity(order.len()),
            times: problem.graph.table(|_| None),
            unassigned: such_that(order, |_| true),
            released: such_that(order, |op| facts[op].before == 0),
            loads,
            found: None,
            is_doubtful: false,
            accepted: None,
            timing,
            facts,
        }
    }

    fn aim_at(&mut self, target: u32) {
        (self.target, self.is_doubtful) = (target, false);
        self.deadlines = self.problem.graph.table(|op| self.timing.deadline(op, target));
        self.due = vec![0; target as usize + 1];
        for (position, &op) in self.order.iter().enumerate() {
            self.due[self.deadlines[op].word().max(0) as usize] |= 1 << position;
        }
        self.loads.iter_mut().for_each(|load| load.taken = vec![0; target as usize]);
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
        let (due, later) = (self.due[word as usize], Positions::MAX.unbounded_shl(first as u32));
        for position in members(self.unassigned & (self.released | due) & later) {
            let op = self.order[position];
            if let Some(time) = self.time_in(op, word).filter(|&it| it <= self.deadlines[op]) {
                self.spend(1)?;
                let outcome = match self.has_room(op, word) && self.can_supply(op, word) {
                    true => self.try_assignment(position, time),
                    false => Ok(false),
                };
                if outcome? {
                    return Ok(true);
                }
                self.accepted = self.accepted.filter(|&it| it < self.assignments.len());
                if self.accepted.is_some() {
                    return Ok(false);
                }
            }
            if due >> position & 1 != 0 {
                return Ok(false);
            }
        }
        self.open_word(word + 1)
    }

    /// Assigns the operation at a position, goes on from there, and takes the assignment back.
    fn try_assignment(&mut self, position: usize, time: Time) -> Result<bool, OutOfSteps> {
        let (op, word) = (self.order[position], time.word() as u32);
        let sets = (self.unassigned, self.released);
        self.assignments.push(Assignment { op, word, column: None });
        (self.times[op], self.unassigned) = (Some(time), self.unassigned & !(1 << position));
        for next in members(self.facts[op].after) {
            let is_released = self.facts[self.order[next]].before & self.unassigned == 0;
            self.released |= Positions::from(is_released) << next;
        }
        self.count_slots(op, word, 1);
        let outcome =
            if self.unassigned == 0 { self.lay_out() } else { self.fill_word(word, position + 1) };
        self.count_slots(op, word, -1);
        self.assignments.pop();
        (self.times[op], (self.unassigned, self.released)) = (None, sets);
        outcome
    }

    fn count_slots(&mut self, op: OpId, word: u32, sign: i32) {
        for (unit, load) in self.problem.units.iter().zip(&mut self.loads) {
            let pending = &mut load.pending[self.facts[op].margin];
            for (taken, &slots) in load.taken[word as usize..].iter_mut().zip(unit.demands[op]) {
                *taken = taken.wrapping_add_signed(sign * i32::from(slots));
                *pending = pending.wrapping_add_signed(-sign * i32::from(slots));
            }
        }
    }

    /// Whether the placer accepts the schedule, which is whole.
    fn lay_out(&mut self) -> Result<bool, OutOfSteps> {
        let rejection =
            match self.placer.place(Plan { assignments: &self.assignments, is_whole: true }) {
                Ok(placed) if placed.words <= self.target => {
                    self.found = Some((self.assignments.clone(), placed));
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
        for edge in &self.facts[op].inputs {
            time = time.max(self.times[edge.from]?.after(edge.distance, edge.gap));
        }
        let time = time.round_up(self.problem.operations[op].occupancy.stages);
        (time.word() == word as i32 && !self.joins_broken_chain(op, word)).then_some(time)
    }

    /// Whether the operation would be fused with a link whose own chain began in an earlier word.
    fn joins_broken_chain(&self, op: OpId, word: u32) -> bool {
        let links = &self.problem.links;
        let is_here = |op: OpId| self.times[op].is_some_and(|it| it.word() == word as i32);
        links[op].is_some_and(|link| is_here(link) && !links[link].is_none_or(is_here))
    }

    /// Whether the units have room for the operation in `word` and in the words that it reaches into.
    fn has_room(&self, op: OpId, word: u32) -> bool {
        self.problem.units.iter().zip(&self.loads).all(|(unit, load)| {
            let mut slots = load.taken[word as usize..].iter().zip(unit.demands[op]);
            slots.all(|(taken, &slots)| taken + u32::from(slots) <= unit.per_word)
        })
    }

    /// Whether, for each later word, the operations that must be over by then fit the units.
    fn has_room_ahead(&self, word: u32) -> bool {
        self.problem.units.iter().zip(&self.loads).all(|(unit, load)| {
            let mut needed = 0;
            load.pending.iter().enumerate().rev().all(|(margin, slots)| {
                needed += slots;
                needed <= unit.per_word * self.target.saturating_sub(word + margin as u32)
            })
        })
    }

    /// Whether the ports can give `word` the operation's items beside those that it has.
    fn can_supply(&self, op: OpId, word: u32) -> bool {
        let beside = self.assignments.iter().rev().take_while(|it| it.word == word).map(|it| it.op);
        self.facts[op].items.chunk_by(|a, b| a.0 == b.0).all(|own| {
            let (port, mut distinct) = (own[0].0, SmallVec::<[u64; 16]>::new());
            let items = beside.clone().flat_map(|other| &self.facts[other].items).chain(own);
            items.filter(|it| it.0 == port).for_each(|&(_, item)| {
                if !distinct.contains(&item) {
                    distinct.push(item);
                }
            });
            distinct.len() as u32 <= self.problem.ports[port].per_word
        })
    }
}
