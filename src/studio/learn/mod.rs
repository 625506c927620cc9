//! Answers the Learn mode: how a schedule was made, and making one by hand.

use slotscope_view::learn::{Answer, Question};

use crate::driver::Explorer;

/// What is kept between questions.
#[derive(Default)]
pub struct Learn {}

impl Learn {
    pub fn answer(&mut self, _explorer: &mut Explorer, question: Question) -> Option<Answer> {
        let _ = question;
        None
    }
}
