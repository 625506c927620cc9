//! A short run of the exact search, for a small block that its scheduler has left above its bound.

use base::trace::Observer;
use view::{Decision, Rule};

use super::search::search;
use super::{Assignment, OpId, Placer, Problem};

/// The [`Problem::priority_help`] of a block whose schedule the search found.
pub const SEARCHED_PRIORITY: &str = "The exact search found this schedule, which is shorter than the list scheduler's. The priority is how many words before the end the search put the operation.";

static SEARCHED: Rule = Rule::new(
    "searched",
    "The exact search gave it a later word. The search keeps the first schedule that is short enough, and need not fill each word.",
);

/// A whole plan of fewer than `words` words, if one is found quickly. The arguments are those of
/// the search.
pub fn shorten(
    problem: &Problem,
    order: &[OpId],
    placer: &mut dyn Placer,
    (bound, words): (u32, u32),
    steps: u32,
) -> Option<Vec<Assignment>> {
    search(problem, order, placer, (bound, words), steps).shorter.map(|(plan, _)| plan)
}

/// Reports a schedule of `words` words as a list scheduler would. `taken` has every operation with
/// its word, in the order of the words, and each after its predecessors.
pub fn report_searched(
    problem: &Problem,
    taken: &[(OpId, u32)],
    words: u32,
    observer: &mut Observer,
) {
    let mut word_of = problem.graph.table(|_| 0);
    taken.iter().for_each(|&(op, word)| word_of[op] = word);
    for word in 0..=words {
        let left = &taken[taken.partition_point(|it| it.1 < word)..];
        for &(op, own) in left {
            let (operation, mut inputs) =
                (&problem.operations[op], problem.graph.edges_to(op).iter());
            let Some(&node) = operation.origins.first() else { continue };
            let is_ready =
                operation.has_slot() && inputs.all(|it| word_of[it.from] + it.distance <= word);
            if is_ready {
                observer.report(|| Decision::Ready { node, word, priority: (words - own) as i32 });
            }
            if own == word {
                observer.report(|| Decision::Chosen { node, word });
            } else if is_ready {
                observer.report(|| Decision::Refused {
                    node,
                    word,
                    slot: None,
                    rule: SEARCHED.clone(),
                });
            }
        }
        if word < words {
            observer.report(|| Decision::Closed { word });
        }
    }
}
