//! Answers the Compare mode: two compilations side by side.

use slotscope_view::compare::{Answer, Question};

use crate::driver::Explorer;

/// What is kept between questions.
#[derive(Default)]
pub struct Compare {}

impl Compare {
    pub fn answer(&mut self, _explorer: &mut Explorer, _question: Question) -> Option<Answer> {
        None
    }
}
