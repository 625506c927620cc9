//! Collects into B-trees with little code.
//!
//! Their own `collect` sorts first, with a copy of the standard library's sort for each call. A
//! browser must download all of those.

use std::collections::{BTreeMap, BTreeSet};

pub trait IntoTree: Iterator + Sized {
    fn into_set(self) -> BTreeSet<Self::Item>
    where
        Self::Item: Ord,
    {
        let mut set = BTreeSet::new();
        set.extend(self);
        set
    }

    /// Of several pairs with one key, the last counts.
    fn into_map<K: Ord, V>(self) -> BTreeMap<K, V>
    where
        Self: Iterator<Item = (K, V)>,
    {
        let mut map = BTreeMap::new();
        map.extend(self);
        map
    }
}

impl<I: Iterator> IntoTree for I {}
