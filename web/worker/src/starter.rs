//! Answers the questions of the first view, about a GLSL fragment shader for the Mali-400,
//! and declines all others.

use std::cell::RefCell;

use slotscope::Explorer;
use slotscope_view::message::{self, Answer, Outcome, Question, Severity};
use wasm_bindgen::prelude::*;

#[derive(Default)]
struct Starter {
    explorer: Explorer,
    /// The batch that makes the whole compiler hold what `explorer` holds.
    handover: Vec<u8>,
}

thread_local! {
    static STARTER: RefCell<Starter> = RefCell::default();
}

/// Gives nothing if the whole compiler might answer otherwise.
#[wasm_bindgen]
pub fn answer(questions: &[u8], catalog: &[u8]) -> Option<Vec<u8>> {
    let questions: Vec<Question> = message::from_bytes(questions)?;
    if matches!(questions[..], [Question::Catalog]) {
        return Some(catalog.to_vec());
    }
    let answer = |question| STARTER.with_borrow_mut(|starter| starter.answer(question));
    Some(message::to_bytes(&questions.into_iter().map(answer).collect::<Option<Vec<_>>>()?))
}

/// Empty if nothing has been compiled.
#[wasm_bindgen]
pub fn handover() -> Vec<u8> {
    STARTER.with_borrow(|starter| starter.handover.clone())
}

impl Starter {
    fn answer(&mut self, question: Question) -> Option<Answer> {
        match &question {
            Question::Compile(program) if program.target == "mali400" => {
                self.handover = message::to_bytes(std::slice::from_ref(&question));
            }
            Question::Overview { .. }
            | Question::View { .. }
            | Question::Pass { .. }
            | Question::Relatives { .. }
            | Question::Explanation { .. } => {}
            _ => return None,
        }
        match self.explorer.answer(question) {
            Answer::Compiled(outcome) if !is_final(&outcome) => None,
            answer => Some(answer),
        }
    }
}

/// What is wrong as GLSL may be IR or a log, and any other stage needs another back end.
fn is_final(outcome: &Outcome) -> bool {
    let mut stages = outcome.taken_for.iter().flat_map(|taken| &taken.stages);
    outcome.problems.iter().all(|it| it.severity == Severity::Warning)
        && stages.all(|it| it == "fs")
}
