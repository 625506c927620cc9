//! Names the operand at which two terms first differ, and the word that overwrote the right value.

use base::machine::Storage;
use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::Incoming;
use super::program::{Builder, Statement};
use super::terms::{Cell, Node, Operator, Term, Terms};

/// Phis can lead in a circle, so the search follows only this many.
const MAX_PHIS: usize = 64;

/// One statement of the machine code that ran, or the value with which a cell left a merge point.
pub struct Event<'a> {
    pub statement: Option<&'a Statement>,
    pub cell: Option<Cell>,
    pub old: Term,
    pub value: Term,
}

/// All that the machine code has done so far.
pub struct History<'a> {
    pub events: Vec<Event<'a>>,
    pub incoming: Incoming,
    /// The values of the source's statements.
    pub right_values: FxHashSet<Term>,
    /// The event that last computed each term.
    makers: FxHashMap<Term, usize>,
    names: &'a PrimaryMap<Cell, (Storage, u8)>,
}

fn without_modifiers(terms: &Terms, mut term: Term) -> Term {
    while let Node::Apply(Operator::NEGATE | Operator::MAGNITUDE, operands) = terms.node(term) {
        term = operands[0];
    }
    term
}

impl<'a> History<'a> {
    pub fn new(names: &'a PrimaryMap<Cell, (Storage, u8)>) -> Self {
        Self {
            events: Vec::new(),
            incoming: Incoming::default(),
            right_values: FxHashSet::default(),
            makers: Default::default(),
            names,
        }
    }

    /// Notes that the statement which is running has computed `value`.
    pub fn note_maker(&mut self, value: Term) {
        self.makers.insert(value, self.events.len());
    }

    /// `output` is the cell that should hold the source's term, if the terms are those of an output.
    pub fn blame(&self, terms: &Terms, pair: [Term; 2], output: Option<Cell>) -> String {
        let ([right, wrong], user) = self.first_difference(terms, pair);
        let delivery = || match output {
            Some(cell) if wrong == pair[1] => self.last_write(cell, self.events.len()),
            _ => self.events.iter().rposition(|it| it.value == wrong && it.statement.is_some()),
        };
        let maker = |user| {
            self.makers
                .get(&user)
                .copied()
                .or_else(|| self.events.iter().position(|it| it.value == user))
        };
        let first = user.and_then(maker).or_else(delivery);
        let [right, wrong] = [right, wrong].map(|it| without_modifiers(terms, it));
        let holds = |value, wanted| without_modifiers(terms, value) == wanted;

        // The wrong value may have come through copies, any of which may have read it too late.
        let (mut reader, mut fallback) = (first, None);
        while let Some(at) = reader
            && let Some(statement) = self.events[at].statement
            && right != wrong
        {
            let mut writes = statement.reads.iter().map(|&it| (it, self.last_write(it, at)));
            let is_wrong = |write: usize| holds(self.events[write].value, wrong);
            let Some((cell, write)) = writes.find(|(_, write)| write.is_some_and(is_wrong)) else {
                break;
            };
            let read = format!("{} reads {}", statement.site, self.name(cell));
            let destroys = |it: &&Event| it.cell == Some(cell) && holds(it.old, right);
            let overwriter = self.events[..at].iter().rfind(destroys).and_then(|it| it.statement);
            if let Some(overwriter) = overwriter {
                return format!("{read} after {} has overwritten the right value", overwriter.site);
            }
            let finding = match write.and_then(|it| self.events[it].statement) {
                Some(writer) if writer.site == statement.site => None,
                _ if wrong == Term::UNDEFINED => Some(format!("{read}, which holds no value then")),
                Some(writer) => {
                    Some(format!("{read}, where {} has put another value", writer.site))
                }
                None => Some(format!("{read}, which holds another value when its block starts")),
            };
            (reader, fallback) = (write, fallback.or(finding));
        }
        fallback.unwrap_or_else(|| match (first.and_then(|it| self.events[it].statement), output) {
            (Some(statement), _) => format!("{} has a wrong operand or operation", statement.site),
            (None, Some(cell)) => format!("{} does not get its value", self.name(cell)),
            (None, None) => "a value differs from the IR's where paths meet".to_owned(),
        })
    }

    /// Goes down both terms while they apply the same operators. Returns the operands that differ,
    /// and the machine code's term that uses the wrong one.
    fn first_difference(&self, terms: &Terms, mut pair: [Term; 2]) -> ([Term; 2], Option<Term>) {
        let (mut user, mut phis) = (None, 0);
        loop {
            let [right, wrong] = pair;
            // A value that the source has too was computed rightly, and is only read in the wrong place.
            if user.is_some()
                && self.right_values.contains(&without_modifiers(terms, wrong))
                && !self.incoming.contains_key(&wrong)
            {
                return (pair, user);
            }
            let differs = |&(right, wrong): &(Term, Term)| !terms.refines(right, wrong);
            if let Some(operands) = terms.paired_operands(right, wrong) {
                // Commuting operands may stand in another order once one of them is wrong.
                let differing = match (terms.operands(right), terms.operands(wrong)) {
                    (&[a, b], &[c, d]) if a == d && b != c => Some((b, c)),
                    (&[a, b], &[c, d]) if b == c && a != d => Some((a, d)),
                    // Of several wrong operands, one that is partly right has the simplest cause.
                    _ => operands.filter(differs).min_by_key(|&(right, wrong)| {
                        !terms.operands(right).iter().any(|it| terms.operands(wrong).contains(it))
                    }),
                };
                let Some(differing) = differing else { return (pair, user) };
                (pair, user) = (differing.into(), Some(wrong));
                continue;
            }
            let [rights, wrongs] =
                pair.map(|it| self.incoming.get(&it).copied().unwrap_or([it; 2]));
            match rights.into_iter().zip(wrongs).rfind(differs) {
                Some(earlier) if phis < MAX_PHIS && earlier.1 != wrong => {
                    (pair, user, phis) = (earlier.into(), None, phis + 1);
                }
                _ => return (pair, user),
            }
        }
    }

    fn last_write(&self, cell: Cell, before: usize) -> Option<usize> {
        self.events[..before].iter().rposition(|event| event.cell == Some(cell))
    }

    fn name(&self, cell: Cell) -> String {
        match self.names[cell] {
            (storage, Builder::WHOLE) => storage.to_string(),
            (storage, lane) => format!("{storage}.{}", ['x', 'y', 'z', 'w'][usize::from(lane)]),
        }
    }
}
