//! A recorded block in the page's terms.

use backend::study::{Timing, bounds};
use protocol::learn::{Block, BlockSummary, Edge, Operation, Slot, Word};
use rustc_hash::FxHashMap;
use view::{Cell, CellKind, OriginId};

use super::record::Recorded;
use super::replay;

/// The lower ones say little.
const BOUNDS_SHOWN: usize = 6;

impl Recorded<'_> {
    pub fn summary(&self) -> BlockSummary {
        let words = self.finding.words;
        let label = match words {
            ..2 => format!("word {}", self.label(0)),
            _ => format!("words {}–{}", self.label(0), self.label(words - 1)),
        };
        let bound = bounds(self.problem, &Timing::of(self.problem))[0].words;
        let operations = self.problem.nodes.len() as u32;
        BlockSummary { number: self.problem.block, label, operations, words, bound }
    }

    pub fn describe(&self) -> Block {
        let (problem, timing) = (self.problem, Timing::of(self.problem));
        let mut words = self.words(self.start(), self.finding.words);
        let (steps, rules) = replay::steps(self, &mut words);
        let edges = problem.edges.iter().map(|edge| {
            let step = timing.path.binary_search(&edge.from).ok();
            let is_critical = step.is_some_and(|it| timing.path.get(it + 1) == Some(&edge.to));
            Edge {
                from: edge.from,
                to: edge.to,
                kind: edge.kind,
                distance: edge.distance,
                is_critical,
            }
        });
        let mut bounds = bounds(problem, &timing);
        let mut rank = 0..;
        bounds.retain(|it| rank.next() < Some(BOUNDS_SHOWN) || it.operations == timing.path);
        Block {
            summary: self.summary(),
            digest: problem.digest(),
            columns: self.record.grid.columns.clone(),
            operations: self.operations(&timing, &words),
            edges: edges.collect(),
            bounds,
            words,
            steps,
            priority_help: problem.priority_help.to_owned(),
            rules,
        }
    }

    /// So many of the stage's words from `first`, with each cell tied to its operation.
    pub fn words(&self, first: u32, count: u32) -> Vec<Word> {
        let word = |(label, cells): (&str, &[Option<Cell>])| Word {
            label: label.to_owned(),
            slots: cells.iter().map(|cell| Some(self.slot(cell.as_ref()?))).collect(),
        };
        (first..first + count).filter_map(|index| self.record.word(index)).map(word).collect()
    }

    fn slot(&self, cell: &Cell) -> Slot {
        let own = cell.origin.and_then(|origin| self.nodes.get(&origin));
        let maker =
            cell.origin.and_then(|origin| self.record.compilation.origins.sole_parent(origin));
        let operation = own.or_else(|| self.nodes.get(&maker?)).copied();
        let is_part = own.is_some() || (operation.is_some() && cell.kind == CellKind::Arithmetic);
        let is_added = !is_part || cell.kind == CellKind::Constant;
        Slot { cell: cell.clone(), operation, is_added, step: 0 }
    }

    fn operations(&self, timing: &Timing, words: &[Word]) -> Vec<Operation> {
        let details = self.unscheduled_lines();
        let operation = |index: u32| {
            let (node, place) = (self.problem.node(index), self.places[index as usize]);
            let slot =
                || words.get(place.word as usize)?.slots.get(place.column? as usize)?.as_ref();
            Operation {
                name: self.name(index),
                detail: details.get(&node.origins[0]).cloned().unwrap_or_default(),
                kind: slot().map_or(CellKind::Memory, |slot| slot.cell.kind),
                origin: node.origins[0],
                columns: (0..u16::BITS).filter(|&column| node.fits_column(column)).collect(),
                place,
                earliest: timing.head(index),
                latest: timing.length - timing.tail(index),
                is_critical: timing.path.binary_search(&index).is_ok(),
            }
        };
        (0..self.places.len() as u32).map(operation).collect()
    }

    /// The line of each operation in the IR that the scheduler was given.
    fn unscheduled_lines(&self) -> FxHashMap<OriginId, String> {
        let mut earlier = self.record.compilation.records[..self.pass].iter();
        let before = earlier.rfind(|it| it.stage == self.record.stage && it.findings.is_empty());
        let lines = before.map(|record| record.snapshot.listing().lines).unwrap_or_default();
        let own = lines.into_iter().filter_map(|line| {
            let origin = line.origin.filter(|origin| self.nodes.contains_key(origin))?;
            Some((origin, line.text.split_whitespace().collect::<Vec<_>>().join(" ")))
        });
        own.collect()
    }
}
