//! A schedule that is handed to a back end to be laid out, and the back end's answer.

use base::source::Failure;
use cranelift_entity::EntityRef;
use view::Rule;
use view::schedule::Place;

use super::{Edge, OpId, Problem};

/// The word that a plan gives one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub op: OpId,
    pub word: u32,
    /// With none, the placer chooses the slot.
    pub column: Option<u32>,
}

impl Assignment {
    pub fn rejected_by(self, rule: &Rule) -> Rejection {
        Rejection { op: self.op, rule: rule.clone(), edge: None }
    }
}

/// The rule that an operation's place breaks.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    pub op: OpId,
    pub rule: Rule,
    /// The dependence that is broken, if one is.
    pub edge: Option<Edge>,
}

/// A back end emits only plans that its placer has accepted before, so a rejection then is a bug.
impl From<Rejection> for Failure {
    fn from(Rejection { op, rule, .. }: Rejection) -> Self {
        Failure::internal(format!("in a schedule that was accepted, {op} breaks {}", rule.name))
    }
}

/// Assignments that respect the dependences. They are in order of their words, and within a word
/// each comes after its predecessors.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub assignments: &'a [Assignment],
    /// Whether every operation has a word, so that the block is to be finished.
    pub is_whole: bool,
}

impl<'a> Plan<'a> {
    /// Each word up to the last that is used, with its assignments.
    pub fn words(self) -> impl Iterator<Item = (u32, &'a [Assignment])> {
        let mut rest = self.assignments;
        (0..self.assignments.last().map_or(0, |last| last.word + 1)).map(move |word| {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|it| it.word == word));
            (word, own)
        })
    }
}

/// What a plan comes to if the placement rules accept it.
pub struct Placed {
    /// The length of the block. It has a meaning only for a whole plan.
    pub words: u32,
    /// The column of each assignment.
    pub columns: Vec<u32>,
}

impl Placed {
    /// The place of each operation that the plan assigned.
    pub(super) fn places(&self, problem: &Problem, plan: &[Assignment]) -> Vec<Option<Place>> {
        let mut places = vec![None; problem.operations.len()];
        for (it, &column) in plan.iter().zip(&self.columns) {
            places[it.op.index()] = Some(Place { word: it.word, column: Some(column) });
        }
        places
    }
}

/// Lays out plans for one block under the rules that the back end's own scheduler obeys.
pub trait Placer {
    fn place(&mut self, plan: Plan) -> Result<Placed, Rejection>;
}
