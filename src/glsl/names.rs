//! Interned spellings, so that later steps compare and look up names by index.

use std::borrow::Cow;
use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);
entity_impl!(Name, "name");

impl Name {
    /// The name of tokens that have none.
    pub const EMPTY: Name = Name(0);
    pub const DEFINED: Name = Name(1);
    pub const ZERO: Name = Name(2);
    pub const ONE: Name = Name(3);
}

/// The initial capacity of the table, which is enough for most shaders.
const USUAL_NAMES: usize = 448;

pub struct Names<'s> {
    spellings: PrimaryMap<Name, Cow<'s, str>>,
    by_spelling: FxHashMap<Cow<'s, str>, Name>,
}

impl<'s> Names<'s> {
    pub fn new() -> Self {
        let mut names = Self {
            spellings: PrimaryMap::with_capacity(USUAL_NAMES),
            by_spelling: FxHashMap::with_capacity_and_hasher(USUAL_NAMES, Default::default()),
        };
        for spelling in ["", "defined", "0", "1"] {
            names.intern(spelling);
        }
        names
    }

    pub fn intern(&mut self, spelling: impl Into<Cow<'s, str>>) -> Name {
        let spelling = spelling.into();
        if let Some(&name) = self.by_spelling.get(&*spelling) {
            return name;
        }
        let name = self.spellings.push(spelling.clone());
        self.by_spelling.insert(spelling, name);
        name
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Name, &str)> {
        self.spellings.iter().map(|(name, spelling)| (name, &**spelling))
    }
}

impl Index<Name> for Names<'_> {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.spellings[name]
    }
}
