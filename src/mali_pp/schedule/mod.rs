//! Packs each block's nodes into words, and finds register lanes for their results as it goes.
//!
//! `graph` describes a block and `order` gives sequences to start from. `list` fills the words,
//! asking `fit` about each placement; that matches units in `word` and lanes in `allocate`, against
//! the register file in `state`. `evict` makes room. `search` runs the trials, and `emit` writes
//! the best one back. `problem` and `follow` open a block to the shared bounds, search and
//! schedules by hand.

mod allocate;
mod emit;
mod evict;
mod fit;
mod follow;
mod graph;
mod list;
mod order;
mod pressure;
mod problem;
mod search;
mod state;
mod word;

use base::source::{Diagnostic, Failure};
use base::trace::{Context, Observer, Pass, PassResult};
use view::Decision;

use self::emit::Emitter;
use self::graph::{Graph, GraphBuilder};
use self::list::Schedule;
use self::search::best_schedule;
use super::ir::{BlockId, Op, Phase, Program, Word, in_pipeline_order};
use super::isa::{REGISTERS, Unit};
use super::regalloc::register_limit;

pub const SCHEDULE: Pass<Program> = Pass::required(
    "schedule_and_allocate",
    "Packs operations into instructions, giving each result free lanes and spilling what is needed last when there are none.",
    run,
);

fn run(program: &mut Program, context: &mut Context) -> PassResult {
    let mut graphs = GraphBuilder::new(program);
    for block in program.blocks.keys() {
        let graph = graphs.build(program, block);
        report_dependences(program, block, &graph, &mut context.observer);
        let schedule = schedule_block(program, &graph, context)?;
        program.stack_slots = program.stack_slots.max(schedule.stack_slots);
        let mut emitter = Emitter::new(program, context, &graph, &schedule.evictions);
        let mut words: Vec<Word> = schedule.words.iter().map(|word| emitter.word(word)).collect();
        // A word cannot both stop and branch.
        let branches = |word: &Word| {
            word[Unit::Branch as usize].is_some_and(|it| program.nodes[it].op != Op::Discard)
        };
        if program.blocks[block].stops && words.last().is_none_or(branches) {
            words.push(Word::default());
        }
        program.blocks[block].nodes =
            words.iter().flat_map(in_pipeline_order).map(|(_, id)| id).collect();
        program.blocks[block].words = words;
    }
    program.phase = Phase::Scheduled;
    Ok(true)
}

fn report_dependences(program: &Program, block: BlockId, graph: &Graph, observer: &mut Observer) {
    if !observer.is_attached() {
        return;
    }
    observer.report(|| Decision::Block { block: block.as_u32() });
    for step in graph.steps.values() {
        for edge in &step.edges {
            let earlier = &graph.steps[edge.from];
            let soonest = earlier.units.iter().map(Unit::stage).min().unwrap_or(0)
                + u8::from(edge.is_strict());
            let may_share = step.units.iter().any(|unit| unit.stage() >= soonest);
            let [node, on] = [step, earlier].map(|it| program.nodes[it.node].origin.id());
            observer.report(|| Decision::Depends {
                node,
                on,
                kind: edge.kind,
                distance: u32::from(!may_share),
            });
        }
    }
}

fn schedule_block(
    program: &Program,
    graph: &Graph,
    context: &mut Context,
) -> Result<Schedule, Failure> {
    let limit = register_limit(&context.settings);
    for registers in limit..=REGISTERS {
        if let Some(schedule) = best_schedule(program, graph, registers, context) {
            if registers > limit {
                let message = format!(
                    "one operation needs more than {limit} registers, so its block has {registers}"
                );
                context.diagnostics.push(Diagnostic::warning(None, message));
            }
            return Ok(schedule);
        }
    }
    Err(Failure::internal("an operation fits in no word"))
}
