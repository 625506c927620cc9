//! Finds the stretches in which two sequences agree.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, NoSliderHeuristic, Token};
use rustc_hash::FxHashMap;

/// The library takes quadratic time on sequences that have little in common, so longer ones are
/// cut in two first.
const LONGEST_PIECE: usize = 1000;
/// A cut can be lopsided, so this limits how often one stretch is cut.
const MAX_CUTS: u32 = 24;

/// A stretch of two sequences in which they either agree throughout or differ throughout.
pub struct Run {
    pub equal: bool,
    pub before: Range<usize>,
    pub after: Range<usize>,
}

/// Splits two sequences into runs that are alternately equal and different.
pub fn align<T: Hash + Eq + Default>(
    before: impl Iterator<Item = T>,
    after: impl Iterator<Item = T>,
) -> Vec<Run> {
    let mut input = InternedInput::default();
    input.update_before(before);
    input.update_after(after);
    let mut runs = vec![Run { equal: true, before: 0..0, after: 0..0 }];
    align_tokens([&input.before, &input.after], input.interner.num_tokens(), 0, &mut runs);
    runs
}

/// Appends the runs of the next part of both sequences, which `cuts` cuts have led to. There are
/// `tokens` different tokens in all.
fn align_tokens([before, after]: [&[Token]; 2], tokens: u32, cuts: u32, runs: &mut Vec<Run>) {
    if before.len().min(after.len()) > LONGEST_PIECE && cuts < MAX_CUTS {
        let (old, new) = cut(before, after);
        align_tokens([&before[..old], &after[..new]], tokens, cuts + 1, runs);
        return align_tokens([&before[old..], &after[new..]], tokens, cuts + 1, runs);
    }
    let mut changes = Diff::default();
    changes.compute_with(Algorithm::Histogram, before, after, tokens);
    changes.postprocess_with(before, after, NoSliderHeuristic);
    let mut done = 0;
    for hunk in changes.hunks() {
        let same = hunk.before.start as usize - done;
        extend(runs, true, [same; 2]);
        extend(runs, false, [hunk.before.len(), hunk.after.len()]);
        done = hunk.before.end as usize;
    }
    extend(runs, true, [before.len() - done; 2]);
}

fn extend(runs: &mut Vec<Run>, equal: bool, lengths @ [old, new]: [usize; 2]) {
    let last = runs.last_mut().expect("the runs start with an empty one");
    let ends = (last.before.end + old, last.after.end + new);
    if last.equal == equal || lengths == [0, 0] {
        (last.before.end, last.after.end) = ends;
    } else {
        let (before, after) = (last.before.end..ends.0, last.after.end..ends.1);
        runs.push(Run { equal, before, after });
    }
}

/// Where to cut each sequence: at the median of the items that occur once in both, as patience diff
/// takes those for anchors, or else in the middle.
fn cut(before: &[Token], after: &[Token]) -> (usize, usize) {
    let unique = |tokens: &[Token]| {
        let mut positions = FxHashMap::<Token, Option<usize>>::default();
        for (position, &token) in tokens.iter().enumerate() {
            positions.entry(token).and_modify(|it| *it = None).or_insert(Some(position));
        }
        positions
    };
    let (old, new) = (unique(before), unique(after));
    // An anchor at the very start would leave the same problem as before.
    let anchors = Vec::from_iter(before[1..].iter().filter_map(|it| old[it].zip(*new.get(it)?)));
    anchors.get(anchors.len() / 2).copied().unwrap_or((before.len() / 2, after.len() / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_sequences_differ_only_where_they_were_edited() {
        let after = (0..5000).filter(|it| !(10..1800).contains(it) && *it != 4000).chain([7777]);
        let runs = align(0..5000, after);
        let changes = runs.into_iter().filter(|it| !it.equal).map(|it| (it.before, it.after));
        let expected = [(10..1800, 10..10), (4000..4001, 2210..2210), (5000..5000, 3209..3210)];
        assert_eq!(Vec::from_iter(changes), expected);
    }

    #[test]
    fn long_sequences_with_nothing_in_common_are_one_change() {
        let runs = align(0..3000, 3000..7000);
        assert!(
            runs.into_iter().map(|it| (it.before, it.after)).eq([(0..0, 0..0), (0..3000, 0..4000)])
        );
    }
}
