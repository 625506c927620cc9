//! The figures that lessons quote.

#[cfg(test)]
mod tests;

use base::source::Stage;
use driver::{Targets, compile};
use protocol::Program;
use protocol::learn::lesson::Facts;
use protocol::learn::{Block, BoundKind};
use protocol::message::Verdict;
use view::DependenceKind;

use crate::check::check_program;
use crate::learn::{Learn, LearnStage};

/// The figures of a stage, and of its block with the most operations.
pub fn facts(
    learn: &mut Learn,
    program: &Program,
    stage: Stage,
    targets: Targets,
) -> Option<Facts> {
    let compilation = compile(&crate::request(program, targets).ok()?);
    let stats = compilation.stage(stage)?.code()?.stats();
    let scheduled = learn.open(None, program, stage)?;
    let mut facts = vec![
        ("slots", stats.alu_slots),
        ("filled", stats.alu_instrs),
        ("empty", stats.alu_slots.zip(stats.alu_instrs).map(|it| it.0.saturating_sub(it.1))),
        ("registers", stats.gprs),
        ("spills", stats.spills),
        ("fills", stats.fills),
        ("pressure", scheduled.allocation().and_then(|it| it.chart.pressure.into_iter().max())),
    ];
    facts.extend(largest_block(scheduled).iter().flat_map(block_facts));
    // Checking costs far more than the rest, and only a lesson about a fault quotes it.
    if program.options.fault.is_some() {
        let mismatches = match check_program(program, targets).report.verdict {
            Verdict::Agrees(_) => Some(0),
            Verdict::Differs(_) => Some(1),
            Verdict::Inconclusive(_) => None,
        };
        facts.push(("mismatches", mismatches));
    }
    Some(facts.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect())
}

fn largest_block(stage: &LearnStage) -> Option<Block> {
    stage.block(stage.blocks().iter().max_by_key(|block| block.operations)?.number)
}

fn block_facts(block: &Block) -> [(&'static str, Option<u32>); 6] {
    let path = block.bounds.iter().find(|bound| bound.kind == BoundKind::CriticalPath);
    let slotted = block.operations.iter().filter(|operation| !operation.columns.is_empty());
    let overwrites = block.edges.iter().filter(|it| it.kind == DependenceKind::WriteAfterRead);
    [
        ("operations", Some(slotted.count() as u32)),
        ("distance", block.edges.iter().map(|edge| edge.distance).max()),
        ("words", Some(block.summary.words)),
        ("bound", Some(block.summary.bound)),
        ("critical_path", path.map(|bound| bound.words)),
        ("antidependences", Some(overwrites.count() as u32)),
    ]
}
