//! What is done with a block besides scheduling it: bounding it, following a schedule made by hand,
//! and searching for the shortest.
//!
//! A back end gives a [`Problem`], which holds only what every schedule must respect, and a
//! [`Follower`], which lays a plan out under its scheduler's real placement rules. Bounds and proofs
//! rest on the first alone. A schedule counts only if the second accepts it.

mod bounds;
mod hand;
mod search;
mod timing;

use base::source::Stage;
use base::trace::Context;
use base::trace::study::{Breach, Finding, Outcome, Problem, Task};
pub use bounds::bounds;
pub use hand::DEPENDENCE;
pub use timing::Timing;
use view::Rule;
use view::schedule::{Hand, Place};

pub const ONE_PER_WORD: &Rule =
    &Rule::new("one-per-word", "The baseline schedule gives each operation a word of its own.");
pub const WRONG_UNIT: &Rule = &Rule::new("wrong-unit", "That unit cannot do this operation.");

/// One operation of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub node: u32,
    pub word: u32,
    pub column: Option<u32>,
}

impl Move {
    pub fn breach(self, rule: &Rule) -> Breach {
        Breach { node: self.node, rule: rule.clone(), edge: None }
    }
}

/// Places that respect the dependences, word by word, and in a word each after its predecessors.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub moves: &'a [Move],
    /// No operation is missing, so the block is to be finished.
    pub is_whole: bool,
}

impl<'a> Plan<'a> {
    /// Each word up to the last that is named, with its moves.
    pub fn words(self) -> impl Iterator<Item = (u32, &'a [Move])> {
        let mut rest = self.moves;
        (0..self.moves.last().map_or(0, |last| last.word + 1)).map(move |word| {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|it| it.word == word));
            (word, own)
        })
    }
}

/// A plan that the placement rules accept.
pub struct Followed {
    pub words: u32,
    /// The column of each move.
    pub columns: Vec<u32>,
}

pub type Follower<'a> = dyn FnMut(Plan) -> Result<Followed, Breach> + 'a;

pub fn is_studied(context: &Context, stage: Stage) -> bool {
    context.settings.study.as_ref().is_some_and(|study| study.stage == stage)
}

/// Does what the settings ask with a block that has just been scheduled, observed, in `words` words.
/// Returns the whole plan that is to be emitted instead, if there is one.
pub fn attend(
    mut problem: Problem,
    words: u32,
    follow: &mut Follower,
    context: &mut Context,
) -> Option<Vec<Move>> {
    let task = &context.settings.study.as_ref()?.task;
    problem.tidy_edges();
    let order = problem.chosen_order(context.observer.this_block());
    let concerns = |hand: &Hand| hand.block == problem.block && hand.digest == problem.digest();
    let mut judge = hand::Judge { problem: &problem, order: &order, follow };
    let mut emitted = None;
    let outcome = match task {
        Task::Follow(hand) if concerns(hand) => Some(match judge.accept(&hand.places) {
            Ok(accepted) => {
                let hand::Accepted { moves, places, words } = accepted;
                emitted = if words.is_some() { Some(moves) } else { judge.complete(&places) };
                Outcome::Accepted { places, words, is_emitted: emitted.is_some() }
            }
            Err(breach) => Outcome::Refused(breach),
        }),
        Task::Moves(hand, node) if concerns(hand) => {
            Some(Outcome::Moves(judge.moves(&hand.places, *node)))
        }
        Task::Search(hand, steps) if concerns(hand) => {
            Some(Outcome::Searched(search::search(&problem, &order, words, *steps, judge.follow)))
        }
        _ => None,
    };
    context.findings.push(Finding { problem, words, outcome });
    emitted
}

/// By node, with the columns that following gave.
fn places(problem: &Problem, moves: &[Move], followed: &Followed) -> Vec<Option<Place>> {
    let mut places = vec![None; problem.nodes.len()];
    for (it, &column) in moves.iter().zip(&followed.columns) {
        places[it.node as usize] = Some(Place { word: it.word, column: Some(column) });
    }
    places
}
