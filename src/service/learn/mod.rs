//! Answers the Learn mode: how a schedule was made, and making one by hand.
//!
//! `scheduled` ties what an observed compilation recorded to the emitted words. `block`, `replay`,
//! `why` and `allocation` put that into the page's terms. `hand` asks a block's scheduler about
//! other schedules, and `kept` runs the code that they give. `modulo` does all that for a pipelined
//! loop, and `transformations` replays unrolling and if-conversion.

mod allocation;
mod block;
mod hand;
mod kept;
mod modulo;
mod naming;
mod prose;
mod replay;
mod rules;
mod scheduled;
#[cfg(test)]
mod tests;
mod transformations;
mod why;

use std::sync::Arc;

use backend::schedule::OpId;
use base::source::Stage;
use driver::Targets;
use driver::exec::invoke::Assignments;
use protocol::Program;
use protocol::learn::{
    Allocation, Block, BlockSummary, Cycles, Hand, Judgement, KeptCode, KeptRun, Place, Reason,
    Replay, Search,
};

use self::modulo::ScheduledLoop;
use self::scheduled::ScheduledStage;
pub use self::transformations::loops_text;
use crate::explore::Analysis;
use crate::program::{assignments, recording_request, request};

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

/// The error says why there is no count.
pub fn cycles(
    program: &Program,
    stage: Stage,
    axis: Option<&str>,
    targets: Targets,
) -> Result<Cycles, String> {
    let (mut request, inputs) = (request(program, targets)?, assignments(&program.options.inputs)?);
    request.settings.record = true;
    let (compilation, inputs) = (driver::compile(&request), Assignments(&inputs));
    if compilation.succeeded() {
        inputs.validate(&compilation).map_err(|mistake| format!("in the input {mistake}"))?;
    }
    let count = driver::exec::cycles::count(&compilation, stage, inputs)?;
    let chart = axis.and_then(|axis| driver::exec::cycles::chart(request, stage, inputs, axis));
    Ok(Cycles { count, chart })
}

impl LearnStage {
    fn loops(&self) -> impl Iterator<Item = ScheduledLoop<'_>> {
        let ScheduledStage { compilation, stage, source_names, .. } = &self.scheduled;
        modulo::loops(compilation, *stage, source_names)
    }

    fn find_loop(&self, number: u32) -> Option<ScheduledLoop<'_>> {
        self.loops().find(|it| it.number() == number)
    }

    pub fn blocks(&self) -> Vec<BlockSummary> {
        let blocks = self.scheduled.blocks().map(|block| block.summary());
        blocks.chain(self.loops().map(|it| it.summary())).collect()
    }

    pub fn block(&self, block: u32) -> Option<Block> {
        match self.find_loop(block) {
            Some(found) => Some(found.describe(&self.scheduled.grid.columns)),
            None => Some(self.scheduled.block(block)?.describe()),
        }
    }

    pub fn allocation(&self) -> Option<Allocation> {
        allocation::allocation(&self.scheduled)
    }

    pub fn replays(&self) -> Vec<Replay> {
        let ScheduledStage { compilation, stage, source_names, .. } = &self.scheduled;
        transformations::replays(compilation, *stage, source_names)
    }

    pub fn why_empty(&self, block: u32, word: u32, column: u32) -> Option<Vec<Reason>> {
        match self.find_loop(block) {
            Some(found) => found.why_empty(),
            None => why::empty(&self.scheduled.block(block)?, word, column),
        }
    }

    pub fn why_no_earlier(&self, block: u32, operation: u32) -> Option<Vec<Reason>> {
        match self.find_loop(block) {
            Some(found) => found.why_no_earlier(OpId::from_bits(operation)),
            None => why::no_earlier(&self.scheduled.block(block)?, OpId::from_bits(operation)),
        }
    }

    pub fn judge(&self, hand: &Hand) -> Judgement {
        match self.find_loop(hand.block) {
            Some(found) => found.judge(&self.program, &self.scheduled, hand),
            None => hand::judge(&self.program, &self.scheduled, hand),
        }
    }

    pub fn moves(&self, hand: &Hand, operation: u32) -> Option<Vec<Place>> {
        match self.find_loop(hand.block) {
            Some(found) => found.legal_places(hand, OpId::from_bits(operation)),
            None => hand::legal_places(&self.scheduled, hand, OpId::from_bits(operation)),
        }
    }

    pub fn run_kept(&self, code: &KeptCode) -> Option<KeptRun> {
        kept::run(&self.program, &self.scheduled, code)
    }

    pub fn search(&self, block: u32, steps: u32) -> Option<Search> {
        Some(hand::search(&self.scheduled.block(block)?, steps))
    }
}
