//! Checks a given schedule: first against the dependences, then against the placement rules.

use cranelift_entity::EntityRef;
use view::schedule::Place;
use view::{Rule, Sort};

use super::{Assignment, OpId, OpMap, Placer, Plan, Problem, Rejection};

pub const DEPENDENCE: &Rule =
    &Rule::new("dependence", "An operation that this one depends on is not far enough back.");
pub(super) const WRONG_UNIT: &Rule =
    &Rule::new("wrong-unit", "That unit cannot do this operation.");
const TOO_FAR: &Rule = &Rule::new(
    "too-far",
    "A schedule by hand may take at most eight words for each operation, or its latency if that is more.",
);

const WORDS_PER_OPERATION: u32 = 8;
/// How many words on either side of an operation are tried for it.
const NEARBY: u32 = 12;
/// Completing a schedule takes time in the square of its operations, so larger ones are left alone.
const MAX_TO_COMPLETE: usize = 96;

pub(super) struct Checker<'a> {
    pub problem: &'a Problem,
    /// The operations that have slots, each after its predecessors.
    pub order: &'a [OpId],
    pub placer: Box<dyn Placer + 'a>,
}

/// A schedule that breaks no rule, though it may leave operations out.
#[derive(Clone, Debug)]
pub struct Accepted {
    /// The places that were given, each with its column filled in.
    pub places: Vec<Option<Place>>,
    /// The length of the block, which is known once every operation is placed.
    pub words: Option<u32>,
    assignments: Vec<Assignment>,
}

impl Checker<'_> {
    /// An operation beyond the end of `places` counts as not placed.
    pub fn check(&mut self, places: &[Option<Place>]) -> Result<Accepted, Rejection> {
        let given = self.order.iter().filter_map(|&op| {
            let Place { word, column } = (*places.get(op.index())?)?;
            Some(Assignment { op, word, column })
        });
        let mut assignments: Vec<Assignment> = given.collect();
        assignments.order_by_key(|it| it.word);
        let limit = self.word_limit();
        assignments.iter().try_for_each(|&it| self.check_range(it, limit))?;
        self.earliest_words(&assignments)?;
        let is_whole = assignments.len() == self.order.len();
        let placed = self.placer.place(Plan { assignments: &assignments, is_whole })?;
        let places = placed.places(self.problem, &assignments);
        Ok(Accepted { places, words: is_whole.then_some(placed.words), assignments })
    }

    /// The legal places near the operation's own or, if it has none, near its earliest word.
    pub fn legal_places(&mut self, places: &[Option<Place>], op: OpId) -> Vec<Place> {
        let problem = self.problem;
        let Some(operation) = problem.operations.get(op) else { return Vec::new() };
        let mut places = places.to_vec();
        places.resize(problem.operations.len(), None);
        let current = places[op.index()].map(|place| place.word);
        let Some(centre) = current.or_else(|| self.earliest_word(&places, op)) else {
            return Vec::new();
        };
        let mut legal = Vec::new();
        for word in centre.saturating_sub(NEARBY)..=centre.saturating_add(NEARBY) {
            for column in operation.possible_columns() {
                let place = Place { word, column: Some(column) };
                places[op.index()] = Some(place);
                if self.check(&places).is_ok_and(|it| it.places[op.index()] == Some(place)) {
                    legal.push(place);
                }
            }
        }
        legal
    }

    /// Makes a whole plan of an accepted schedule. What is missing goes after the last word, each
    /// operation as early as it fits. Gives nothing if that does not work.
    pub fn complete(&mut self, accepted: &Accepted) -> Option<Vec<Assignment>> {
        if accepted.words.is_some() {
            return Some(accepted.assignments.clone());
        }
        if self.order.len() > MAX_TO_COMPLETE {
            return None;
        }
        let mut places = accepted.places.clone();
        let mut word = places.iter().flatten().map(|it| it.word + 1).max()?;
        let mut assignments = None;
        for &op in self.order {
            if places[op.index()].is_some() {
                continue;
            }
            let too_late = word + NEARBY;
            assignments = loop {
                places[op.index()] = Some(Place { word, column: None });
                match self.check(&places) {
                    Ok(accepted) => break Some(accepted.assignments),
                    Err(_) if word + 1 < too_late => word += 1,
                    Err(_) => return None,
                }
            };
        }
        assignments
    }

    /// The first word that no operation may have.
    fn word_limit(&self) -> u32 {
        let spans = self.order.iter().map(|&op| self.problem.operations[op].occupancy.span);
        spans.map(|span| span.max(WORDS_PER_OPERATION)).sum::<u32>() + 2 * WORDS_PER_OPERATION
    }

    fn check_range(&self, it: Assignment, limit: u32) -> Result<(), Rejection> {
        let operation = &self.problem.operations[it.op];
        if it.word >= limit {
            Err(it.rejected_by(TOO_FAR))
        } else if it.column.is_some_and(|column| !operation.fits_column(column)) {
            Err(it.rejected_by(WRONG_UNIT))
        } else {
            Ok(())
        }
    }

    fn earliest_word(&mut self, places: &[Option<Place>], op: OpId) -> Option<u32> {
        let accepted = self.check(places).ok()?;
        self.earliest_words(&accepted.assignments).ok()?[op]
    }

    /// For each operation whose predecessors are placed, the first word that they allow it. Fails
    /// if an operation is placed before that word.
    fn earliest_words(&self, assignments: &[Assignment]) -> Result<OpMap<Option<u32>>, Rejection> {
        let Problem { operations, graph, .. } = self.problem;
        let mut words = graph.table(|_| None);
        for it in assignments {
            words[it.op] = Some(it.word);
        }
        let mut earliest_words = OpMap::with_capacity(operations.len());
        for (op, operation) in operations.iter() {
            let mut earliest = Some(0);
            for &edge in graph.edges_to(op) {
                let allowed = words[edge.from].map(|word| word + edge.distance);
                if words[op].is_some_and(|word| allowed.is_none_or(|it| word < it)) {
                    return Err(Rejection { op, rule: DEPENDENCE.clone(), edge: Some(edge) });
                }
                earliest = earliest.zip(allowed).map(|(earliest, allowed)| allowed.max(earliest));
            }
            earliest_words.push(earliest);
            // An operation without a slot runs as soon as it can.
            if !operation.has_slot() {
                words[op] = earliest;
            }
        }
        Ok(earliest_words)
    }
}
