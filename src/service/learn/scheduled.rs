//! A compiled stage and its blocks, with the scheduler's decisions tied to the emitted words.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use backend::Code;
use backend::schedule::{BlockScheduler, Edge, OpId, OpMap, Problem};
use base::source::Stage;
use driver::{Compilation, Target};
use protocol::learn::Place;
use rustc_hash::FxHashMap;
use view::{Cell, Decision, DependenceKind, Grid, GridRow, OriginId, Rule};

use super::naming::OpNames;
use crate::names::SourceNames;

/// One stage of a compilation that was recorded and observed.
pub struct ScheduledStage {
    pub compilation: Arc<Compilation>,
    pub target: Target,
    pub stage: Stage,
    /// It is empty if the stage has no machine code.
    pub grid: Grid,
    pub source_names: SourceNames,
    /// The indices of the grid's rows that are words, and not headings.
    word_rows: Vec<usize>,
    /// The word that holds each origin, as an index into `word_rows`.
    words_by_origin: FxHashMap<OriginId, u32>,
    /// Where each block's decisions start among the compilation's records.
    decision_starts: BTreeMap<u32, DecisionIndex>,
}

#[derive(Clone, Copy)]
struct DecisionIndex {
    record: usize,
    decision: usize,
}

/// One block of a stage, as the compiler scheduled it.
pub struct ScheduledBlock<'a> {
    pub stage: &'a ScheduledStage,
    pub scheduler: &'a BlockScheduler,
    pub problem: &'a Problem,
    pub decisions: &'a [Decision],
    /// The operation that each origin is a part of.
    pub by_origin: FxHashMap<OriginId, OpId>,
    /// Where the compiler put each operation. Words count from the block's first.
    pub places: OpMap<Place>,
    /// Listing the blocks needs no names, so they are made on demand.
    names: OnceCell<OpNames>,
}

/// The scheduler tried an operation in a word, and a rule kept it out.
pub struct Refusal<'a> {
    pub op: OpId,
    pub word: u32,
    pub rule: &'a Rule,
}

impl ScheduledStage {
    pub fn new(compilation: Arc<Compilation>, target: Target, stage: Stage) -> Self {
        let code = compilation.stage(stage).and_then(|compiled| compiled.code());
        let grid = code.map(Code::schedule).unwrap_or_default();
        let (mut word_rows, mut words_by_origin) = (Vec::new(), FxHashMap::default());
        for (index, row) in grid.rows.iter().enumerate() {
            if let GridRow::Word { cells, .. } = row {
                let origins = cells.iter().flatten().filter_map(|cell| cell.origin);
                words_by_origin.extend(origins.map(|origin| (origin, word_rows.len() as u32)));
                word_rows.push(index);
            }
        }
        let decision_starts = decision_starts(&compilation, stage);
        let source_names = SourceNames::new(&compilation, stage);
        Self {
            compilation,
            target,
            stage,
            grid,
            source_names,
            word_rows,
            words_by_origin,
            decision_starts,
        }
    }

    pub fn code(&self) -> Option<&dyn Code> {
        self.compilation.stage(self.stage)?.code()
    }

    /// The label and the cells of one of the stage's words.
    pub fn word(&self, index: u32) -> Option<(&str, &[Option<Cell>])> {
        match &self.grid.rows[*self.word_rows.get(index as usize)?] {
            GridRow::Word { label, cells } => Some((label, cells)),
            GridRow::Band { .. } => None,
        }
    }

    /// The blocks that have an operation to put in a word.
    pub fn blocks(&self) -> impl Iterator<Item = ScheduledBlock<'_>> {
        self.schedulers().iter().filter_map(|scheduler| self.block_of(scheduler))
    }

    pub fn block(&self, number: u32) -> Option<ScheduledBlock<'_>> {
        self.block_of(self.schedulers().iter().find(|it| it.number() == number)?)
    }

    fn schedulers(&self) -> &[BlockScheduler] {
        self.code().map_or(&[], Code::block_schedulers)
    }

    fn block_of<'a>(&'a self, scheduler: &'a BlockScheduler) -> Option<ScheduledBlock<'a>> {
        let problem = scheduler.problem();
        if !problem.operations.values().any(|operation| operation.has_slot()) {
            return None;
        }
        let start = *self.decision_starts.get(&scheduler.number())?;
        let from_start = &self.compilation.records[start.record].decisions[start.decision..];
        let decisions = from_start.split(Decision::starts_block).next()?;
        let (by_origin, mut places) =
            (problem.by_origin(), problem.graph.table(|_| Place::default()));
        for decision in decisions {
            match *decision {
                Decision::Chosen { node, word } => places[*by_origin.get(&node)?].word = word,
                // Other parts of an operation, and what the scheduler added, are placed too. The
                // operation's column is that of the part which stands for it.
                Decision::Placed { node, slot, .. } => {
                    if let Some(&op) = by_origin.get(&node)
                        && problem.operations[op].origins[0] == node
                    {
                        places[op].column = Some(slot);
                    }
                }
                _ => {}
            }
        }
        let names = OnceCell::new();
        Some(ScheduledBlock {
            stage: self,
            scheduler,
            problem,
            decisions,
            by_origin,
            places,
            names,
        })
    }
}

/// A stage that spills is scheduled several times. The last time gave the code, so it wins.
fn decision_starts(compilation: &Compilation, stage: Stage) -> BTreeMap<u32, DecisionIndex> {
    let mut starts = BTreeMap::new();
    for (record, pass) in compilation.records.iter().enumerate().filter(|it| it.1.stage == stage) {
        for (index, decision) in pass.decisions.iter().enumerate() {
            if let Decision::Block { block } = *decision {
                starts.insert(block, DecisionIndex { record, decision: index + 1 });
            }
        }
    }
    starts
}

impl ScheduledBlock<'_> {
    /// The length of the compiler's schedule.
    pub fn length(&self) -> u32 {
        self.scheduler.words()
    }

    /// The index of the block's first word among the stage's words, given the `places` that the
    /// emitted code has. It is found from where one placed operation shows in the grid.
    pub fn first_word(&self, places: impl Iterator<Item = Option<Place>>) -> Option<u32> {
        let mut placed = self.problem.operations.values().zip(places).filter(|it| it.0.has_slot());
        placed.find_map(|(operation, place)| {
            self.stage.words_by_origin.get(&operation.origins[0])?.checked_sub(place?.word)
        })
    }

    /// [`Self::first_word`] for the compiler's own schedule.
    pub fn start(&self) -> u32 {
        self.first_word(self.places.values().copied().map(Some)).unwrap_or(0)
    }

    /// The label that the schedule pane gives one of the block's words.
    pub fn label(&self, word: u32) -> &str {
        self.stage.word(self.start() + word).map_or("", |(label, _)| label)
    }

    pub fn op_names(&self) -> &OpNames {
        self.names.get_or_init(|| {
            let start = self.start();
            let emitted = |op: OpId| {
                let Place { word, column } = self.places[op];
                Some(self.stage.word(start + word)?.1[column? as usize].as_ref()?.text.as_str())
            };
            let opcodes = self.problem.operations.iter().map(|(op, it)| {
                (emitted(op).filter(|_| self.is_fused(op)).unwrap_or(it.opcode), it.origins[0])
            });
            OpNames::new(&self.stage.compilation, &self.stage.source_names, opcodes)
        })
    }

    /// Whether the emitted code joins an operation with another, which may change its opcode.
    pub fn is_fused(&self, op: OpId) -> bool {
        let word =
            |op: OpId| self.stage.words_by_origin.get(&self.problem.operations[op].origins[0]);
        let mut edges =
            self.problem.graph.edges_to(op).iter().chain(self.problem.graph.edges_from(op));
        let joins =
            |it: &Edge| self.problem.links[it.to] == Some(it.from) && word(it.from) == word(it.to);
        edges.any(joins)
    }

    /// An operation of the same word whose result this one reads.
    pub fn same_word_input(&self, op: OpId) -> Option<OpId> {
        let reads = self
            .problem
            .graph
            .edges_to(op)
            .iter()
            .filter(|it| it.kind == DependenceKind::ReadAfterWrite);
        let is_beside =
            |&input: &OpId| self.has_slot(input) && self.word_of(input) == self.word_of(op);
        reads.map(|edge| edge.from).find(is_beside).filter(|_| self.has_slot(op))
    }

    pub fn name(&self, op: OpId) -> String {
        self.op_names().of(op)
    }

    pub fn names(&self, ops: &[OpId]) -> String {
        self.op_names().list(ops)
    }

    pub fn column_name(&self, column: u32) -> &str {
        self.stage.grid.columns.get(column as usize).map_or("", |column| &column.name)
    }

    pub fn word_of(&self, op: OpId) -> u32 {
        self.places[op].word
    }

    pub fn has_slot(&self, op: OpId) -> bool {
        self.problem.operations[op].has_slot()
    }

    /// The operations that start in a word.
    pub fn operations_in(&self, word: u32) -> impl Iterator<Item = OpId> {
        self.places.keys().filter(move |&op| self.word_of(op) == word && self.has_slot(op))
    }

    /// The scheduler's refusals, in the order in which it made them.
    pub fn refusals(&self) -> impl Iterator<Item = Refusal<'_>> {
        self.decisions.iter().filter_map(|decision| match decision {
            Decision::Refused { node, word, rule, .. } => {
                Some(Refusal { op: *self.by_origin.get(node)?, word: *word, rule })
            }
            _ => None,
        })
    }
}
