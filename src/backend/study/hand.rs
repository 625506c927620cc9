//! Judges a schedule made by hand: first by its dependences, then by the back end's placement rules.

use base::trace::study::{Breach, Problem};
use view::Rule;
use view::schedule::Place;

use super::{Follower, Move, Plan, WRONG_UNIT};

pub const DEPENDENCE: &Rule =
    &Rule::new("dependence", "An operation that this one depends on is not far enough back.");
const TOO_FAR: &Rule =
    &Rule::new("too-far", "A schedule by hand may take at most eight words for each operation.");

const WORDS_FOR_EACH: u32 = 8;
/// How many words either side of an operation are tried for it.
const NEARBY: u32 = 12;
/// Completing a plan takes time in the square of its operations.
const MOST_TO_COMPLETE: usize = 96;

pub struct Judge<'a, 'f> {
    pub problem: &'a Problem,
    pub order: &'a [u32],
    pub follow: &'a mut Follower<'f>,
}

pub struct Accepted {
    pub moves: Vec<Move>,
    pub places: Vec<Option<Place>>,
    /// Present if every operation is placed.
    pub words: Option<u32>,
}

impl Judge<'_, '_> {
    /// What `places` lacks counts as not placed.
    pub fn accept(&mut self, places: &[Option<Place>]) -> Result<Accepted, Breach> {
        let given = self.order.iter().filter_map(|&node| {
            let Place { word, column } = (*places.get(node as usize)?)?;
            Some(Move { node, word, column })
        });
        let mut moves: Vec<Move> = given.collect();
        moves.sort_by_key(|it| it.word);
        moves.iter().try_for_each(|&it| self.check_place(it))?;
        self.first_words(&moves)?;
        let is_whole = moves.len() == self.order.len();
        let followed = (self.follow)(Plan { moves: &moves, is_whole })?;
        let places = super::places(self.problem, &moves, &followed);
        Ok(Accepted { moves, places, words: is_whole.then_some(followed.words) })
    }

    /// The places near an operation's own, or near its first possible, that break no rule.
    pub fn moves(&mut self, places: &[Option<Place>], node: u32) -> Vec<Place> {
        let mut places = places.to_vec();
        places.resize(self.problem.nodes.len(), None);
        let Some(&current) = places.get(node as usize) else { return Vec::new() };
        let first = || {
            let moves = self.accept(&places).ok()?.moves;
            self.first_words(&moves).ok()?[node as usize]
        };
        let Some(centre) = current.map(|place| place.word).or_else(first) else {
            return Vec::new();
        };
        let problem = self.problem;
        let columns = (0..u16::BITS).filter(|&column| problem.node(node).fits_column(column));
        let nearby = (centre.saturating_sub(NEARBY)..=centre.saturating_add(NEARBY))
            .flat_map(|word| columns.clone().map(move |it| Place { word, column: Some(it) }));
        let is_legal = |&place: &Place| {
            places[node as usize] = Some(place);
            self.accept(&places).is_ok_and(|it| it.places[node as usize] == Some(place))
        };
        nearby.filter(is_legal).collect()
    }

    /// Puts what is missing after the last word, each operation as early as it will go.
    pub fn complete(&mut self, places: &[Option<Place>]) -> Option<Vec<Move>> {
        let mut places = Some(places.to_vec()).filter(|_| self.order.len() <= MOST_TO_COMPLETE)?;
        let (mut first, mut moves) = (places.iter().flatten().map(|it| it.word + 1).max()?, None);
        for &node in self.order {
            if places[node as usize].is_none() {
                (first, moves) = (first..first + NEARBY).find_map(|word| {
                    places[node as usize] = Some(Place { word, column: None });
                    Some((word, Some(self.accept(&places).ok()?.moves)))
                })?;
            }
        }
        moves
    }

    fn check_place(&self, it: Move) -> Result<(), Breach> {
        if it.word >= WORDS_FOR_EACH * (self.order.len() as u32 + 2) {
            Err(it.breach(TOO_FAR))
        } else if it.column.is_some_and(|column| !self.problem.node(it.node).fits_column(column)) {
            Err(it.breach(WRONG_UNIT))
        } else {
            Ok(())
        }
    }

    /// For each node whose predecessors are placed, the first word that they allow it.
    fn first_words(&self, moves: &[Move]) -> Result<Vec<Option<u32>>, Breach> {
        let mut words = vec![None; self.problem.nodes.len()];
        moves.iter().for_each(|it| words[it.node as usize] = Some(it.word));
        let mut firsts = Vec::with_capacity(words.len());
        for (index, node) in self.problem.nodes.iter().enumerate() {
            let mut first = Some(0);
            for &edge in self.problem.edges_to(index as u32) {
                let allowed = words[edge.from as usize].map(|word| word + edge.distance);
                if words[index].is_some_and(|word| allowed.is_none_or(|it| word < it)) {
                    return Err(Breach {
                        node: edge.to,
                        rule: DEPENDENCE.clone(),
                        edge: Some(edge),
                    });
                }
                first = first.zip(allowed).map(|(first, allowed)| allowed.max(first));
            }
            firsts.push(first);
            if !node.has_slot() {
                words[index] = first;
            }
        }
        Ok(firsts)
    }
}
