//! The library as the page sees it: the compiler's own views, and a tool for each further mode.

mod check;
mod compare;
mod debug;
mod explorer;
mod learn;
mod lessons;
mod tune;

use driver::Targets;
pub use explorer::{build, request, sources_of};
use protocol::message::{Answer, Question};

pub use self::debug::{export, readings};
use crate::check::check_program;
use crate::explorer::Explorer;

/// Answers the page's questions, and keeps the last compilation between them.
pub struct Studio {
    explorer: Explorer,
    tune: tune::Tune,
    compare: compare::Compare,
    debug: debug::Debug,
    learn: learn::Learn,
}

impl Studio {
    pub fn new(targets: Targets) -> Self {
        Self {
            explorer: Explorer::new(targets),
            tune: Default::default(),
            compare: compare::Compare::new(targets),
            debug: Default::default(),
            learn: Default::default(),
        }
    }

    pub fn answer(&mut self, question: Question) -> Answer {
        let explorer = &mut self.explorer;
        let answer = match question {
            Question::Check(program) => {
                Some(Answer::Verdict(check_program(&program, explorer.targets)))
            }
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
