//! Answers the Debug mode: running a program, checking it, and shrinking a failure.

use slotscope_view::debug::{Answer, Question};

use crate::driver::Explorer;

/// What is kept between questions.
#[derive(Default)]
pub struct Debug {}

impl Debug {
    pub fn answer(&mut self, _explorer: &mut Explorer, question: Question) -> Option<Answer> {
        match question {}
    }
}
