//! Stable sorting for the code that the page's first view downloads.
//!
//! The standard sort is compiled anew, at some kilobytes, for each type and key. In WebAssembly
//! these methods all share one copy, which sorts positions.

use std::cmp::Ordering;

pub trait SharedSort<T> {
    fn order(&mut self)
    where
        T: Ord;

    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> SharedSort<T> for [T] {
    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }

    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if cfg!(target_family = "wasm") {
            sort_through_positions(self, compare);
        } else {
            self.sort_by(compare);
        }
    }
}

fn sort_through_positions<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// The exchanges that put `count` items in order.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    if (1..count).all(|next| compare(next - 1, next).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::with_capacity(count);
    for start in 0..count {
        // The item from `start` is carried along its cycle, each step of which settles one place.
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start || source == place {
                break;
            }
            swaps.push((place, source));
            place = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_positions_agrees_with_the_stable_sort_on_every_short_list() {
        for length in 0..7 {
            for digits in 0..4_u32.pow(length) {
                let mut items: Vec<_> =
                    (0..length).map(|at| (digits >> (2 * at) & 3, at)).collect();
                let mut expected = items.clone();
                expected.sort_by_key(|item| item.0);
                sort_through_positions(&mut items, |a, b| a.0.cmp(&b.0));
                assert_eq!(items, expected);
            }
        }
    }
}
