//! The background check, in a worker of its own so that it never delays the panes.

use protocol::Program;
use protocol::message::{Answer, Question, Verdict};
use yew::Callback;

use crate::connection::{Connection, Reply, Signal};

pub struct Checker {
    connection: Connection,
    /// The program that is being checked, or that the verdict is about.
    program: Option<Program>,
    verdict: Option<Verdict>,
}

impl Checker {
    pub fn new(signals: Callback<Signal>) -> Self {
        Self { connection: Connection::new("checker", signals), program: None, verdict: None }
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_ref()
    }

    /// Forgets the verdict and stops the work, unless they are about `program`.
    pub fn keep_only(&mut self, program: &Program) {
        if self.program.as_ref() != Some(program) {
            self.connection.cancel();
            (self.program, self.verdict) = (None, None);
        }
    }

    pub fn check(&mut self, program: &Program) {
        self.keep_only(program);
        if self.program.is_none() {
            self.program = Some(program.clone());
            self.connection.ask(&[Question::Check(program.clone())]);
        }
    }

    /// Whether the verdict came.
    pub fn receive(&mut self, signal: Signal) -> bool {
        match self.connection.receive(signal) {
            Some(Reply::Answers(mut answers)) => {
                if let Some(Answer::Verdict(verdict)) = answers.pop() {
                    self.verdict = Some(verdict);
                }
            }
            Some(Reply::Failed(cause)) => {
                self.verdict = Some(Verdict::Inconclusive(format!("While checking, {cause}.")));
            }
            Some(Reply::Lost) => {
                if let Some(program) = self.program.take() {
                    self.check(&program);
                }
            }
            None => {}
        }
        self.verdict.is_some()
    }
}
