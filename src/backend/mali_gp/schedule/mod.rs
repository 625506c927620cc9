//! Schedules gpir into words, and gives registers to the values that outlive forwarding.
//!
//! `list` is the scheduler and states its invariant; `search` tries it under the orders that `plan`
//! finds promising. It asks `place` whether a task fits a word, which asks `route` how each input gets there.

mod board;
mod emit;
mod graph;
mod list;
mod memory;
mod orders;
mod place;
mod plan;
mod report;
mod rescue;
mod route;
mod search;
mod word;

use cranelift_entity::SecondaryMap;

use self::board::{Board, Room};
use self::emit::Emitter;
use self::memory::FixedScalars;
use super::assembly::Assembly;
use super::ir::Program;
use super::{out_of_memory, register_lanes};
use crate::source::Failure;
use crate::trace::{Context, PassInfo, PlantedFault};

pub const INFO: PassInfo = PassInfo::required(
    "gp_schedule",
    "Packs nodes into words, keeps each result alive by a move, a register or a temporary, and lays out the constants and uniforms that each word reads.",
);

pub fn schedule(program: &Program, context: &mut Context) -> Result<Assembly, Failure> {
    schedule_blocks(program, None, context)
        .or_else(|| schedule_blocks(program, Some(FixedScalars::new(program)), context))
        .ok_or_else(|| {
            let span = program.placed().find_map(|node| context.origins.span(program[node].origin));
            out_of_memory(span).into()
        })
}

/// `None` if memory overflows.
fn schedule_blocks(
    program: &Program,
    fixed_scalars: Option<FixedScalars>,
    context: &mut Context,
) -> Option<Assembly> {
    let all_lanes = u64::MAX >> (64 - register_lanes(&context.settings));
    let room = Room {
        lanes: all_lanes,
        spill_ceiling: program.first_temporary,
        spill_slots: program.first_temporary - program.layout.uniforms.len() / 4,
        settled: 0,
    };
    let mut board = Board::new(room, fixed_scalars);
    let mut emitter = Emitter::new(program, all_lanes.count_ones());
    let mut numbers = SecondaryMap::with_capacity(program.nodes.len());
    for (block, is_reachable) in program.reachable_blocks().into_iter().enumerate() {
        let tasks =
            if is_reachable { graph::tasks(program, block, &mut numbers) } else { Vec::new() };
        if tasks.is_empty() {
            emitter.empty_block();
            continue;
        }
        board.room.lanes = all_lanes & !program.blocks[block].reserved_lanes;
        let (heuristic, observe) = (context.settings.heuristic, context.observer.is_attached());
        let mut outcome = search::search(&mut board, &tasks, heuristic, observe)?;
        if context.settings.has(PlantedFault::GpForwardingDistance) {
            word::shorten_forwarding(&mut outcome.words);
        }
        let added = emitter.block(&tasks, &outcome, &board.room, &mut context.origins);
        if observe {
            report::block(program, block, &tasks, &outcome, added, &mut context.observer);
        }
        board.room.settled = outcome.settled.saturating_sub(outcome.words.len());
    }
    emitter.finish(board.fixed_scalars.map(|fixed| fixed.image))
}
