//! A stable sort that makes little code.
//!
//! The standard library's makes several kilobytes for each call, and a browser must download them.

use std::cmp::Ordering;

/// Up to this length, sorting by insertion is faster than allocating room to merge.
const SHORT: usize = 24;

/// Each method does what the slice's own `sort` method of that form does.
pub trait Sort<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        if self.len() > SHORT {
            return tiny_sort::stable::sort_by(self, compare);
        }
        for mut at in 1..self.len() {
            while at > 0 && compare(&self[at], &self[at - 1]).is_lt() {
                self.swap(at, at - 1);
                at -= 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_order_of_the_standard_stable_sort() {
        for length in 0..3 * SHORT {
            let mut own = Vec::from_iter((0..length).map(|it| (it * 37 % 11, it)));
            let mut standard = own.clone();
            own.order_by_key(|it| it.0);
            standard.sort_by_key(|it| it.0);
            assert_eq!(own, standard);
        }
    }
}
