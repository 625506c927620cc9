//! Schedules gpir into words, and gives registers to the values that outlive forwarding.
//!
//! `list` is the scheduler and states its invariant; `search` tries it under the orders that `plan`
//! finds promising. It asks `place` whether a task fits a word, which asks `route` how each input gets there.
//! `problem` and `follow` open a block to the shared bounds, search and schedules by hand.

mod board;
mod emit;
mod follow;
mod graph;
mod list;
mod memory;
mod orders;
mod place;
mod plan;
mod problem;
mod report;
mod rescue;
mod route;
mod search;
mod word;

use backend::study::{self, Plan};
use base::source::Failure;
use base::trace::{Context, PassInfo};
use cranelift_entity::SecondaryMap;

use self::board::{Board, Room};
use self::emit::Emitter;
use self::graph::Task;
use self::list::{Outcome, Policy};
use self::memory::FixedScalars;
use super::ir::Program;
use super::ir::assembly::Assembly;
use super::pipeline::{out_of_memory, register_lanes};
use crate::faults;

pub const INFO: PassInfo = PassInfo::required(
    "gp_schedule",
    "Packs nodes into words, keeps each result alive by a move, a register or a temporary, and lays out the constants and uniforms that each word reads.",
);

pub fn schedule(program: &Program, context: &mut Context) -> Result<Assembly, Failure> {
    schedule_blocks(program, None, context)
        .or_else(|| {
            context.observer.take();
            schedule_blocks(program, Some(FixedScalars::new(program)), context)
        })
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
        let (policy, mut outcome) = search::search(&mut board, &tasks, &context.settings)?;
        let observe = context.observer.is_attached();
        if observe {
            outcome = observed(program, block, (&tasks, &policy), &mut board, context)?;
        }
        if context.settings.has(faults::FORWARDING_DISTANCE) {
            word::shorten_forwarding(&mut outcome.words);
        }
        let added = emitter.block(&tasks, &outcome, &board.room, &mut context.origins);
        if observe {
            report::results(program, &tasks, &outcome, added, &mut context.observer);
        }
        board.room.settled = outcome.settled.saturating_sub(outcome.words.len());
    }
    emitter.finish(board.fixed_scalars.map(|fixed| fixed.image))
}

/// Runs the best policy again for the observer. A study may replace its schedule.
fn observed(
    program: &Program,
    block: usize,
    (tasks, policy): (&[Task], &Policy),
    board: &mut Board,
    context: &mut Context,
) -> Option<Outcome> {
    let outcome = list::run(board, tasks, policy, usize::MAX, true)?;
    report::choices(program, block, tasks, &outcome.events, &mut context.observer);
    if !study::is_studied(context, program.interface.stage) {
        return Some(outcome);
    }
    let (desk, words) = (follow::Desk::new(tasks, policy), outcome.words.len() as u32);
    let problem = problem::problem(block as u32, program, tasks);
    let moves = study::attend(problem, words, &mut |plan| desk.follow(plan, board), context);
    let planned = moves.and_then(|it| desk.follow(Plan { moves: &it, is_whole: true }, board).ok());
    Some(planned.map_or(outcome, |_| Outcome::of(board, Vec::new())))
}
