//! Packs each block's nodes into words, and finds register lanes for their results as it goes.
//!
//! `graph` describes a block, `order` gives sequences to start from, and `deadlines` priorities.
//! `list` fills the words, asking `fit` about each placement; that matches units in `word` and lanes
//! in `allocate`, against the register file in `state`. `evict` makes room. `search` runs the
//! trials, and `emit` writes the best one back. Before all that, `rematerialize` changes the blocks
//! that would spill.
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
mod rematerialize;
mod search;
mod state;
mod word;

use std::sync::Arc;

use backend::schedule::{Plan, Recorder};
use base::trace::{Context, Observer, PassInfo, PassResult};
use view::Decision;

use self::emit::Emitter;
use self::graph::Graph;
use self::pressure::Remaining;
pub use self::rematerialize::{REMATERIALIZE, rematerialize};
pub use self::search::Schedules;
use super::ir::{BlockId, Phase, Program, Word, in_pipeline_order};
use super::isa::Unit;

pub const SCHEDULE: PassInfo = PassInfo::required(
    "schedule_and_allocate",
    "Packs operations into instructions, giving each result free lanes and spilling what is needed last when there are none.",
);

pub fn schedule(
    program: &mut Program,
    context: &mut Context,
    recorder: &mut Recorder,
    schedules: &mut Schedules,
) -> PassResult {
    recorder.start_over();
    for block in program.blocks.keys() {
        let mut best = schedules.take(program, block, &context.settings)?;
        let graph = best.graph.clone();
        let schedule = if context.observer.is_attached() {
            report_dependences(block, &graph, &mut context.observer);
            // Trials report nothing, so the best one runs again for the observer.
            let (remaining, one_per_word) = (Remaining::new(&graph), context.settings.one_per_word);
            let again = best.trial.run(&graph, &remaining, one_per_word, &mut context.observer);
            best.compilers = again.expect("a trial gives the same schedule every time");
            let (words, recorded) = (best.compilers.length(&graph), Arc::new(best));
            match recorder.record(block.as_u32(), words, recorded.clone(), &context.observer) {
                Some(plan) => {
                    recorded.word_placer().lay_out(Plan { assignments: &plan, is_whole: true })?
                }
                None => recorded.compilers.clone(),
            }
        } else {
            best.compilers
        };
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
