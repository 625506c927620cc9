//! Schedules each block by itself. All its results arrive before the next block starts, so that no
//! block needs to know what ran before it.

mod graph;
mod list;
mod pressure;
mod problem;
mod slots;

use std::sync::Arc;

use backend::schedule::Recorder;
use base::source::Failure;
use base::trace::{Context, PassInfo, Settings};
pub use graph::{Access, ordering, register_edges};
pub use slots::{assign_slots, slot_groups};
use view::Heuristic;

use self::list::ListScheduler;
pub use self::list::Schedule;
use self::pressure::Pressure;
use self::problem::BlockProblem;
use crate::ir::{Block, Inst, Lifetimes, Phase, Program};
use crate::machine::Machine;

pub const SCHEDULE: PassInfo = PassInfo::required(
    "schedule",
    "Packs each block's operations into words, and leaves words empty where a result is not ready.",
);

/// Scheduling takes more than linear time, so a longer block is cut into pieces.
const MAX_BLOCK: usize = 512;

/// Schedules the blocks that have no schedule yet, with at most `registers` values live at once.
pub fn schedule(
    program: &mut Program,
    context: &mut Context,
    recorder: &mut Recorder,
    registers: u32,
) -> Result<(), Failure> {
    split_long_blocks(program);
    let (lifetimes, starts) = (Lifetimes::new(program), program.starts());
    let levels = lifetimes.pressure();
    let Settings { heuristic, one_per_word, .. } = context.settings;
    recorder.start_over();
    for (block, start) in program.blocks.iter_mut().zip(starts).filter(|it| it.0.length.is_none()) {
        let problem = BlockProblem::new(program.machine, block.insts.clone());
        let pressure = Pressure::new(&block.insts, (&lifetimes, start), &levels[start as usize..]);
        let attempt = |heuristic| {
            let frugal = heuristic == Heuristic::RegisterPressure;
            let limit = if frugal { registers.min(pressure.peak()) } else { registers };
            let scheduler = ListScheduler::new(&problem, heuristic, one_per_word);
            (scheduler.run(Some((&pressure, limit))), scheduler)
        };
        let heuristics = match heuristic {
            Heuristic::Best => &[Heuristic::CriticalPath, Heuristic::SourceOrder][..],
            _ => &[heuristic],
        };
        let best = heuristics.iter().copied().map(attempt).min_by_key(|it| it.0.length);
        let (mut schedule, scheduler) = best.expect("there is a heuristic");
        if context.observer.is_attached() {
            scheduler.report(block.label, &schedule, &mut context.observer);
            let repeats = block.target() == Some(block.label);
            let priority_help = scheduler.help();
            let recorded = Arc::new(BlockProblem { priority_help, repeats, ..problem.clone() });
            if let Some(plan) =
                recorder.record(block.label, schedule.length, recorded, &context.observer)
            {
                schedule = problem.lay_out(&plan)?;
            }
        }
        let Schedule { places, length, .. } = schedule;
        block.insts.iter_mut().zip(places.values()).for_each(|(inst, &place)| inst.place = place);
        block.length = Some(length);
    }
    program.phase = Phase::Scheduled;
    Ok(())
}

/// The schedule that these instructions would have as a block, if registers were plentiful.
pub fn estimate(machine: &Machine, insts: &[Inst]) -> Schedule {
    let problem = BlockProblem::new(*machine, insts.to_vec());
    ListScheduler::new(&problem, Heuristic::CriticalPath, false).run(None)
}

fn split_long_blocks(program: &mut Program) {
    for mut block in std::mem::take(&mut program.blocks) {
        let mut pieces = Vec::new();
        while block.length.is_none() && block.insts.len() > MAX_BLOCK {
            let insts = block.insts.split_off((block.insts.len() - 1) / MAX_BLOCK * MAX_BLOCK);
            pieces.push(Block { label: program.new_label(), insts, ..Block::default() });
        }
        program.blocks.push(block);
        program.blocks.extend(pieces.into_iter().rev());
    }
}
