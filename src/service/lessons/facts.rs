//! The figures that lessons quote.

use base::source::Stage;
use driver::{Targets, compile};
use protocol::Program;
use protocol::learn::lesson::Facts;
use protocol::learn::{Block, BlockSummary, BoundKind};
use protocol::message::Verdict;
use view::{DependenceKind, IntoTree};

use crate::check::check_program;
use crate::learn::{Learn, LearnStage, cycles};

/// The figures of a stage, and of the block that the board opens on.
pub fn facts(
    learn: &mut Learn,
    program: &Program,
    stage: Stage,
    targets: Targets,
) -> Option<Facts> {
    let request = crate::request(program, targets).ok()?;
    let stats = compile(&request).stage(stage)?.code()?.stats();
    let scheduled = learn.open(None, program, stage)?;
    let pressure = scheduled.allocation().and_then(|it| it.chart.pressure.into_iter().max());
    let cycles = request.target.machines().and_then(|_| cycles(program, stage, None, targets).ok());
    let mut facts = vec![
        ("slots", stats.alu_slots),
        ("filled", stats.alu_instrs),
        ("empty", stats.alu_slots.zip(stats.alu_instrs).map(|it| it.0.saturating_sub(it.1))),
        ("length", stats.words.or(stats.alu_groups)),
        ("registers", stats.gprs),
        ("spills", stats.spills),
        ("fills", stats.fills),
        ("pressure", pressure),
        ("pressure_in_fours", pressure.map(|it| it.div_ceil(4))),
        ("cycles", cycles.and_then(|it| it.count.try_into().ok())),
        ("unroll", Some(program.options.unroll.unwrap_or(1))),
    ];
    facts.extend(usual_block(scheduled).iter().flat_map(block_facts));
    // Checking costs far more than the rest, and only a lesson about a fault quotes it.
    if program.options.fault.is_some() {
        let mismatches = match check_program(program, targets).report.verdict {
            Verdict::Agrees(_) => Some(0),
            Verdict::Differs(_) => Some(1),
            Verdict::Inconclusive(_) => None,
        };
        facts.push(("mismatches", mismatches));
    }
    let facts = facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let switches =
        driver::passes(request.target).into_iter().filter(|pass| pass.optional).map(|pass| {
            (
                format!("without_{}", pass.name),
                program.options.disabled.iter().any(|it| it == pass.name).into(),
            )
        });
    Some(facts.chain(switches).into_map())
}

pub fn usual_block(stage: &LearnStage) -> Option<Block> {
    stage.block(BlockSummary::choose(&stage.blocks(), None)?)
}

fn block_facts(block: &Block) -> Vec<(&'static str, Option<u32>)> {
    let bound = |kind| block.bounds.iter().find(|bound| bound.kind == kind).map(|it| it.words);
    let slotted = block.operations.iter().filter(|operation| !operation.columns.is_empty());
    let overwrites = block.edges.iter().filter(|it| it.kind == DependenceKind::WriteAfterRead);
    let stalls = block.words.iter().filter(|word| word.slots.iter().all(Option::is_none));
    vec![
        ("operations", Some(slotted.count() as u32)),
        ("width", Some(block.columns.len() as u32)),
        ("distance", block.edges.iter().map(|edge| edge.distance).max()),
        ("words", Some(block.summary.words)),
        ("stalls", Some(stalls.count() as u32)),
        ("bound", Some(block.summary.bound)),
        ("critical_path", bound(BoundKind::CriticalPath)),
        ("resource_bound", bound(BoundKind::Unit)),
        ("recurrence_bound", bound(BoundKind::Recurrence)),
        ("antidependences", Some(overwrites.count() as u32)),
        ("plain_words", block.pipeline.as_ref().map(|it| it.plain_words)),
        ("stages", block.pipeline.as_ref().and_then(|it| it.stages)),
    ]
}
