//! One stage compiled with its scheduler observed, and each block's share of what was recorded.

use std::collections::BTreeMap;

use backend::Code;
use base::source::Stage;
use base::trace::PassRecord;
use base::trace::study::{Finding, Node, Problem, Study, Task};
use driver::{Compilation, Target, Targets, compile};
use protocol::Program;
use protocol::learn::Place;
use rustc_hash::FxHashMap;
use view::{Cell, Decision, Grid, GridRow, OriginId, Rule};

use super::prose::listed;

pub struct Record {
    pub compilation: Compilation,
    pub target: Target,
    pub stage: Stage,
    /// Empty without machine code.
    pub grid: Grid,
    /// The grid's rows that are words.
    word_rows: Vec<usize>,
    /// For each origin in the grid, its index in `word_rows`.
    words_by_origin: FxHashMap<OriginId, u32>,
    /// By block: the pass that scheduled it last, its finding there, and its first decision.
    sittings: BTreeMap<u32, (usize, usize, usize)>,
}

/// The last scheduling of one block.
pub struct Recorded<'a> {
    pub record: &'a Record,
    /// Its index among the compilation's records.
    pub pass: usize,
    pub finding: &'a Finding,
    pub problem: &'a Problem,
    pub decisions: &'a [Decision],
    pub nodes: FxHashMap<OriginId, u32>,
    /// By node, as the decisions tell.
    pub places: Vec<Place>,
}

impl Record {
    /// Nothing if the program names no target.
    pub fn new(program: &Program, targets: Targets, stage: Stage, task: Task) -> Option<Self> {
        let mut request = crate::request(program, targets).ok()?;
        let settings = &mut request.settings;
        (settings.record, settings.observe) = (true, true);
        settings.study = Some(Study { stage, task });
        let compilation = compile(&request);
        let code = compilation.stage(stage).and_then(|compiled| compiled.code());
        let grid = code.map(Code::schedule).unwrap_or_default();
        let is_word = |&row: &usize| matches!(grid.rows[row], GridRow::Word { .. });
        let word_rows = (0..grid.rows.len()).filter(is_word).collect();
        let sittings =
            if code.is_some() { sittings(&compilation.records) } else { BTreeMap::new() };
        let (target, words_by_origin) = (request.target, FxHashMap::default());
        let mut record =
            Self { compilation, target, stage, grid, word_rows, words_by_origin, sittings };
        let origins = (0..record.word_rows.len() as u32).flat_map(|word| {
            let cells = record.word(word).into_iter().flat_map(|(_, cells)| cells).flatten();
            cells.filter_map(move |cell| Some((cell.origin?, word)))
        });
        record.words_by_origin = origins.collect();
        Some(record)
    }

    pub fn code(&self) -> Option<&dyn Code> {
        self.compilation.stage(self.stage)?.code()
    }

    /// The label and cells of one of the stage's words.
    pub fn word(&self, index: u32) -> Option<(&str, &[Option<Cell>])> {
        match &self.grid.rows[*self.word_rows.get(index as usize)?] {
            GridRow::Word { label, cells } => Some((label, cells)),
            GridRow::Band { .. } => None,
        }
    }

    /// Those that have something to put in a word.
    pub fn blocks(&self) -> impl Iterator<Item = Recorded<'_>> {
        self.sittings.keys().filter_map(|&number| self.block(number))
    }

    pub fn block(&self, number: u32) -> Option<Recorded<'_>> {
        let &(pass, finding, first) = self.sittings.get(&number)?;
        let PassRecord { findings, decisions, .. } = &self.compilation.records[pass];
        let (finding, problem) = (&findings[finding], &findings[finding].problem);
        problem.nodes.iter().any(Node::has_slot).then_some(())?;
        let decisions = decisions[first..].split(Decision::starts_block).next()?;
        let (nodes, mut places) =
            (problem.by_origin(), vec![Place::default(); problem.nodes.len()]);
        for decision in decisions {
            match *decision {
                Decision::Chosen { node, word } => places[*nodes.get(&node)? as usize].word = word,
                Decision::Placed { node: origin, slot, .. } => {
                    let node =
                        nodes.get(&origin).filter(|&&it| problem.node(it).origins[0] == origin);
                    node.into_iter().for_each(|&it| places[it as usize].column = Some(slot));
                }
                _ => {}
            }
        }
        Some(Recorded { record: self, pass, finding, problem, decisions, nodes, places })
    }
}

/// Only the studied stage has findings.
fn sittings(records: &[PassRecord]) -> BTreeMap<u32, (usize, usize, usize)> {
    let Some(pass) = records.iter().rposition(|record| !record.findings.is_empty()) else {
        return BTreeMap::new();
    };
    let starts = records[pass].decisions.iter().enumerate().filter_map(|(index, it)| match it {
        Decision::Block { block } => Some((*block, index + 1)),
        _ => None,
    });
    let starts: BTreeMap<u32, usize> = starts.collect();
    let findings = records[pass].findings.iter().map(|it| it.problem.block).enumerate();
    findings
        .filter_map(|(index, block)| Some((block, (pass, index, *starts.get(&block)?))))
        .collect()
}

impl Recorded<'_> {
    /// The index among the stage's words of the block's first, if its operations are at `places`.
    pub fn first_word(&self, places: impl Iterator<Item = Option<Place>>) -> Option<u32> {
        let mut placed = self.problem.nodes.iter().zip(places).filter(|(node, _)| node.has_slot());
        placed.find_map(|(node, place)| {
            self.record.words_by_origin.get(&node.origins[0])?.checked_sub(place?.word)
        })
    }

    /// The same for the compiler's schedule.
    pub fn start(&self) -> u32 {
        self.first_word(self.places.iter().copied().map(Some)).unwrap_or(0)
    }

    /// As the schedule pane has it.
    pub fn label(&self, word: u32) -> &str {
        self.record.word(self.start() + word).map_or("", |(label, _)| label)
    }

    pub fn name(&self, node: u32) -> String {
        format!("{} {node}", self.problem.node(node).opcode)
    }

    pub fn names(&self, nodes: &[u32]) -> String {
        listed(nodes.iter().map(|&node| self.name(node)))
    }

    pub fn column_name(&self, column: u32) -> &str {
        self.record.grid.columns.get(column as usize).map_or("", |column| &column.name)
    }

    pub fn word_of(&self, node: u32) -> u32 {
        self.places[node as usize].word
    }

    /// The operations that start in a word.
    pub fn residents(&self, word: u32) -> impl Iterator<Item = u32> {
        let is_here =
            move |&node: &u32| self.word_of(node) == word && self.problem.node(node).has_slot();
        (0..self.places.len() as u32).filter(is_here)
    }

    /// Each refusal as its node, its word and its rule, in order.
    pub fn refusals(&self) -> impl Iterator<Item = (u32, u32, &Rule)> {
        self.decisions.iter().filter_map(|decision| match decision {
            Decision::Refused { node, word, rule, .. } => {
                Some((*self.nodes.get(node)?, *word, rule))
            }
            _ => None,
        })
    }
}
