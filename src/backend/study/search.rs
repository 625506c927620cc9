//! The exact search: tries every way of giving a block's operations fewer words, word by word.
//!
//! A branch is cut when it misses a deadline or overfills a unit or port, which no choice of lanes
//! or moves could mend. When only the follower refuses it, the search goes on without the follower;
//! if that reaches the end, another choice of lanes or moves might have worked, and nothing is proved.

use base::trace::study::{Edge, Port, Problem, Searched, Unit};
use view::schedule::{Place, Proof};

use super::timing::Time;
use super::{Follower, Move, Plan, Timing, bounds};

/// With these the recursion is under two hundred calls deep.
const MOST_OPERATIONS: usize = 64;
const MOST_WORDS: u32 = 128;

/// `words` is the length to beat.
pub fn search(
    problem: &Problem,
    order: &[u32],
    words: u32,
    steps: u32,
    follow: &mut Follower,
) -> Searched {
    let timing = Timing::of(problem);
    let bound = bounds(problem, &timing)[0].words;
    let mut best = Searched { places: None, words, steps: 0, proof: Proof::MeetsBound };
    if words > bound && (order.len() > MOST_OPERATIONS || words > MOST_WORDS) {
        return Searched { proof: Proof::TooLarge, ..best };
    }
    let mut search = Search::new(problem, order, timing, steps, follow);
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
    Searched { steps: steps - search.steps_left, ..best }
}

struct OutOfSteps;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Real,
    /// Only those of the problem.
    Relaxed,
}

struct Search<'a, 'f> {
    problem: &'a Problem,
    order: &'a [u32],
    timing: Timing,
    follow: &'a mut Follower<'f>,
    /// By node: its edges from nodes that have slots, through any that have none.
    inputs: Vec<Vec<Edge>>,
    /// The nodes, from the one whose last word must come soonest.
    by_deadline: Vec<u32>,
    /// The most words that a schedule may have.
    target: u32,
    steps_left: u32,
    moves: Vec<Move>,
    times: Vec<Option<Time>>,
    found: Option<(Vec<Option<Place>>, u32)>,
    /// Some schedule of `target` words is refused by the follower alone.
    is_doubtful: bool,
}

fn direct_inputs(problem: &Problem) -> Vec<Vec<Edge>> {
    let mut inputs: Vec<Vec<Edge>> = Vec::new();
    for node in 0..problem.nodes.len() as u32 {
        let mut own = Vec::new();
        for edge in problem.edges_to(node) {
            let joined = |it: &Edge| Edge { distance: it.distance + edge.distance, ..*it };
            match problem.node(edge.from).has_slot() {
                true => own.push(*edge),
                false => own.extend(inputs[edge.from as usize].iter().map(joined)),
            }
        }
        own.sort_by_key(|edge| (edge.from, u32::MAX - edge.distance));
        own.dedup_by_key(|edge| edge.from);
        inputs.push(own);
    }
    inputs
}

impl<'a, 'f> Search<'a, 'f> {
    fn new(
        problem: &'a Problem,
        order: &'a [u32],
        timing: Timing,
        steps_left: u32,
        follow: &'a mut Follower<'f>,
    ) -> Self {
        let mut by_deadline = order.to_vec();
        by_deadline
            .sort_by_key(|&it| i64::from(problem.node(it).span) - i64::from(timing.tail(it)));
        Self {
            problem,
            order,
            timing,
            follow,
            inputs: direct_inputs(problem),
            by_deadline,
            target: 0,
            steps_left,
            moves: Vec::new(),
            times: vec![None; problem.nodes.len()],
            found: None,
            is_doubtful: false,
        }
    }

    /// Whether the moves so far can be completed from this word on.
    fn open_word(&mut self, word: u32, rules: Rules) -> Result<bool, OutOfSteps> {
        if word < self.target && self.problem.units.iter().all(|it| self.has_room_ahead(it, word)) {
            self.fill_word(word, 0, rules)
        } else {
            Ok(false)
        }
    }

    /// The same, where the word may still take the nodes from `first` on in the order.
    fn fill_word(&mut self, word: u32, first: usize, rules: Rules) -> Result<bool, OutOfSteps> {
        for (position, &node) in self.order.iter().enumerate().skip(first) {
            if self.times[node as usize].is_some() {
                continue;
            }
            let deadline = self.timing.deadline(node, self.target);
            if let Some(time) = self.time_in(node, word).filter(|&time| time <= deadline) {
                self.steps_left = self.steps_left.checked_sub(1).ok_or(OutOfSteps)?;
                self.moves.push(Move { node, word, column: None });
                self.times[node as usize] = Some(time);
                let outcome = self.go_on(word, position + 1, rules);
                self.moves.pop();
                self.times[node as usize] = None;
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

    /// Judges the last move, and goes on from it.
    fn go_on(&mut self, word: u32, next: usize, rules: Rules) -> Result<bool, OutOfSteps> {
        let Problem { units, ports, .. } = self.problem;
        if !(units.iter().all(|unit| self.has_room(unit, word))
            && ports.iter().all(|port| self.can_supply(port, word)))
        {
            return Ok(false);
        }
        let is_whole = self.moves.len() == self.order.len();
        if rules == Rules::Relaxed {
            return Ok(is_whole || self.fill_word(word, next, rules)?);
        }
        match (self.follow)(Plan { moves: &self.moves, is_whole }) {
            Ok(_) if !is_whole => self.fill_word(word, next, rules),
            Ok(followed) if followed.words <= self.target => {
                self.found =
                    Some((super::places(self.problem, &self.moves, &followed), followed.words));
                Ok(true)
            }
            _ => {
                self.is_doubtful =
                    self.is_doubtful || is_whole || self.fill_word(word, next, Rules::Relaxed)?;
                Ok(false)
            }
        }
    }

    /// When in the word the node could run, if its predecessors allow that word.
    fn time_in(&self, node: u32, word: u32) -> Option<Time> {
        let mut time = Time::start_of(word as i32);
        for edge in &self.inputs[node as usize] {
            time = time.max(self.times[edge.from as usize]?.through(edge));
        }
        Some(time.next_for(self.problem.node(node))).filter(|time| time.word() == word as i32)
    }

    /// What the moves so far take of a unit in `word` and in the few after it.
    fn loads(&self, unit: &Unit, word: u32) -> [u32; 4] {
        let mut loads = [0; 4];
        for it in self.moves.iter().rev().take_while(|it| it.word + 4 > word) {
            let demands = unit.demands[it.node as usize].iter().skip((word - it.word) as usize);
            loads.iter_mut().zip(demands).for_each(|(load, &slots)| *load += u32::from(slots));
        }
        loads
    }

    fn has_room(&self, unit: &Unit, word: u32) -> bool {
        self.loads(unit, word).into_iter().all(|load| load <= unit.per_word)
    }

    /// Whether, for each later word, the nodes that must be over by then have enough of the unit.
    fn has_room_ahead(&self, unit: &Unit, word: u32) -> bool {
        let mut slots = 0;
        self.by_deadline.iter().filter(|&&node| self.times[node as usize].is_none()).all(|&node| {
            slots += unit.demands[node as usize].iter().copied().map(u32::from).sum::<u32>();
            let end = self.target + self.problem.node(node).span - self.timing.tail(node);
            slots <= unit.per_word * end.saturating_sub(word)
        })
    }

    fn can_supply(&self, port: &Port, word: u32) -> bool {
        let is_here =
            |node: u32| self.times[node as usize].is_some_and(|it| it.word() == word as i32);
        let mut items = smallvec::SmallVec::<[u64; 16]>::new();
        for &(_, item) in port.needs.iter().filter(|need| port.is_local && is_here(need.0)) {
            if !items.contains(&item) {
                items.push(item);
            }
        }
        items.len() as u32 <= port.per_word
    }
}
