//! Shows a loop's modulo schedule as a block, whose places are times in one iteration.

mod hand;
mod replay;
mod why;

use backend::Code;
use backend::schedule::modulo::{LoopEdge, LoopProblem};
use backend::schedule::{LoopScheduler, OpId};
use base::source::Stage;
use driver::Compilation;
use protocol::learn::{
    Block, BlockKind, BlockSummary, Bound, BoundKind, Edge, Operation, Pipeline,
};
use view::{CellKind, Column, counted};

use super::naming::{OpNames, source_text};
use super::rules::{dependence_cause, distance_text};
use crate::names::SourceNames;

pub struct ScheduledLoop<'a> {
    compilation: &'a Compilation,
    source_names: &'a SourceNames,
    scheduler: &'a LoopScheduler,
    problem: &'a LoopProblem,
    names: OpNames,
}

/// The loops of a stage that the modulo scheduler worked on.
pub fn loops<'a>(
    compilation: &'a Compilation,
    stage: Stage,
    source_names: &'a SourceNames,
) -> impl Iterator<Item = ScheduledLoop<'a>> {
    let schedulers =
        compilation.stage(stage).and_then(|it| it.code()).map_or(&[][..], Code::loop_schedulers);
    schedulers.iter().map(move |scheduler| {
        let problem = &*scheduler.problem;
        let operations = problem.operations.values().map(|it| (it.opcode, it.origins[0]));
        let names = OpNames::new(compilation, source_names, operations);
        ScheduledLoop { compilation, source_names, scheduler, problem, names }
    })
}

impl ScheduledLoop<'_> {
    pub fn number(&self) -> u32 {
        self.problem.number
    }

    pub fn line(&self) -> Option<u32> {
        Some(self.compilation.sources.position(self.source_names.span(self.problem.origin())?).line)
    }

    pub fn summary(&self) -> BlockSummary {
        let problem = self.problem;
        BlockSummary {
            number: problem.number,
            label: self
                .line()
                .map_or("pipelining".to_owned(), |line| format!("pipelining of line {line}")),
            kind: BlockKind::Pipeline,
            operations: problem.operations.len() as u32,
            words: problem.kernel().map_or(problem.plain_words, |(interval, _)| interval),
            bound: problem.bound(),
        }
    }

    pub fn describe(&self, columns: &[Column]) -> Block {
        let (problem, kernel) = (self.problem, self.problem.kernel().map(|it| it.1));
        let cycle = &problem.recurrence.0;
        let operation = |(op, it): (OpId, &backend::schedule::Operation)| Operation {
            name: self.names.plain(op).to_owned(),
            detail: source_text(self.compilation, self.source_names, it.origins[0])
                .unwrap_or_default(),
            kind: if op == problem.branch() { CellKind::Control } else { CellKind::Arithmetic },
            origin: it.origins[0],
            columns: it.possible_columns().collect(),
            place: kernel.map(|kernel| kernel.places[op]).unwrap_or_default(),
            earliest: 0,
            latest: 0,
            is_critical: cycle.iter().any(|edge| edge.from == op),
        };
        let edge = |edge: &LoopEdge| Edge {
            from: edge.from.as_u32(),
            to: edge.to.as_u32(),
            kind: edge.kind,
            distance: edge.latency,
            iterations: edge.iterations,
            is_critical: cycle
                .iter()
                .any(|it| (it.from, it.to, it.iterations) == (edge.from, edge.to, edge.iterations)),
        };
        let (steps, changes) = self.steps(columns);
        Block {
            summary: self.summary(),
            digest: problem.digest(),
            columns: columns.to_vec(),
            operations: problem.operations.iter().map(operation).collect(),
            edges: problem.edges.iter().map(edge).collect(),
            bounds: self.bounds().into(),
            words: Vec::new(),
            steps,
            priority_help: "The scheduler always takes the unplaced operation that has the longest path to the end of its iteration.".to_owned(),
            same_word_help: String::new(),
            rules: Vec::new(),
            pipeline: Some(Pipeline {
                plain_words: problem.plain_words,
                stages: kernel.map(|it| it.stages),
                attempts: self.outcomes(),
                changes,
            }),
        }
    }

    /// The resource bound and the recurrence bound, with the higher first.
    pub fn bounds(&self) -> [Bound; 2] {
        let LoopProblem { resources, recurrence, .. } = self.problem;
        let bound = |kind, name: &str, words, text, ops: &[OpId]| Bound {
            kind,
            name: name.to_owned(),
            words,
            text,
            operations: ops.iter().map(|it| it.as_u32()).collect(),
        };
        let text = format!(
            "Each iteration has {} that only {} can do: {}. At {} a word, that is {}.",
            counted(resources.operations.len() as u32, "operation"),
            resources.slots,
            self.names.list(&resources.operations),
            resources.per_word,
            counted(resources.words(), "word"),
        );
        let by_slots =
            bound(BoundKind::Unit, "resources", resources.words(), text, &resources.operations);
        let cycle: Vec<_> = recurrence.0.iter().map(|edge| edge.from).collect();
        let text = match cycle[..] {
            [] => "No operation depends on itself through earlier iterations.".to_owned(),
            _ => format!(
                "A cycle of dependences runs through {}. It takes {} and spans {}, so an iteration needs {}.",
                self.names.list(&cycle),
                counted(recurrence.latency(), "word"),
                counted(recurrence.iterations(), "iteration"),
                counted(recurrence.words(), "word"),
            ),
        };
        let by_cycle = bound(BoundKind::Recurrence, "recurrence", recurrence.words(), text, &cycle);
        if by_cycle.words > by_slots.words { [by_cycle, by_slots] } else { [by_slots, by_cycle] }
    }

    fn dependence_text(&self, edge: &LoopEdge) -> String {
        let [from, to] = [edge.from, edge.to].map(|op| self.names.of(op));
        let iteration = match edge.iterations {
            0 => String::new(),
            1 => " of the iteration before".to_owned(),
            count => format!(" of {count} iterations before"),
        };
        format!(
            "{to} {} {from}{iteration}, {}.",
            distance_text(edge.latency),
            dependence_cause(edge.kind)
        )
    }
}
