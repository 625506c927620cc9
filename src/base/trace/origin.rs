//! Where each instruction came from.
//!
//! Every instruction of every IR has an entry of its own, so an origin is also an identity. An entry
//! refers only to earlier ones, and two things are relatives when one descends from the other.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use view::OriginId;

use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin(u32);
entity_impl!(Origin, "origin");

impl Origin {
    pub fn id(self) -> OriginId {
        self.0
    }
}

#[derive(Clone, Copy, Debug)]
enum Entry {
    /// Code that no source text asked for.
    Synthetic,
    Source(Span),
    MadeFrom(Origin),
    InlinedAt {
        callee: Origin,
        call: Origin,
    },
    Merge(Origin, Origin),
}

impl Entry {
    /// The origins that this one descends from. The one that best locates it in the source is
    /// first.
    fn parents(self) -> impl Iterator<Item = Origin> {
        let parents = match self {
            Entry::Synthetic | Entry::Source(_) => [None, None],
            Entry::MadeFrom(parent) => [Some(parent), None],
            Entry::InlinedAt { callee: first, call: second } | Entry::Merge(first, second) => {
                [Some(first), Some(second)]
            }
        };
        parents.into_iter().flatten()
    }
}

/// The append-only table of one program's origins.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    entries: PrimaryMap<Origin, Entry>,
}

impl Origins {
    pub fn reserve(&mut self, entries: usize) {
        self.entries.reserve(entries);
    }

    pub fn synthetic(&mut self) -> Origin {
        self.entries.push(Entry::Synthetic)
    }

    pub fn source(&mut self, span: Span) -> Origin {
        self.entries.push(Entry::Source(span))
    }

    pub fn made_from(&mut self, parent: Origin) -> Origin {
        self.entries.push(Entry::MadeFrom(parent))
    }

    pub fn inlined_at(&mut self, callee: Origin, call: Origin) -> Origin {
        self.entries.push(Entry::InlinedAt { callee, call })
    }

    /// Makes the origin of an instruction that does the work of two others.
    pub fn merge(&mut self, first: Origin, second: Origin) -> Origin {
        self.entries.push(Entry::Merge(first, second))
    }

    /// The source text that best stands for `origin`.
    pub fn span(&self, mut origin: Origin) -> Option<Span> {
        loop {
            match self.entries[origin] {
                Entry::Source(span) => return Some(span),
                entry => origin = entry.parents().next()?,
            }
        }
    }

    /// The origin that `id` was made from, if it was made from exactly one.
    pub fn sole_parent(&self, id: OriginId) -> Option<OriginId> {
        match self.entries.get(Origin(id))? {
            Entry::MadeFrom(parent) => Some(parent.id()),
            _ => None,
        }
    }

    /// The source text of every origin, by id. Unlike [`Origins::span`], it takes the second
    /// parent's text where the first has none.
    pub fn spans(&self) -> Vec<Option<Span>> {
        let mut spans = Vec::with_capacity(self.entries.len());
        for &entry in self.entries.values() {
            spans.push(match entry {
                Entry::Source(span) => Some(span),
                _ => entry.parents().find_map(|parent| spans[parent.index()]),
            });
        }
        spans
    }

    /// The origins that are source text themselves.
    pub fn sources(&self) -> impl Iterator<Item = (Origin, Span)> + '_ {
        self.entries.iter().filter_map(|(origin, entry)| match entry {
            Entry::Source(span) => Some((origin, *span)),
            _ => None,
        })
    }

    /// For each origin, by id: its own `rank` if it has one, and otherwise the highest result among
    /// its parents.
    pub fn highest_ancestors(
        &self,
        rank: impl Fn(OriginId) -> Option<usize>,
    ) -> Vec<Option<usize>> {
        let mut ranks: Vec<Option<usize>> = Vec::with_capacity(self.entries.len());
        for (origin, entry) in self.entries.iter() {
            let inherited = || entry.parents().filter_map(|parent| ranks[parent.index()]).max();
            ranks.push(rank(origin.id()).or_else(inherited));
        }
        ranks
    }

    /// For each id, whether it is selected, or an ancestor or descendant of one that is.
    pub fn relatives(&self, selected: &[OriginId]) -> Vec<bool> {
        let mut descendants = vec![false; self.entries.len()];
        for &id in selected {
            if let Some(flag) = descendants.get_mut(id as usize) {
                *flag = true;
            }
        }
        let mut ancestors = descendants.clone();
        for (origin, entry) in self.entries.iter() {
            descendants[origin.index()] |=
                entry.parents().any(|parent| descendants[parent.index()]);
        }
        for (origin, entry) in self.entries.iter().rev() {
            if ancestors[origin.index()] {
                entry.parents().for_each(|parent| ancestors[parent.index()] = true);
            }
        }
        descendants
            .iter()
            .zip(ancestors)
            .map(|(descendant, ancestor)| descendant | ancestor)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn relatives_are_ancestors_and_descendants_but_not_siblings() {
        let span = Span::new(Sources::default().add("a", "x + y"), 0..5);
        let mut origins = Origins::default();
        let text = origins.source(span);
        let selected = origins.made_from(text);
        let sibling = origins.made_from(text);
        let merged = origins.merge(sibling, selected);
        assert_eq!(origins.relatives(&[selected.id()]), [true, true, false, true]);
        assert_eq!(origins.span(merged), Some(span));
    }
}
