//! Makes the names in a scope unique.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// Hands out names that differ from each other.
#[derive(Clone, Default)]
pub struct NameSet {
    /// Each name that is taken, with the last number that was appended to it.
    taken: FxHashMap<Arc<str>, u32>,
}

impl NameSet {
    pub fn claim(&mut self, wanted: &Arc<str>) -> Arc<str> {
        let mut name = wanted.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(wanted.clone()).or_default();
            *suffix += 1;
            name = format!("{}_{suffix}", wanted.trim_end_matches('_')).into();
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}
