//! Schedules gpir into words, and gives registers to the values that outlive forwarding.
//!
//! `list` is the scheduler, and states its invariant. `search` tries it under the `orders` that
//! `relaxed` finds promising. It asks `place` whether an operation fits a word of the reservation
//! `table`, which asks `route` how each input gets there. `preserve` keeps results alive.
//!
//! In an observed compilation each block is also kept (`recorded`), so that it can later describe
//! itself (`problem`) and lay out someone else's schedule (`placer`).

mod emit;
mod graph;
mod list;
mod memory;
mod orders;
mod place;
mod placer;
mod preserve;
mod problem;
mod recorded;
mod relaxed;
mod report;
mod route;
mod search;
mod table;
mod word;

use std::sync::Arc;

use backend::schedule::{Placer, Plan, Recorder};
use base::source::Failure;
use base::trace::{Context, PassInfo};
use cranelift_entity::SecondaryMap;

use self::emit::Emitter;
use self::graph::Graph;
use self::list::Schedule;
use self::memory::FixedScalars;
use self::recorded::Recorded;
use self::table::{Limits, ReservationTable};
use crate::faults;
use crate::ir::Program;
use crate::ir::assembly::Assembly;
use crate::limits::{cannot_spill, out_of_memory, register_lanes};

pub const INFO: PassInfo = PassInfo::required(
    "gp_schedule",
    "Packs nodes into words, keeps each result alive by a move, a register or a temporary, and lays out the constants and uniforms that each word reads.",
);

pub fn schedule(
    program: &Program,
    context: &mut Context,
    recorder: &mut Recorder,
) -> Result<Assembly, Failure> {
    let is_like_mesa = program.interface.is_like_mesa();
    if !is_like_mesa && let Some(assembly) = schedule_blocks(program, None, context, recorder)? {
        return Ok(assembly);
    }
    context.observer.take();
    let fixed_scalars = Some(FixedScalars::new(program));
    schedule_blocks(program, fixed_scalars, context, recorder)?.ok_or_else(|| {
        let span = program.placed().find_map(|node| context.origins.span(program[node].origin));
        if is_like_mesa { cannot_spill(span) } else { out_of_memory(span) }.into()
    })
}

/// Gives `None` if memory overflows.
fn schedule_blocks(
    program: &Program,
    fixed_scalars: Option<FixedScalars>,
    context: &mut Context,
    recorder: &mut Recorder,
) -> Result<Option<Assembly>, Failure> {
    recorder.start_over();
    let all_lanes = u64::MAX >> (64 - register_lanes(&context.settings));
    let is_like_mesa = program.interface.is_like_mesa();
    let limits = Limits {
        lanes: all_lanes,
        spill_ceiling: program.first_temporary,
        spill_slots: if is_like_mesa {
            0
        } else {
            program.first_temporary - program.layout.uniforms.len() / 4
        },
        reads_earlier_port: !is_like_mesa,
        settled: 0,
    };
    let mut table = ReservationTable::new(limits, fixed_scalars);
    let mut emitter = Emitter::new(program, all_lanes.count_ones());
    let mut ids = SecondaryMap::with_capacity(program.nodes.len());
    for (block, is_reachable) in program.reachable_blocks().into_iter().enumerate() {
        let graph = is_reachable.then(|| Graph::new(program, block, &mut ids));
        let Some(graph) = graph.filter(|graph| !graph.operations.is_empty()) else {
            emitter.empty_block();
            continue;
        };
        table.limits.lanes = all_lanes & !program.blocks[block].reserved_lanes;
        let Some((policy, mut schedule)) = search::search(&mut table, &graph, &context.settings)
        else {
            return Ok(None);
        };
        let is_observed = context.observer.is_attached();
        if is_observed {
            // Trials report nothing, so the best one runs again for the observer.
            let Some(observed) = list::run(&mut table, &graph, &policy, usize::MAX, true) else {
                return Ok(None);
            };
            report::choices(block, &graph, &observed.events, &mut context.observer);
            let recorded = Arc::new(Recorded {
                graph: graph.clone(),
                order: policy.order,
                limits: table.limits,
                fixed_scalars: table.fixed_scalars.clone(),
            });
            let words = observed.words.len() as u32;
            schedule =
                match recorder.record(block as u32, words, recorded.clone(), &context.observer) {
                    Some(plan) => {
                        let mut placer = recorded.word_placer();
                        placer.place(Plan { assignments: &plan, is_whole: true })?;
                        table = placer.table;
                        Schedule::of(&table, Vec::new())
                    }
                    None => observed,
                };
        }
        if context.settings.has(faults::FORWARDING_DISTANCE) {
            word::shorten_forwarding(&mut schedule.words);
        }
        let notes = emitter.block(&graph, &schedule, &table.limits, &mut context.origins);
        if is_observed {
            report::results(&graph, &schedule, notes, &mut context.observer);
        }
        table.limits.settled = schedule.settled.saturating_sub(schedule.words.len());
    }
    Ok(emitter.finish(table.fixed_scalars.map(|fixed| fixed.image)))
}
