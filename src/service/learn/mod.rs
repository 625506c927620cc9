//! Answers the Learn mode: how a schedule was made, and making one by hand.
//!
//! `record` compiles a stage with its scheduler observed. `block`, `replay`, `why` and `allocation`
//! put what was recorded into the page's terms; `hand` compiles again to judge or to search.

mod allocation;
mod block;
mod hand;
mod kept;
mod prose;
mod record;
mod replay;
#[cfg(test)]
mod tests;
mod why;

use base::source::Stage;
use base::trace::study::Task;
use protocol::Program;
use protocol::learn::{Answer, Question, Topic};

use self::record::Record;
use crate::explorer::Explorer;

/// What is kept between questions.
#[derive(Default)]
pub struct Learn {
    last: Option<(Program, Record)>,
}

impl Learn {
    /// It compiles for itself, since the explorer's compilation is not studied.
    pub fn answer(&mut self, explorer: &mut Explorer, question: Question) -> Option<Answer> {
        let Question { program, stage, topic } = question;
        let stage = Stage::from_short_name(&stage)?;
        if !self.last.as_ref().is_some_and(|(known, it)| *known == program && it.stage == stage) {
            self.last = None;
            self.last = Some((
                program.clone(),
                Record::new(&program, explorer.targets, stage, Task::Describe)?,
            ));
        }
        let (_, record) = self.last.as_ref()?;
        Some(match topic {
            Topic::Blocks => Answer::Blocks(record.blocks().map(|it| it.summary()).collect()),
            Topic::Block(block) => Answer::Block(Box::new(record.block(block)?.describe())),
            Topic::Allocation => Answer::Allocation(allocation::allocation(record)?),
            Topic::WhyEmpty { block, word, column } => {
                Answer::Why(why::empty(&record.block(block)?, word, column)?)
            }
            Topic::WhyNoEarlier { block, operation } => {
                Answer::Why(why::no_earlier(&record.block(block)?, operation)?)
            }
            Topic::Judge(hand) => Answer::Judgement(hand::judge(&program, record, hand)),
            Topic::Moves { hand, operation } => {
                Answer::Moves(hand::moves(&program, record, hand, operation)?)
            }
            Topic::RunKept(code) => {
                Answer::KeptRun(kept::run(&program, explorer.targets, stage, &code)?)
            }
            Topic::Search { block, steps } => {
                Answer::Search(hand::search(&program, &record.block(block)?, steps)?)
            }
        })
    }
}
