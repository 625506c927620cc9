//! The library as the page sees it: the compiler's own views, and a tool for each further mode.

mod compare;
mod debug;
mod learn;
mod lessons;
mod tune;

use slotscope_view::message::{Answer, Question};

pub use self::debug::{export, readings};
use crate::driver::Explorer;
use crate::hunt::check_program;

/// Answers the page's questions, and keeps the last compilation between them.
#[derive(Default)]
pub struct Studio {
    explorer: Explorer,
    tune: tune::Tune,
    compare: compare::Compare,
    debug: debug::Debug,
    learn: learn::Learn,
}

impl Studio {
    pub fn answer(&mut self, question: Question) -> Answer {
        let explorer = &mut self.explorer;
        let answer = match question {
            Question::Check(program) => Some(Answer::Verdict(check_program(&program))),
            Question::Tune(question) => self.tune.answer(explorer, question).map(Answer::Tune),
            Question::Compare(question) => {
                self.compare.answer(explorer, question).map(Answer::Compare)
            }
            Question::Debug(question) => self.debug.answer(explorer, question).map(Answer::Debug),
            Question::Learn(question) => self.learn.answer(explorer, question).map(Answer::Learn),
            Question::Facts { program, stage } => self.facts(&program, &stage).map(Answer::Facts),
            question => Some(explorer.answer(question)),
        };
        answer.unwrap_or(Answer::Nothing)
    }
}
