//! Answers the Learn mode: how a schedule was made, and making one by hand.
//!
//! `scheduled` ties what an observed compilation recorded to the emitted words. `block`, `replay`,
//! `why` and `allocation` put that into the page's terms. `hand` asks a block's scheduler about
//! other schedules, and `kept` runs the code that they give.

mod allocation;
mod block;
mod hand;
mod kept;
mod prose;
mod replay;
mod scheduled;
#[cfg(test)]
mod tests;
mod why;

use std::sync::Arc;

use backend::schedule::OpId;
use base::source::Stage;
use driver::Targets;
use protocol::Program;
use protocol::learn::{
    Allocation, Block, BlockSummary, Hand, Judgement, KeptCode, KeptRun, Place, Reason, Search,
};

use self::scheduled::ScheduledStage;
use crate::explore::Analysis;
use crate::program::recording_request;

/// Keeps the last stage that was asked about.
pub struct Learn {
    targets: Targets,
    last: Option<LearnStage>,
}

/// One compiled stage, about whose blocks the Learn mode asks.
pub struct LearnStage {
    program: Program,
    scheduled: ScheduledStage,
}

impl Learn {
    pub fn new(targets: Targets) -> Self {
        Self { targets, last: None }
    }

    /// Takes the stage from the `current` compilation if that is of this program. The second worker
    /// has none, and lessons ask about programs that are not open, so those are compiled here. It
    /// fails if the target does not exist.
    pub fn open(
        &mut self,
        current: Option<&Analysis>,
        program: &Program,
        stage: Stage,
    ) -> Option<&LearnStage> {
        self.last.take_if(|last| last.program != *program || last.scheduled.stage != stage);
        if self.last.is_none() {
            let request = recording_request(program, self.targets).ok()?;
            let compilation = match current {
                Some(current) if current.program == *program => current.compilation.clone(),
                _ => Arc::new(driver::compile(&request)),
            };
            let scheduled = ScheduledStage::new(compilation, request.target, stage);
            self.last = Some(LearnStage { program: program.clone(), scheduled });
        }
        self.last.as_ref()
    }
}

impl LearnStage {
    pub fn blocks(&self) -> Vec<BlockSummary> {
        self.scheduled.blocks().map(|block| block.summary()).collect()
    }

    pub fn block(&self, block: u32) -> Option<Block> {
        Some(self.scheduled.block(block)?.describe())
    }

    pub fn allocation(&self) -> Option<Allocation> {
        allocation::allocation(&self.scheduled)
    }

    pub fn why_empty(&self, block: u32, word: u32, column: u32) -> Option<Vec<Reason>> {
        why::empty(&self.scheduled.block(block)?, word, column)
    }

    pub fn why_no_earlier(&self, block: u32, operation: u32) -> Option<Vec<Reason>> {
        why::no_earlier(&self.scheduled.block(block)?, OpId::from_bits(operation))
    }

    pub fn judge(&self, hand: &Hand) -> Judgement {
        hand::judge(&self.program, &self.scheduled, hand)
    }

    pub fn moves(&self, hand: &Hand, operation: u32) -> Option<Vec<Place>> {
        hand::legal_places(&self.scheduled, hand, OpId::from_bits(operation))
    }

    pub fn run_kept(&self, code: &KeptCode) -> Option<KeptRun> {
        kept::run(&self.program, &self.scheduled, code)
    }

    pub fn search(&self, block: u32, steps: u32) -> Option<Search> {
        Some(hand::search(&self.scheduled.block(block)?, steps))
    }
}
