//! List scheduling: word by word, take the ready operations in order of priority while they fit.
//!
//! The first operation in program order that is left always becomes ready, and is never held back
//! for want of registers. So the loop ends.

use std::cmp::Reverse;

use backend::schedule::{Assignment, ONE_PER_WORD, Occupancy, OpId, OpMap, Timing};
use base::trace::Observer;
use cranelift_entity::EntityRef;
use view::{Decision, Heuristic, Rule, Sort};

use super::assign_slots;
use super::pressure::Pressure;
use super::problem::{BRANCH_LAST, BlockProblem, SLOTS_TAKEN};
use crate::ir::Place;

static REGISTERS: Rule = Rule::new(
    "registers",
    "Starting it so early would keep more values live at once than the scheduler allows itself.",
);

pub struct Schedule {
    pub places: OpMap<Place>,
    pub length: u32,
    /// The operations in the order in which they were chosen.
    pub order: Vec<OpId>,
}

pub struct ListScheduler<'a> {
    problem: &'a BlockProblem,
    heuristic: Heuristic,
    priorities: OpMap<i32>,
    one_per_word: bool,
}

/// The pressure of a block in program order, and the most that it may reach.
type Limit<'a> = Option<(&'a Pressure, u32)>;

impl<'a> ListScheduler<'a> {
    pub fn new(problem: &'a BlockProblem, heuristic: Heuristic, one_per_word: bool) -> Self {
        let timing = Timing::new(&problem.graph, |op| Occupancy::words(problem.span(op)));
        let priorities = problem.graph.table(|op| match heuristic {
            Heuristic::SourceOrder => (problem.insts.len() - op.index()) as i32,
            _ => timing.height(op) as i32,
        });
        Self { problem, heuristic, priorities, one_per_word }
    }

    pub fn help(&self) -> &'static str {
        match self.heuristic {
            Heuristic::SourceOrder => "Operations are tried in source order.",
            _ => {
                "The priority is the words on the longest path from the operation to the block's end."
            }
        }
    }

    pub fn run(&self, limit: Limit) -> Schedule {
        let mut chosen = self.fill_words(limit, None);
        if let Some(branch) = self.problem.branch() {
            // The branch takes what is left. If that is late, a slot is kept for it in an earlier word.
            let late = self.free_branch_word(&chosen);
            let attempt = |reserved| (self.fill_words(limit, Some(reserved)), reserved);
            let mut attempts = (self.first_branch_word(&chosen)..late).map(attempt);
            let earlier = attempts.find(|(others, word)| self.free_branch_word(others) == *word);
            let word;
            (chosen, word) = earlier.unwrap_or((chosen, late));
            let position = chosen.partition_point(|it| it.word <= word);
            chosen.insert(position, Assignment { op: branch, word, column: None });
        }
        self.problem.lay_out(&chosen).expect("every word was checked as it was filled")
    }

    /// Places all operations but the branch, which is to go in the word `reserved` if one is given.
    fn fill_words(&self, limit: Limit, reserved: Option<u32>) -> Vec<Assignment> {
        let (graph, branch) = (&self.problem.graph, self.problem.branch());
        let mut pressure = limit.map(|(pressure, limit)| (pressure.clone(), limit));
        let mut unplaced_inputs = graph.table(|op| graph.edges_to(op).len());
        let mut earliest = graph.table(|_| 0);
        let mut candidates: Vec<_> = graph.nodes().filter(|&op| unplaced_inputs[op] == 0).collect();
        let (mut chosen, mut word) = (Vec::new(), 0);
        while chosen.len() + usize::from(branch.is_some()) < graph.nodes().len() {
            let mut members = Vec::from_iter(branch.filter(|_| reserved == Some(word)));
            loop {
                candidates.order_by_key(|&op| (Reverse(self.priorities[op]), op));
                // Operations with the same choice of slots fit alike, so the answer is remembered.
                let mut full = Vec::new();
                let mut can_go = |&op: &OpId| {
                    if Some(op) == branch
                        || earliest[op] > word
                        || full.contains(&self.problem.choices(op))
                    {
                        return false;
                    }
                    let obstacle = self.obstacle(&members, op);
                    full.extend(obstacle.map(|_| self.problem.choices(op)));
                    obstacle.is_none()
                        && pressure.as_ref().is_none_or(|(it, limit)| it.allows(op, *limit))
                };
                let Some(position) = candidates.iter().position(&mut can_go) else { break };
                let op = candidates.remove(position);
                members.push(op);
                chosen.push(Assignment { op, word, column: None });
                pressure.iter_mut().for_each(|(it, _)| it.issue(op));
                for edge in graph.edges_from(op) {
                    earliest[edge.to] = earliest[edge.to].max(word + edge.distance);
                    unplaced_inputs[edge.to] -= 1;
                    candidates.extend((unplaced_inputs[edge.to] == 0).then_some(edge.to));
                }
            }
            word += 1;
        }
        chosen
    }

    /// What keeps an operation out of a word that has these members.
    fn obstacle(&self, members: &[OpId], op: OpId) -> Option<&'static Rule> {
        let choices: Vec<_> =
            members.iter().chain([&op]).map(|&it| self.problem.choices(it)).collect();
        if assign_slots(&choices).is_none() {
            Some(&SLOTS_TAKEN)
        } else {
            (self.one_per_word && !members.is_empty()).then_some(ONE_PER_WORD)
        }
    }

    /// The first word in which the branch has its operands, and lets the others finish.
    fn first_branch_word(&self, others: &[Assignment]) -> u32 {
        let branch = self.problem.branch().expect("the block has a branch");
        let allowed = |it: &Assignment| {
            let edges =
                self.problem.graph.edges_from(it.op).iter().filter(|edge| edge.to == branch);
            let finished =
                (it.word + self.problem.span(it.op)).saturating_sub(self.problem.span(branch));
            edges.map(|edge| it.word + edge.distance).fold(finished, u32::max)
        };
        others.iter().map(allowed).max().unwrap_or(0)
    }

    fn free_branch_word(&self, others: &[Assignment]) -> u32 {
        let branch = self.problem.branch().expect("the block has a branch");
        let members =
            |word| Vec::from_iter(others.iter().filter(|it| it.word == word).map(|it| it.op));
        let mut words = self.first_branch_word(others)..;
        words
            .find(|&word| self.obstacle(&members(word), branch).is_none())
            .expect("an empty word fits")
    }

    /// Tells the observer how a schedule came about. Each reason is worked out from the finished
    /// word, so it holds for the word that the user sees.
    pub fn report(&self, block: u32, schedule: &Schedule, observer: &mut Observer) {
        let (graph, places) = (&self.problem.graph, &schedule.places);
        let id = |op: OpId| self.problem.insts[op.index()].origin.id();
        observer.report(|| Decision::Block { block });
        for edge in graph.edges() {
            let (node, on, kind, distance) = (id(edge.to), id(edge.from), edge.kind, edge.distance);
            observer.report(|| Decision::Depends { node, on, kind, distance });
        }
        let earliest = graph.table(|op| {
            graph
                .edges_to(op)
                .iter()
                .map(|edge| places[edge.from].word + edge.distance)
                .max()
                .unwrap_or(0)
        });
        for word in 0..schedule.length {
            let is_ready = |&op: &OpId| (earliest[op]..=places[op].word).contains(&word);
            let ready: Vec<_> = graph.nodes().filter(is_ready).collect();
            for &op in &ready {
                observer.report(|| Decision::Ready {
                    node: id(op),
                    word,
                    priority: self.priorities[op],
                });
            }
            let mut members = Vec::new();
            for &op in schedule.order.iter().filter(|&&op| places[op].word == word) {
                observer.report(|| Decision::Chosen { node: id(op), word });
                observer.report(|| Decision::Placed {
                    node: id(op),
                    word,
                    slot: places[op].slot.into(),
                });
                members.push(op);
            }
            for op in ready.into_iter().filter(|&op| places[op].word > word) {
                let otherwise =
                    if Some(op) == self.problem.branch() { &BRANCH_LAST } else { &REGISTERS };
                let rule = self.obstacle(&members, op).unwrap_or(otherwise).clone();
                observer.report(|| Decision::Refused { node: id(op), word, slot: None, rule });
            }
            observer.report(|| Decision::Closed { word });
        }
    }
}
