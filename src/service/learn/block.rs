//! Describes a scheduled block in the page's terms.

use backend::schedule::{OpId, Timing};
use protocol::learn::{
    Block, BlockKind, BlockSummary, Bound, BoundKind, Edge, Operation, Slot, Word,
};
use view::{Cell, CellKind};

use super::naming::source_text;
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
        let bound = self.scheduler.lower_bound();
        let operations = self.problem.operations.len() as u32;
        let (kind, label) = match self.scheduler.repeats() {
            true => (BlockKind::Loop, format!("loop in {label}")),
            false => (BlockKind::Straight, label),
        };
        BlockSummary { number: self.scheduler.number(), label, kind, operations, words, bound }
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
                iterations: 0,
                is_critical,
            }
        });
        let is_shown = |(rank, bound): &(usize, &Bound)| {
            *rank < BOUNDS_SHOWN
                || matches!(bound.kind, BoundKind::CriticalPath | BoundKind::Combined)
        };
        let bounds = self.scheduler.bounds().iter().enumerate().filter(is_shown);
        Block {
            summary: self.summary(),
            digest: problem.digest(),
            columns: self.stage.grid.columns.clone(),
            operations: self.operations(&timing, &path, &words),
            edges: edges.collect(),
            bounds: bounds.map(|(_, bound)| bound.clone()).collect(),
            words,
            steps,
            priority_help: problem.priority_help.to_owned(),
            same_word_help: problem.same_word_help.to_owned(),
            rules,
            pipeline: None,
        }
    }

    /// So many of the stage's words from `first`, with each cell tied to its operation.
    pub fn words(&self, first: u32, count: u32) -> Vec<Word> {
        let word = |(label, cells): (&str, &[Option<Cell>])| Word {
            label: label.to_owned(),
            slots: cells
                .iter()
                .map(|cell| Some(self.named(self.slot(cell.as_ref()?), cells)))
                .collect(),
        };
        (first..first + count).filter_map(|index| self.stage.word(index)).map(word).collect()
    }

    /// The grid abbreviates opcodes, and the board spells them as the operations' names do. A lesser
    /// part of an operation, such as a fetch's coordinate or a function's step, keeps its own text.
    fn named(&self, mut slot: Slot, word: &[Option<Cell>]) -> Slot {
        if let Some(op) =
            slot.operation.map(OpId::from_u32).filter(|&op| !slot.is_added && !self.is_fused(op))
        {
            let operation = &self.problem.operations[op];
            let main = word.iter().flatten().find(|cell| cell.origin == Some(operation.origins[0]));
            if main
                .is_some_and(|it| it.text == slot.cell.text && !it.text.contains(operation.opcode))
            {
                slot.cell.text = operation.opcode.to_owned();
            }
        }
        slot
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
        let describe = |op: OpId| {
            let (operation, place) = (&self.problem.operations[op], self.places[op]);
            let slot =
                || words.get(place.word as usize)?.slots.get(place.column? as usize)?.as_ref();
            let source = source_text(
                &self.stage.compilation,
                &self.stage.source_names,
                operation.origins[0],
            );
            Operation {
                name: self.op_names().plain(op).to_owned(),
                detail: source.unwrap_or_else(|| "not from any line".to_owned()),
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
}
