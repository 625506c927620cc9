//! The background check, in a worker of its own so that it never delays the panes.

use protocol::Program;
use protocol::message::Verdict;
use protocol::request::Check;
use yew::Callback;

use crate::connection::{Connection, Signal};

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
            self.connection.send(&[Check { program: program.clone() }.into()]);
        }
    }

    /// Returns whether the verdict has come.
    pub fn receive(&mut self, signal: Signal) -> bool {
        let Some(reply) = self.connection.receive(signal) else { return false };
        match reply.single::<Check>() {
            Some(Ok(report)) => self.verdict = Some(report.verdict),
            Some(Err(cause)) => {
                self.verdict = Some(Verdict::Inconclusive(format!("While checking, {cause}.")));
            }
            None => {
                if let Some(program) = self.program.take() {
                    self.check(&program);
                }
            }
        }
        self.verdict.is_some()
    }
}
