//! Where control can go in a list of words. A program ends when it runs past its last word.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use view::Sort;

use super::{Opcode, Word};

/// The words that can follow word `at`. A branch takes effect after `delay` further words.
pub fn successors(words: &[Word], delay: u32, at: usize) -> SmallVec<[usize; 2]> {
    let issued = at.checked_sub(delay as usize).map_or(&[][..], |it| &words[it]);
    let branch = issued.iter().find_map(|it| Some((it.operation, it.operation.opcode.target()?)));
    let mut next = match branch {
        Some((jump, target)) if jump.guard.is_none() && jump.opcode == Opcode::Jump(target) => {
            smallvec![target as usize]
        }
        Some((_, target)) => smallvec![at + 1, target as usize],
        None => smallvec![at + 1],
    };
    SmallVec::retain(&mut next, |&mut it| it < words.len());
    next
}

/// The runs of words that control enters only at the first and leaves only after the last.
pub fn basic_blocks(words: &[Word], delay: u32) -> Vec<Range<usize>> {
    let mut starts = vec![0, words.len()];
    for (at, word) in words.iter().enumerate() {
        for target in word.iter().filter_map(|it| it.operation.opcode.target()) {
            starts.extend([target as usize, at + 1 + delay as usize].map(|it| it.min(words.len())));
        }
    }
    starts.order();
    starts.dedup();
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
