//! The figures that lessons quote.

#[cfg(test)]
mod tests;

use base::source::Stage;
use driver::compile;
use protocol::Program;
use protocol::learn::lesson::Facts;
use protocol::learn::{self, Block, BoundKind, Topic};
use protocol::message::{Answer, Question, Verdict};
use view::DependenceKind;

use super::Studio;
use crate::check::check_program;

impl Studio {
    /// Of the stage, and of its block with the most operations.
    pub(super) fn facts(&mut self, program: &Program, stage: &str) -> Option<Facts> {
        let targets = self.explorer.targets;
        let compilation = compile(&crate::request(program, targets).ok()?);
        let stats = compilation.stage(Stage::from_short_name(stage)?)?.code()?.stats();
        let mut facts = vec![
            ("slots", stats.alu_slots),
            ("filled", stats.alu_instrs),
            ("empty", stats.alu_slots.zip(stats.alu_instrs).map(|it| it.0.saturating_sub(it.1))),
            ("registers", stats.gprs),
            ("spills", stats.spills),
            ("fills", stats.fills),
        ];
        if let Some(block) = self.largest_block(program, stage) {
            facts.extend(block_facts(&block));
        }
        if let Some(learn::Answer::Allocation(it)) = self.study(program, stage, Topic::Allocation) {
            facts.push(("pressure", it.chart.pressure.iter().copied().max()));
        }
        // Checking costs far more than the rest.
        if program.options.fault.is_some() {
            let mismatches = match check_program(program, targets) {
                Verdict::Agrees(_) => Some(0),
                Verdict::Differs(_) => Some(1),
                Verdict::Inconclusive(_) => None,
            };
            facts.push(("mismatches", mismatches));
        }
        Some(facts.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect())
    }

    fn largest_block(&mut self, program: &Program, stage: &str) -> Option<Box<Block>> {
        let learn::Answer::Blocks(blocks) = self.study(program, stage, Topic::Blocks)? else {
            return None;
        };
        let number = blocks.iter().max_by_key(|block| block.operations)?.number;
        match self.study(program, stage, Topic::Block(number))? {
            learn::Answer::Block(block) => Some(block),
            _ => None,
        }
    }

    fn study(&mut self, program: &Program, stage: &str, topic: Topic) -> Option<learn::Answer> {
        let question = learn::Question { program: program.clone(), stage: stage.into(), topic };
        match self.answer(Question::Learn(question)) {
            Answer::Learn(answer) => Some(answer),
            _ => None,
        }
    }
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
