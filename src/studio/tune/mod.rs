//! Answers the Tune mode: whether a shader fits, what it costs, and what it draws.

use slotscope_view::tune::{Answer, Question};

use crate::driver::Explorer;

/// What is kept between questions.
#[derive(Default)]
pub struct Tune {}

impl Tune {
    pub fn answer(&mut self, _explorer: &mut Explorer, question: Question) -> Option<Answer> {
        match question {}
    }
}
