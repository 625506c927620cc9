//! What a back end needs in order to write its own code as a log.

use std::collections::BTreeMap;

use base::trace::{Level, Origins, PassRecord};
use view::{Cell, GridRow, IntoTree, Line, Listing, OriginId};

use crate::Code;

pub struct Printout<'a> {
    pub code: &'a dyn Code,
    /// Whether the code keeps to Mesa's layout, so that the log needs no section to describe it.
    pub is_like_mesa: bool,
    /// The records of this stage's passes.
    pub records: &'a [&'a PassRecord],
    /// For each origin, the number of the last value in the final NIR from which it derives.
    values: Vec<Option<u32>>,
}

impl<'a> Printout<'a> {
    pub fn new(
        code: &'a dyn Code,
        records: &'a [&'a PassRecord],
        nir: &Listing,
        origins: &Origins,
    ) -> Self {
        let defined = nir.lines.iter().filter_map(|line| {
            let number = line.text.split_once(" = ")?.0.rsplit_once('%')?.1.parse::<u32>().ok()?;
            Some((line.origin?, number))
        });
        let (makers, numbers): (Vec<_>, Vec<u32>) = defined.unzip();
        let ranks = makers.into_iter().zip(0..).into_map();
        let inherited = origins.highest_ancestors(|origin| ranks.get(&origin).copied());
        Self {
            code,
            is_like_mesa: code.executor().interface().is_like_mesa(),
            records,
            values: inherited.into_iter().map(|rank| Some(numbers[rank?])).collect(),
        }
    }

    /// The back end's IR after each of its passes, last first.
    pub fn lowered(&self) -> impl Iterator<Item = Listing> {
        let records = self.records.iter().rev().filter(|it| it.snapshot.level() == Level::Lowered);
        records.map(|record| record.snapshot.listing())
    }

    /// Names each node that computes a NIR value, as `ssa7`. If several nodes work on one value,
    /// the last gets the name, and so do those of the same `kind`, which compute the value's other
    /// lanes.
    pub fn names<'b>(
        &self,
        nodes: impl Iterator<Item = &'b Line>,
        kind: impl Fn(&'b str) -> &'b str,
    ) -> BTreeMap<OriginId, String> {
        let described = nodes.filter_map(|node| {
            let origin = node.origin?;
            Some(((*self.values.get(origin as usize)?)?, origin, kind(&node.text)))
        });
        let nodes: Vec<_> = described.collect();
        let last = nodes.iter().map(|&(value, _, kind)| (value, kind)).into_map();
        let makers = nodes.into_iter().filter(|(value, _, kind)| last[value] == *kind);
        makers.map(|(value, origin, _)| (origin, format!("ssa{value}"))).into_map()
    }

    /// The cells of each word.
    pub fn words(&self) -> Vec<Vec<Option<Cell>>> {
        let cells = |row| match row {
            GridRow::Word { cells, .. } => Some(cells),
            GridRow::Band { .. } => None,
        };
        self.code.schedule().rows.into_iter().filter_map(cells).collect()
    }
}
