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
use protocol::Program;
use protocol::learn::{Answer, Question, Topic};

use self::scheduled::ScheduledStage;
use crate::explorer::Explorer;

/// Keeps the stage that the last question was about.
#[derive(Default)]
pub struct Learn {
    last: Option<(Program, ScheduledStage)>,
}

impl Learn {
    pub fn answer(&mut self, explorer: &mut Explorer, question: Question) -> Option<Answer> {
        let Question { program, stage, topic } = question;
        let stage = self.stage(explorer, &program, Stage::from_short_name(&stage)?)?;
        Some(match topic {
            Topic::Blocks => Answer::Blocks(stage.blocks().map(|it| it.summary()).collect()),
            Topic::Block(block) => Answer::Block(Box::new(stage.block(block)?.describe())),
            Topic::Allocation => Answer::Allocation(allocation::allocation(stage)?),
            Topic::WhyEmpty { block, word, column } => {
                Answer::Why(why::empty(&stage.block(block)?, word, column)?)
            }
            Topic::WhyNoEarlier { block, operation } => {
                Answer::Why(why::no_earlier(&stage.block(block)?, OpId::from_bits(operation))?)
            }
            Topic::Judge(hand) => Answer::Judgement(hand::judge(&program, stage, &hand)),
            Topic::Moves { hand, operation } => {
                Answer::Moves(hand::legal_places(stage, &hand, OpId::from_bits(operation))?)
            }
            Topic::RunKept(code) => Answer::KeptRun(kept::run(&program, stage, &code)?),
            Topic::Search { block, steps } => {
                Answer::Search(hand::search(&stage.block(block)?, steps))
            }
        })
    }

    /// Takes the stage from the explorer's compilation if that is of this program. The second
    /// worker has none, and lessons ask about programs that are not open, so those are compiled
    /// here.
    fn stage(
        &mut self,
        explorer: &Explorer,
        program: &Program,
        stage: Stage,
    ) -> Option<&ScheduledStage> {
        self.last.take_if(|(known, it)| known != program || it.stage != stage);
        if self.last.is_none() {
            let mut request = crate::request(program, explorer.targets).ok()?;
            let compilation = explorer.compilation_of(program).unwrap_or_else(|| {
                let settings = &mut request.settings;
                (settings.validate, settings.record, settings.observe) = (true, true, true);
                Arc::new(driver::compile(&request))
            });
            self.last =
                Some((program.clone(), ScheduledStage::new(compilation, request.target, stage)));
        }
        self.last.as_ref().map(|(_, stage)| stage)
    }
}
