//! Packs each block's nodes into words, and finds register lanes for their results as it goes.
//!
//! `graph` describes a block, `order` gives sequences to start from, and `deadlines` priorities.
//! `list` fills the words, asking `fit` about each placement; that matches units in `word` and lanes
//! in `allocate`, against the register file in `state`. `evict` makes room. `search` runs the
//! trials, and `emit` writes the best one back.
//!
//! In an observed compilation each block is also kept (`recorded`), so that it can later describe
//! itself (`problem`) and lay out someone else's schedule (`placer`).

mod allocate;
mod deadlines;
mod emit;
mod evict;
mod fit;
mod graph;
mod like_mesa;
mod list;
mod order;
mod placer;
mod pressure;
mod problem;
mod recorded;
mod search;
mod state;
mod word;

use std::sync::Arc;

use backend::schedule::{Plan, Recorder};
use base::source::Failure;
use base::trace::{Context, Observer, PassInfo, PassResult};
use view::Decision;

use self::emit::Emitter;
use self::graph::{Graph, GraphBuilder};
use self::search::{Best, best_schedule};
use super::ir::{BlockId, Phase, Program, Word, in_pipeline_order};
use super::isa::{REGISTERS, Unit};
use super::regalloc::register_limit;

pub const SCHEDULE: PassInfo = PassInfo::required(
    "schedule_and_allocate",
    "Packs operations into instructions, giving each result free lanes and spilling what is needed last when there are none.",
);

pub fn schedule(
    program: &mut Program,
    context: &mut Context,
    recorder: &mut Recorder,
) -> PassResult {
    recorder.start_over();
    let mut graphs = GraphBuilder::new(program);
    for block in program.blocks.keys() {
        let graph = Arc::new(graphs.build(program, block));
        report_dependences(block, &graph, &mut context.observer);
        let Best { mut schedule, recorded } = schedule_block(&graph, context)?;
        if let Some(recorded) = recorded.map(Arc::new) {
            let (number, words) = (block.as_u32(), schedule.length(&graph));
            if let Some(plan) = recorder.record(number, words, recorded.clone(), &context.observer)
            {
                schedule =
                    recorded.word_placer().lay_out(Plan { assignments: &plan, is_whole: true })?;
            }
        }
        program.stack_slots = program.stack_slots.max(schedule.stack_slots);
        let mut emitter = Emitter::new(program, context, &graph, &schedule.evictions);
        let mut words: Vec<Word> = schedule.words.iter().map(|word| emitter.word(word)).collect();
        words.resize(schedule.length(&graph) as usize, Word::default());
        program.blocks[block].nodes =
            words.iter().flat_map(in_pipeline_order).map(|(_, id)| id).collect();
        program.blocks[block].words = words;
    }
    program.phase = Phase::Scheduled;
    Ok(true)
}

fn report_dependences(block: BlockId, graph: &Graph, observer: &mut Observer) {
    if !observer.is_attached() {
        return;
    }
    observer.report(|| Decision::Block { block: block.as_u32() });
    for edge in graph.part_dependences.edges() {
        let (earlier, later) = (&graph.parts[edge.from], &graph.parts[edge.to]);
        let soonest = earlier.units.iter().map(Unit::stage).min().unwrap_or(0) + edge.gap as u8;
        let may_share = later.units.iter().any(|unit| unit.stage() >= soonest);
        observer.report(|| Decision::Depends {
            node: later.origin.id(),
            on: earlier.origin.id(),
            kind: edge.kind,
            distance: u32::from(!may_share),
        });
    }
}

/// A register limit gives way if one operation needs more.
fn schedule_block(graph: &Arc<Graph>, context: &mut Context) -> Result<Best, Failure> {
    let mut limits = register_limit(&context.settings)..=REGISTERS;
    let best = limits.find_map(|registers| best_schedule(graph, registers, context));
    best.ok_or_else(|| Failure::internal("an operation fits in no word"))
}
