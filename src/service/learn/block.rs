//! Describes a scheduled block in the page's terms.

use backend::schedule::{OpId, Timing};
use base::trace::PassRecord;
use protocol::learn::{Block, BlockSummary, Bound, Edge, Operation, Slot, Word};
use rustc_hash::FxHashMap;
use view::{Cell, CellKind, Decision, OriginId};

use super::replay;
use super::scheduled::ScheduledBlock;

/// Only the highest bounds are shown, and the critical path. The others say little.
const BOUNDS_SHOWN: usize = 6;

impl ScheduledBlock<'_> {
    pub fn summary(&self) -> BlockSummary {
        let words = self.length();
        let label = match words {
            ..2 => format!("word {}", self.label(0)),
            _ => format!("words {}–{}", self.label(0), self.label(words - 1)),
        };
        let bound = self.problem.lower_bound(&self.problem.timing());
        let operations = self.problem.operations.len() as u32;
        BlockSummary { number: self.scheduler.number(), label, operations, words, bound }
    }

    pub fn describe(&self) -> Block {
        let (problem, timing) = (self.problem, self.problem.timing());
        let path = timing.critical_path();
        let mut words = self.words(self.start(), self.length());
        let (steps, rules) = replay::steps(self, &mut words);
        let edges = problem.graph.edges().iter().map(|edge| {
            let step = path.binary_search(&edge.from).ok();
            let is_critical = step.is_some_and(|it| path.get(it + 1) == Some(&edge.to));
            Edge {
                from: edge.from.as_u32(),
                to: edge.to.as_u32(),
                kind: edge.kind,
                distance: edge.distance,
                is_critical,
            }
        });
        let is_on_path =
            |bound: &Bound| bound.operations.iter().copied().eq(path.iter().map(|it| it.as_u32()));
        let bounds = problem.bounds(&timing).into_iter().enumerate();
        let bounds = bounds.filter(|(rank, bound)| *rank < BOUNDS_SHOWN || is_on_path(bound));
        Block {
            summary: self.summary(),
            digest: problem.digest(),
            columns: self.stage.grid.columns.clone(),
            operations: self.operations(&timing, &path, &words),
            edges: edges.collect(),
            bounds: bounds.map(|(_, bound)| bound).collect(),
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
        (first..first + count).filter_map(|index| self.stage.word(index)).map(word).collect()
    }

    /// A cell belongs to the operation that it is a part of, or that it was made from.
    fn slot(&self, cell: &Cell) -> Slot {
        let own = cell.origin.and_then(|origin| self.by_origin.get(&origin));
        let parent =
            cell.origin.and_then(|origin| self.stage.compilation.origins.sole_parent(origin));
        let operation = own.or_else(|| self.by_origin.get(&parent?)).map(|op| op.as_u32());
        let is_part = own.is_some() || (operation.is_some() && cell.kind == CellKind::Arithmetic);
        let is_added = !is_part || cell.kind == CellKind::Constant;
        Slot { cell: cell.clone(), operation, is_added, step: 0 }
    }

    fn operations(&self, timing: &Timing, path: &[OpId], words: &[Word]) -> Vec<Operation> {
        let details = self.unscheduled_lines();
        let describe = |op: OpId| {
            let (operation, place) = (&self.problem.operations[op], self.places[op]);
            let slot =
                || words.get(place.word as usize)?.slots.get(place.column? as usize)?.as_ref();
            Operation {
                name: self.name(op),
                detail: details.get(&operation.origins[0]).cloned().unwrap_or_default(),
                kind: slot().map_or(CellKind::Memory, |slot| slot.cell.kind),
                origin: operation.origins[0],
                columns: operation.possible_columns().collect(),
                place,
                earliest: timing.depth(op),
                latest: timing.length() - timing.height(op),
                is_critical: path.binary_search(&op).is_ok(),
            }
        };
        self.places.keys().map(describe).collect()
    }

    /// The line of each operation in the IR that the scheduler was given.
    fn unscheduled_lines(&self) -> FxHashMap<OriginId, String> {
        let mut earlier = self.stage.compilation.records[..self.pass].iter();
        let schedules = |it: &PassRecord| it.decisions.iter().any(Decision::starts_block);
        let before = earlier.rfind(|it| it.stage == self.stage.stage && !schedules(it));
        let lines = before.map(|record| record.snapshot.listing().lines).unwrap_or_default();
        let own = lines.into_iter().filter_map(|line| {
            let origin = line.origin.filter(|origin| self.by_origin.contains_key(origin))?;
            Some((origin, line.text.split_whitespace().collect::<Vec<_>>().join(" ")))
        });
        own.collect()
    }
}
